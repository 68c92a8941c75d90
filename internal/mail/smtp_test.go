package mail

import (
	"encoding/base64"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	gosmtp "github.com/emersion/go-smtp"
)

// smtpServer takes any login and any mail. Its refusals quote what they refuse, even a password.
type smtpServer struct {
	net.Listener

	mu sync.Mutex
	// down hangs up before the greeting, and abrupt hangs up after taking a message.
	down, abrupt bool
	// refusals gives the code with which to refuse a command, once.
	refusals map[string]int
	envelope []string
	messages [][]byte
}

func (s *smtpServer) start(t *testing.T, user *url.Userinfo) Sender {
	var err error
	s.Listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	server := gosmtp.NewServer(gosmtp.BackendFunc(func(c *gosmtp.Conn) (gosmtp.Session, error) { return &smtpSession{server: s, conn: c.Conn()}, nil }))
	server.AllowInsecureAuth = true
	go func() { _ = server.Serve(s) }()
	t.Cleanup(func() { _ = server.Close() })
	return newSender(t, Config{SMTPURL: (&url.URL{Scheme: "smtp", User: user, Host: s.Addr().String()}).String()})
}

func (s *smtpServer) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *smtpServer) Accept() (net.Conn, error) {
	conn, err := s.Listener.Accept()
	s.locked(func() {
		if err == nil && s.down {
			_ = conn.Close()
		}
	})
	return conn, err
}

func (s *smtpServer) answer(command, argument string) (err error) {
	s.locked(func() {
		if code := s.refusals[command]; code != 0 {
			delete(s.refusals, command)
			err = &gosmtp.SMTPError{Code: code, Message: "refused " + argument}
		} else {
			s.envelope = append(s.envelope, command+" "+argument)
		}
	})
	return err
}

func (s *smtpServer) expectOneMessage(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.messages) != 1 {
		t.Fatalf("the server took %d messages", len(s.messages))
	}
}

type smtpSession struct {
	server *smtpServer
	conn   net.Conn
}

func (*smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*smtpSession) Logout() error            { return nil }

func (s *smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		return s.server.answer("AUTH", user+" "+password+" "+base64.StdEncoding.EncodeToString([]byte("\x00"+user+"\x00"+password)))
	}), nil
}

func (s *smtpSession) Mail(from string, _ *gosmtp.MailOptions) error {
	return s.server.answer("MAIL", from)
}
func (s *smtpSession) Rcpt(to string, _ *gosmtp.RcptOptions) error {
	return s.server.answer("RCPT", to)
}

func (s *smtpSession) Data(r io.Reader) error {
	message, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if err = s.server.answer("DATA", "the message"); err == nil {
		s.server.locked(func() { s.server.messages = append(s.server.messages, message) })
	}
	return err
}

func (s *smtpSession) Reset() {
	s.server.locked(func() {
		if s.server.abrupt && len(s.server.messages) > 0 {
			_ = s.conn.Close()
		}
	})
}

var login = url.UserPassword("dana", canary)

func TestSMTPDeliversWithOrWithoutALogin(t *testing.T) {
	for user, opening := range map[*url.Userinfo]string{nil: "MAIL", login: "AUTH dana " + canary} {
		server := &smtpServer{}
		must(t, server.start(t, user).Send(t.Context(), letter))
		server.expectOneMessage(t)
		expectMessage(t, server.messages[0], letter)
		if got := strings.Join(server.envelope, ", "); !strings.HasPrefix(got, opening) || !strings.HasSuffix(got, "MAIL sluice@example.com, RCPT dana@example.com, DATA the message") {
			t.Errorf("got %s", got)
		}
	}
}

func TestSMTPRetriesAfterA4xx(t *testing.T) {
	for command, code := range map[string]int{"AUTH": 454, "MAIL": 451, "RCPT": 450, "DATA": 452} {
		server := &smtpServer{refusals: map[string]int{command: code}}
		o := newOffice(t, server.start(t, login), "r1")
		must(t, o.Deliver(t.Context(), "r1", ample))
		o.unsent(0)
		server.expectOneMessage(t)
	}
}

func TestSMTPLeavesTheMailForALaterCommandAfterA5xx(t *testing.T) {
	for _, c := range []struct {
		command string
		code    int
		cause   string
	}{
		{"AUTH", 535, "refused dana xxxxx xxxxx"},
		{"MAIL", 553, "refused sluice@example.com"},
		{"RCPT", 550, "refused dana@example.com"},
		{"DATA", 554, "refused the message"},
	} {
		server := &smtpServer{refusals: map[string]int{c.command: c.code}}
		o := newOffice(t, server.start(t, login), "r1")
		must(t, o.Deliver(t.Context(), "r1", ample))
		o.expectQueued(1, c.cause)
		must(t, o.Flush(t.Context()))
		server.expectOneMessage(t)
	}
}

func TestAnSMTPOutageOnlyDelaysTheMail(t *testing.T) {
	server := &smtpServer{down: true}
	o := newOffice(t, server.start(t, login), "r1")
	must(t, o.Deliver(t.Context(), "r1", 0))
	must(t, o.Flush(t.Context()))
	o.expectQueued(2, "send through 127.0.0.1")
	server.locked(func() { server.down = false })
	must(t, o.Flush(t.Context()))
	must(t, o.Flush(t.Context()))
	server.expectOneMessage(t)
}

func TestAServerThatHangsUpAfterTakingAMessageDoesNotGetItAgain(t *testing.T) {
	server := &smtpServer{abrupt: true}
	o := newOffice(t, server.start(t, nil), "r1")
	must(t, o.Deliver(t.Context(), "r1", ample))
	o.unsent(0)
	server.expectOneMessage(t)
}
