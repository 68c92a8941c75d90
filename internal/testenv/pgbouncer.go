package testenv

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv/child"
)

// StartPgBouncer starts PgBouncer before the server of a PostgreSQL URL, and returns the URL through it.
// Apart from its addresses and trust authentication, it has default settings and the given ones.
func StartPgBouncer(t testing.TB, serverURL string, settings ...string) string {
	t.Helper()
	program := Program(t, "pgbouncer")
	address, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	directory, port := t.TempDir(), child.FreePort()
	var config strings.Builder
	fmt.Fprintf(&config, "[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\n"+
		"unix_socket_dir =\nauth_type = trust\nauth_file = users.txt\n", address.Hostname(), address.Port(), port)
	for _, setting := range settings {
		config.WriteString(setting + "\n")
	}
	for name, content := range map[string]string{
		"pgbouncer.ini": config.String(), "users.txt": fmt.Sprintf("%q \"\"\n", address.User.Username()),
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), program, "pgbouncer.ini")
	if os.Geteuid() == 0 { // it refuses to run as root, and reads its files before it changes user
		cmd.Args = append(cmd.Args, "-u", "nobody")
	}
	cmd.Dir, address.Host = directory, net.JoinHostPort("127.0.0.1", port)
	process, err := child.Serve(t.Context(), cmd, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.Host)
		return err == nil && conn.Close() == nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	return address.String()
}
