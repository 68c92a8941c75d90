package mail

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/textproto"
	"net/url"
	"os"
	"strconv"

	gomail "github.com/wneessen/go-mail"

	"github.com/sluice/sluice/internal/store"
)

type smtp struct {
	host    string
	options []gomail.Option
	from    *mail.Address
	// secrets are the password in each form that the server is sent.
	secrets []string
}

// phaseTimeout is go-mail's for each of up to five phases, of which only the dial heeds a context. All must fit in a lease.
const phaseTimeout = lease / 6

func newSMTP(text, caFile string, from *mail.Address) (Sender, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "smtp" && u.Scheme != "smtps") || u.Hostname() == "" || len(u.Path) > 1 || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("SLUICE_SMTP_URL is malformed: write it like smtp://user@host:587 or smtps://host, and percent-encode any / ? # @ or % in a password")
	}
	s := smtp{host: u.Hostname(), from: from}
	port, policy, auth := gomail.DefaultPortTLS, gomail.TLSOpportunistic, gomail.SMTPAuthAutoDiscover
	switch {
	case u.Scheme == "smtps":
		port, s.options = gomail.DefaultPortSSL, append(s.options, gomail.WithSSL())
	case caFile != "":
		policy = gomail.TLSMandatory
	case s.host == "localhost" || net.ParseIP(s.host).IsLoopback():
		policy, auth = gomail.NoTLS, gomail.SMTPAuthPlainNoEnc // it never leaves the machine
	case u.User != nil:
		policy = gomail.TLSMandatory
	}
	if u.Port() != "" {
		if port, err = strconv.Atoi(u.Port()); err != nil || port < 1 || port > 65535 {
			return nil, errors.New("SLUICE_SMTP_URL is malformed: its port must be from 1 to 65535")
		}
	}
	s.options = append(s.options, gomail.WithTLSPolicy(policy), gomail.WithPort(port), gomail.WithTimeout(phaseTimeout))
	if caFile != "" {
		authorities, err := loadAuthorities(caFile)
		if err != nil {
			return nil, fmt.Errorf("SLUICE_SMTP_CA_FILE: %w", err)
		}
		s.options = append(s.options, gomail.WithTLSConfig(&tls.Config{ServerName: s.host, RootCAs: authorities}))
	}
	if u.User != nil {
		password, _ := u.User.Password()
		s.options = append(s.options, gomail.WithSMTPAuth(auth), gomail.WithUsername(u.User.Username()), gomail.WithPassword(password))
		encode := base64.StdEncoding.EncodeToString
		s.secrets = []string{encode([]byte("\x00" + u.User.Username() + "\x00" + password)), encode([]byte(password)), password}
	}
	return s, nil
}

func loadAuthorities(path string) (*x509.CertPool, error) {
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s has no certificate in PEM format", path)
	}
	return authorities, nil
}

func (s smtp) Sent(m store.Mail) string { return "Mailed " + m.To + " through " + s.host + "." }

func (s smtp) Send(ctx context.Context, m store.Mail) error {
	message := compose(s.from, m)
	client, err := gomail.NewClient(s.host, s.options...)
	if err != nil {
		return refusal{error: fmt.Errorf("SLUICE_SMTP_URL: %w", err), lasting: true}
	}
	// Once the server has taken the message, a fault in saying goodbye must not send it again.
	if err := client.DialAndSendWithContext(ctx, message); err != nil && !message.IsDelivered() {
		cause := hide(err.Error(), s.secrets...)
		if errors.As(err, new(x509.UnknownAuthorityError)) {
			cause += ": set SLUICE_SMTP_CA_FILE to a PEM file of its certificate authority"
		}
		return refusal{error: fmt.Errorf("send through %s: %s", s.host, cause), lasting: replyCode(err)/100 == 5}
	}
	return nil
}

// replyCode returns the code with which the server refused the message or the login, or 0.
func replyCode(err error) int {
	if rejection, ok := errors.AsType[*gomail.SendError](err); ok {
		return rejection.ErrorCode()
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}

// compose gives a message the same Message-ID each time, so that a mailbox can drop one that is sent again.
func compose(from *mail.Address, m store.Mail) *gomail.Msg {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(from)
	message.ToMailAddress(&mail.Address{Address: m.To})
	message.Subject(m.Subject)
	message.SetMessageIDWithValue(m.ID + "@sluice")
	message.SetDateWithValue(m.QueuedAt)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, m.Body)
	return message
}
