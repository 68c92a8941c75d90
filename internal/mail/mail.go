// Package mail delivers the store's outbox through SendGrid, SMTP or files, and its events to a webhook.
package mail

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/secret"
	"github.com/sluice/sluice/internal/store"
)

// Config chooses a Sender: SendGrid if it has a key, else SMTP if it has a URL, else files.
type Config struct {
	SendGridKey string
	// SendGridHost is a URL. Empty means SendGrid's own.
	SendGridHost string
	SMTPURL      string
	// SMTPCAFile is a PEM file of the authorities that may sign the SMTP server's certificate. Empty means the system's.
	SMTPCAFile string
	// From is the sender's address. Empty means sluice@localhost, which a real mail service will refuse.
	From string
	// Folder takes the files.
	Folder string
}

// Sender is a way out for mail.
type Sender interface {
	// Send returns nil once the message has been accepted.
	Send(ctx context.Context, m store.Mail) error
	// Sent words what became of a message that Send accepted.
	Sent(m store.Mail) string
}

// NewSender returns the Sender that the configuration asks for.
func NewSender(cfg Config) (Sender, error) {
	from, err := mail.ParseAddress(cmp.Or(cfg.From, "Sluice <sluice@localhost>"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("SLUICE_MAIL_FROM is not an email address: %w", err)
	case cfg.SendGridKey != "":
		return newSendGrid(cfg.SendGridKey, cfg.SendGridHost, from)
	case cfg.SMTPURL != "":
		return newSMTP(cfg.SMTPURL, cfg.SMTPCAFile, from)
	default:
		return files{folder: cfg.Folder, from: from}, nil
	}
}

// IsFiled reports whether mail goes to the Folder, for want of a server.
func (c Config) IsFiled() bool { return c.SendGridKey == "" && c.SMTPURL == "" }

// hide masks secrets that a server has quoted back.
func hide(text string, secrets ...string) string {
	for _, s := range secrets {
		if s != "" {
			text = strings.ReplaceAll(text, s, secret.Hidden)
		}
	}
	return text
}

// refusal is a failure about which the server has said more than that.
type refusal struct {
	error
	// lasting says that trying again is no use until somebody has changed a setting.
	lasting bool
	// notBefore, if set, is when the server will listen again.
	notBefore time.Time
}
