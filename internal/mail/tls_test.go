package mail

import (
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gosmtp "github.com/emersion/go-smtp"

	"github.com/sluice/sluice/internal/store"
)

func TestSMTPTrustsPrivateAuthority(t *testing.T) {
	certificateSource := httptest.NewTLSServer(nil)
	defer certificateSource.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateSource.Certificate().Raw})
	must(t, os.WriteFile(caFile, certificate, 0o600))

	received := &smtpServer{}
	server := gosmtp.NewServer(gosmtp.BackendFunc(func(c *gosmtp.Conn) (gosmtp.Session, error) {
		return &smtpSession{server: received, conn: c.Conn()}, nil
	}))
	server.TLSConfig = certificateSource.TLS.Clone()
	server.TLSConfig.NextProtos = nil
	defer server.Close()
	listen := func(implicitTLS bool) string {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		must(t, err)
		if implicitTLS {
			listener = tls.NewListener(listener, server.TLSConfig)
		}
		go func() { _ = server.Serve(listener) }()
		return listener.Addr().String()
	}
	startTLSURL, implicitTLSURL := "smtp://"+listen(false), "smtps://"+listen(true)
	message := store.Mail{ID: "1", To: "ops@example.com", Subject: "Stopped", Body: "Stopped."}

	err := newSender(t, Config{SMTPURL: implicitTLSURL}).Send(t.Context(), message)
	if err == nil || !strings.Contains(err.Error(), "SLUICE_SMTP_CA_FILE") {
		t.Errorf("without a CA file the error is %v, expected one that names SLUICE_SMTP_CA_FILE", err)
	}
	for _, url := range []string{startTLSURL, implicitTLSURL} {
		must(t, newSender(t, Config{SMTPURL: url, SMTPCAFile: caFile}).Send(t.Context(), message))
	}
	received.locked(func() {
		if len(received.messages) != 2 {
			t.Errorf("the server received %d messages, expected 2", len(received.messages))
		}
	})
}
