package systems_test

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sluice/sluice/internal/connector"
)

// startPasswordServer starts a mock PostgreSQL server that records the password of one login, and refuses it.
func startPasswordServer(t *testing.T) (port string, passwords <-chan string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	received := make(chan string, 1)
	go func() {
		defer close(received)
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		backend := pgproto3.NewBackend(conn, conn)
		_, _ = backend.ReceiveStartupMessage() // a failure shows as a missing password message
		backend.Send(&pgproto3.AuthenticationCleartextPassword{})
		_ = backend.Flush()
		message, _ := backend.Receive()
		if password, ok := message.(*pgproto3.PasswordMessage); ok {
			received <- cmp.Or(password.Password, "none")
		}
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28P01", Message: "login failed"})
		_ = backend.Flush()
	}()
	_, port, err = net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port, received
}

func TestAStoredSolutionSendsOnlyPasswordsThatAreBoundToItsHost(t *testing.T) {
	const (
		literalURL = "postgres://u@127.0.0.1:PORT/db"
		ambient    = "PGPASSWORD=ambient"
		service    = "[s]\nhost=name.invalid\nport=PORT\npassword=service"
	)
	for name, c := range map[string]struct{ url, variables, passwordFile, serviceFile, expected string }{
		"PGPASSWORD":          {url: literalURL, variables: ambient, expected: "none"},
		"another PGHOST":      {url: literalURL, variables: ambient + " PGHOST=name.invalid PGPORT=PORT", expected: "none"},
		"another PGPORT":      {url: literalURL, variables: ambient + " PGHOST=127.0.0.1", expected: "none"},
		"PGHOST":              {url: literalURL, variables: ambient + " PGHOST=127.0.0.1 PGPORT=PORT", expected: "ambient"},
		"the URL's password":  {url: "postgres://u:own@127.0.0.1:PORT/db", variables: ambient, expected: "own"},
		"a URL in a variable": {url: "${URL}", variables: ambient + " URL=" + literalURL, expected: "ambient"},
		"a host in a variable": {
			url: "postgres://u@${HOST}:PORT/db", variables: ambient + " HOST=127.0.0.1", expected: "ambient",
		},
		"a host parameter": {
			url: "postgres://u@${HOST}:PORT/db?host=127.0.0.1", variables: ambient + " HOST=name.invalid", expected: "none",
		},
		"hostaddr": {
			url:       "postgres://u@name.invalid:PORT/db?hostaddr=127.0.0.1",
			variables: ambient + " PGHOST=name.invalid PGPORT=PORT", passwordFile: "name.invalid:*:*:*:file", expected: "none",
		},
		"a wildcard entry": {url: literalURL, passwordFile: "*:*:*:*:file", expected: "none"},
		"a named entry": {
			url: literalURL, variables: ambient, passwordFile: "127.0.0.1:*:*:u:file\n*:*:*:*:any", expected: "file",
		},
		"a second host": {
			url: "postgres://u@:PORT/db?host=/absent,127.0.0.1", passwordFile: "localhost:*:*:*:file", expected: "none",
		},
		"a service's host": {
			url: "postgres://u@/db?service=s", expected: "service",
			serviceFile: "[s]\nhost=127.0.0.1\nport=PORT\npassword=service",
		},
		"a service and another host": {url: literalURL + "?service=s", serviceFile: service, expected: "none"},
		"PGSERVICE and another host": {url: literalURL, variables: "PGSERVICE=s", serviceFile: service, expected: "none"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t)
			a.env.Lookup = os.LookupEnv
			port, passwords := startPasswordServer(t)
			withPort := strings.NewReplacer("PGPORT", "PGPORT", "PORT", port).Replace
			for variable, content := range map[string]string{"PGPASSFILE": c.passwordFile, "PGSERVICEFILE": c.serviceFile} {
				t.Setenv(variable, filepath.Join(a.base, variable))
				must(t, os.WriteFile(os.Getenv(variable), []byte(withPort(content)), 0o600))
			}
			for assignment := range strings.FieldsSeq("PGSSLMODE=disable " + withPort(c.variables)) {
				variable, value, _ := strings.Cut(assignment, "=")
				t.Setenv(variable, value)
			}
			_, err := a.open(withPort(c.url), connector.Read)
			if err == nil || !strings.Contains(err.Error(), "login failed") {
				t.Fatalf("the login gave %v", err)
			}
			if actual := <-passwords; actual != c.expected {
				t.Errorf("the server got the password %q, expected %q", actual, c.expected)
			}
			if strings.Contains(err.Error(), "was not sent") != (c.expected == "none") {
				t.Errorf("the error is %v", err)
			}
		})
	}
}
