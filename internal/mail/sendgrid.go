package mail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/mail"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sendgrid/sendgrid-go"
	v3 "github.com/sendgrid/sendgrid-go/helpers/mail"

	"github.com/sluice/sluice/internal/store"
)

type sendGrid struct {
	key, host string
	from      *mail.Address
}

func newSendGrid(key, host string, from *mail.Address) (Sender, error) {
	if u, err := url.Parse(host); host != "" && (err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "") {
		return nil, errors.New("SENDGRID_HOST is malformed: write it like https://api.eu.sendgrid.com")
	}
	// A key that was read from a file often ends in a line break, which no header can carry.
	return sendGrid{key: strings.TrimSpace(key), host: strings.TrimSuffix(host, "/"), from: from}, nil
}

func (s sendGrid) Sent(m store.Mail) string { return "Mailed " + m.To + " through SendGrid." }

func (s sendGrid) Send(ctx context.Context, m store.Mail) error {
	message := v3.NewV3MailInit(v3.NewEmail(s.from.Name, s.from.Address), m.Subject, v3.NewEmail("", m.To), v3.NewContent("text/plain", m.Body))
	// Tracking would rewrite the URLs in the command that resumes the run.
	message.SetTrackingSettings(v3.NewTrackingSettings().SetClickTracking(v3.NewClickTrackingSetting().SetEnable(false).SetEnableText(false)))
	request := sendgrid.GetRequest(s.key, "/v3/mail/send", s.host)
	request.Method, request.Body = http.MethodPost, v3.GetRequestBody(message)
	response, err := sendgrid.MakeRequestWithContext(ctx, request)
	if err != nil {
		return fmt.Errorf("reach SendGrid: %w", err)
	}
	status := response.StatusCode
	if status == http.StatusAccepted { // a 200 is some other server's, such as a proxy's login page
		return nil
	}
	r := refusal{lasting: status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout,
		error: fmt.Errorf("SendGrid answered %d %s%s", status, http.StatusText(status), s.explanation(response.Body))}
	if reset, err := strconv.ParseInt(http.Header(response.Headers).Get("X-RateLimit-Reset"), 10, 64); err == nil && status == http.StatusTooManyRequests {
		r.notBefore = time.Unix(min(reset, time.Now().Add(time.Hour).Unix()), 0)
	}
	return r
}

func (s sendGrid) explanation(body string) string {
	var answer struct {
		Errors []struct {
			Message string `json:"message"`
		} `json:"errors"`
	}
	if json.Unmarshal([]byte(body), &answer) != nil || len(answer.Errors) == 0 {
		return ""
	}
	return fmt.Sprintf(": %.300s", hide(answer.Errors[0].Message, s.key))
}
