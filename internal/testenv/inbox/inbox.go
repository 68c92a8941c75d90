// Package inbox is an SMTP server that keeps what it gets, and fails on request.
package inbox

import (
	"context"
	"io"
	"log"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// Letter is a message that the server has kept.
type Letter struct {
	// ID is its Message-ID, and Login the user who sent it, if there was one.
	ID, Login         string
	To, Subject, Body string
	At                time.Time
	// Unanswered says that the server hung up instead of accepting it.
	Unanswered bool
}

// Failure is a way to fail a delivery.
type Failure int

// The failures.
const (
	None       Failure = iota
	HangUp             // before the message
	TryLater           // 451 to the message
	LoseAnswer         // keep the message, and hang up
)

// Inbox takes any login and any mail.
type Inbox struct {
	// Address is its host and port.
	Address string
	server  *smtp.Server

	mu      sync.Mutex // guards the rest
	letters []Letter
	failure Failure
	failed  int
}

// Start listens on a free port of the loopback address.
func Start(ctx context.Context) (*Inbox, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	in := &Inbox{Address: listener.Addr().String()}
	in.server = smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &delivery{inbox: in, conn: c.Conn()}, nil }))
	in.server.AllowInsecureAuth, in.server.ErrorLog = true, log.New(io.Discard, "", 0)
	go func() { _ = in.server.Serve(listener) }() // it ends with Close
	return in, nil
}

// Close stops the server.
func (in *Inbox) Close() { _ = in.server.Close() }

// Letters returns them in the order of their arrival.
func (in *Inbox) Letters() []Letter {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.letters)
}

// Fail sets how deliveries fail from now on, and returns how many have failed since it was last called.
func (in *Inbox) Fail(f Failure) (failed int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	failed, in.failed, in.failure = in.failed, 0, f
	return failed
}

func (in *Inbox) fails(f Failure) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.failure == f {
		in.failed++
	}
	return in.failure == f
}

type delivery struct {
	inbox  *Inbox
	conn   net.Conn
	letter Letter
}

func (*delivery) Reset()                   {}
func (*delivery) Logout() error            { return nil }
func (*delivery) AuthMechanisms() []string { return []string{sasl.Plain} }

func (d *delivery) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, _ string) error {
		d.letter.Login = user
		return nil
	}), nil
}

func (d *delivery) Mail(string, *smtp.MailOptions) error {
	if d.inbox.fails(HangUp) {
		return d.conn.Close()
	}
	return nil
}

func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	d.letter.To = to
	return nil
}

func (d *delivery) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	if message.Header.Get("Content-Transfer-Encoding") == "quoted-printable" {
		message.Body = quotedprintable.NewReader(message.Body)
	}
	body, err := io.ReadAll(message.Body)
	if err != nil {
		return err
	}
	if d.inbox.fails(TryLater) {
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	}
	l := d.letter
	l.ID, l.Subject, l.Body = strings.Trim(message.Header.Get("Message-ID"), "<>"), message.Header.Get("Subject"), string(body)
	l.At, l.Unanswered = time.Now(), d.inbox.fails(LoseAnswer)
	d.inbox.mu.Lock()
	defer d.inbox.mu.Unlock()
	if d.inbox.letters = append(d.inbox.letters, l); l.Unanswered {
		return d.conn.Close()
	}
	return nil
}
