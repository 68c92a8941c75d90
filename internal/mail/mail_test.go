package mail

import (
	"bytes"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/store"
)

const from, canary = "Sluice <sluice@example.com>", "CANARY/a+b"

var letter = store.Mail{
	ID: "r1", To: "dana@example.com", Subject: "Sluice: shop was stopped", QueuedAt: time.Date(2027, 1, 5, 9, 0, 7, 0, time.UTC),
	Body: "Reason: Monatsabschluß <b>=</b>\n.\n\n  sluice run " + strings.Repeat("folder/", 30) + "shop.yaml --resume\n",
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSender(t *testing.T, cfg Config) Sender {
	t.Helper()
	cfg.From = from
	sender, err := NewSender(cfg)
	must(t, err)
	return sender
}

// expectMessage reads a message as a mail program would.
func expectMessage(t *testing.T, raw []byte, want store.Mail) {
	t.Helper()
	message, err := mail.ReadMessage(bytes.NewReader(raw))
	must(t, err)
	for name, value := range map[string]string{
		"From": `"Sluice" <sluice@example.com>`, "To": "<" + want.To + ">", "Bcc": "", "Subject": want.Subject,
		"Message-ID": "<" + want.ID + "@sluice>", "Date": want.QueuedAt.Format(time.RFC1123Z),
		"Auto-Submitted": "auto-generated", "Content-Type": "text/plain; charset=UTF-8",
	} {
		if got, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get(name)); got != value {
			t.Errorf("%s is %q, want %q (%v)", name, got, value, err)
		}
	}
	if message.Header.Get("Content-Transfer-Encoding") == "quoted-printable" {
		message.Body = quotedprintable.NewReader(message.Body)
	}
	if body, err := io.ReadAll(message.Body); strings.ReplaceAll(string(body), "\r\n", "\n") != want.Body {
		t.Errorf("the body is %q (%v)", body, err)
	}
}

func TestSendGridComesBeforeSMTPAndFilesComeLast(t *testing.T) {
	for cfg, want := range map[Config]string{
		{SendGridKey: "key", SMTPURL: "smtp://mail.example.com"}: "Mailed dana@example.com through SendGrid.",
		{SMTPURL: "smtps://mail.example.com"}:                    "Mailed dana@example.com through mail.example.com.",
		{Folder: "outbox"}:                                       "in the outbox folder: outbox/20270105-090007-r1.eml",
	} {
		if got := newSender(t, cfg).Sent(letter); !strings.HasSuffix(got, want) {
			t.Errorf("%+v: got %q", cfg, got)
		}
	}
}

func TestABadSettingIsNamedAndNoSecretIsShown(t *testing.T) {
	for cfg, want := range map[Config]string{
		{From: "sluice"}: "SLUICE_MAIL_FROM",
		{From: "sluice@example.com\r\nBcc: eli@example.com"}: "SLUICE_MAIL_FROM",

		{SendGridKey: canary, SendGridHost: "api.example.com"}: "SENDGRID_HOST",
		{SMTPURL: "mail.example.com:587"}:                      "SLUICE_SMTP_URL",
		{SMTPURL: "http://dana:CANARY@example.com"}:            "SLUICE_SMTP_URL",
		{SMTPURL: "smtp://dana:" + canary + "@example.com"}:    "SLUICE_SMTP_URL",
		{SMTPURL: "smtp://dana:12/CANARY@example.com"}:         "SLUICE_SMTP_URL",
		{SMTPURL: "smtp://dana:12#CANARY@example.com"}:         "SLUICE_SMTP_URL",
		{SMTPURL: "smtp://dana:CANARY@example.com:65536"}:      "SLUICE_SMTP_URL",
	} {
		if _, err := NewSender(cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%+v: got %v", cfg, err)
		}
	}
}
