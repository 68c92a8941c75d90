package mail

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sluice/sluice/internal/store"
)

// webhook posts each message's body, which is JSON.
type webhook struct{ url, secret string }

// NewWebhook returns the Sender of store.ByWebhook messages. With a secret, it signs them.
func NewWebhook(url, secret string) Sender { return webhook{url: url, secret: secret} }

// webhookClient follows no redirect, which would turn the POST into a GET and pass for success.
var webhookClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (w webhook) Sent(m store.Mail) string { return "Posted to the webhook: " + m.Subject }

func (w webhook) Send(ctx context.Context, m store.Mail) error {
	err := w.post(ctx, m)
	if quoting, ok := errors.AsType[*url.Error](err); ok { // whoever has the URL can post to it
		err = quoting.Err
	}
	return err
}

func (w webhook) post(ctx context.Context, m store.Mail) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, strings.NewReader(m.Body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", m.ID)
	if w.secret != "" {
		signature := hmac.New(sha256.New, []byte(w.secret))
		signature.Write([]byte(m.Body))
		request.Header.Set("Sluice-Signature", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	}
	response, err := webhookClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d", response.StatusCode)
	}
	return nil
}
