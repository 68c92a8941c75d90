package settings

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/sluice/sluice/internal/mail"
	"github.com/sluice/sluice/internal/testenv"
)

// load reads an environment that has nothing of the developer's own, only the NAME=value pairs.
func load(t *testing.T, pairs ...string) (Settings, error) {
	t.Helper()
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		switch family, _, _ := strings.Cut(name, "_"); family {
		case "SLUICE", "TEMPORAL", "SENDGRID", "XDG", "GIT":
			t.Setenv(name, "") // has it put back afterwards
			_ = os.Unsetenv(name)
		}
	}
	for _, pair := range append([]string{"HOME=/home/dana"}, pairs...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return Load()
}

func write(t *testing.T, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNothingNeedsToBeSet(t *testing.T) {
	const home = "/home/dana/.local/state/sluice"
	want := Settings{
		Home: home, LogLevel: zapcore.ErrorLevel, ServiceLogLevel: zapcore.InfoLevel, Mail: mail.Config{Folder: home + "/outbox"},
		KeepHistory: 45 * 24 * time.Hour, AgentSilence: time.Minute,
	}
	if got, err := load(t); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEachVariableIsRead(t *testing.T) {
	got, err := load(t, "SLUICE_HOME=/state", "SLUICE_TEMPORAL_PORT=7300", "SLUICE_LOG_LEVEL=debug", "SLUICE_USER=dana@example.com",
		"SENDGRID_API_KEY=key", "SENDGRID_HOST=https://example.com", "SLUICE_SMTP_URL=smtp://example.com", "SLUICE_MAIL_FROM=sluice@example.com",
		"SLUICE_DATABASE_URL=postgres://example.com/db", "SLUICE_URL=https://example.com/", "SLUICE_TEMPORAL_UI_URL=http://example.com:8233", "SLUICE_TEMPORAL_UI_PORT=8300",
		"SLUICE_WEBHOOK_URL=https://example.com/hook/", "SLUICE_WEBHOOK_SECRET=secret", "SLUICE_HISTORY_DAYS=0", "SLUICE_AGENT_SILENCE=5m")
	want := Settings{Home: "/state", TemporalPort: 7300, LogLevel: zapcore.DebugLevel, user: "dana@example.com", Mail: mail.Config{
		SendGridKey: "key", SendGridHost: "https://example.com", SMTPURL: "smtp://example.com", From: "sluice@example.com", Folder: "/state/outbox",
	}}
	want.ServiceLogLevel, want.DatabaseURL, want.Cloud = zapcore.DebugLevel, "postgres://example.com/db", Cloud{
		URL: "https://example.com", TemporalUIURL: "http://example.com:8233", TemporalUIPort: 8300,
		WebhookURL: "https://example.com/hook/", WebhookSecret: "secret", AgentSilence: 5 * time.Minute,
	}
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheStateFolderIsAnAbsolutePath(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	for environment, want := range map[string]string{
		"SLUICE_HOME=state XDG_STATE_HOME=/xdg": filepath.Join(here, "state"),
		"XDG_STATE_HOME=/xdg":                   "/xdg/sluice",
		"XDG_STATE_HOME=relative":               "/home/dana/.local/state/sluice",
	} {
		if got, err := load(t, strings.Fields(environment)...); err != nil || got.Home != want {
			t.Errorf("%s: got %q, %v", environment, got.Home, err)
		}
	}
}

func TestABadValueIsNamedAndNoSecretIsShown(t *testing.T) {
	for environment, want := range map[string]string{
		"HOME=":                      "set SLUICE_HOME",
		"SLUICE_TEMPORAL_PORT=http":  `SLUICE_TEMPORAL_PORT must be a port number, not "http"`,
		"SLUICE_TEMPORAL_PORT=-1":    `SLUICE_TEMPORAL_PORT must be a port number, not "-1"`,
		"SLUICE_TEMPORAL_PORT=65536": `SLUICE_TEMPORAL_PORT must be a port number, not "65536"`,
		"SLUICE_LOG_LEVEL=loud":      "SLUICE_LOG_LEVEL must be debug, info, warn or error",

		"SLUICE_WEBHOOK_URL=hooks.example.com/CANARY":                           "SLUICE_WEBHOOK_URL must start with http",
		"SLUICE_HISTORY_DAYS=-1":                                                "SLUICE_HISTORY_DAYS must be a number of days",
		"SLUICE_AGENT_SILENCE=60":                                               "SLUICE_AGENT_SILENCE: 60 needs a unit",
		"TEMPORAL_ADDRESS=example.com:7233 TEMPORAL_TLS_CLIENT_KEY_DATA=CANARY": "read Temporal's variables",
	} {
		if _, err := load(t, strings.Fields(environment)...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: got %v", environment, err)
		}
	}
}

func TestOnlyTheEnvironmentSelectsAnOutsideCluster(t *testing.T) {
	file := "TEMPORAL_CONFIG_FILE=" + write(t, "[profile.default]\naddress = 'production.example.com:7233'\nnamespace = 'production'\napi_key = 'key'\n")
	if got, err := load(t, file, "TEMPORAL_NAMESPACE=test"); err != nil || got.Outside != nil {
		t.Errorf("with no address: got %+v, %v", got.Outside, err)
	}
	for _, namespace := range []string{"", "test"} {
		environment := []string{file, "TEMPORAL_ADDRESS=test.example.com:7233"}
		if namespace != "" {
			environment = append(environment, "TEMPORAL_NAMESPACE="+namespace)
		}
		got, err := load(t, environment...)
		if o := got.Outside; err != nil || o == nil || o.HostPort != "test.example.com:7233" || o.Namespace != namespace || o.Credentials != nil {
			t.Errorf("with the namespace %q: got %+v, %v", namespace, o, err)
		}
	}
}

func TestTheUserIsGitsUnlessNamed(t *testing.T) {
	testenv.Program(t, "git")
	t.Chdir(t.TempDir())
	config := "GIT_CONFIG_GLOBAL=" + write(t, "[user]\nemail = eli@example.com\n")
	for _, c := range []struct{ pair, want string }{
		{"SLUICE_USER=dana@example.com", "dana@example.com"},
		{"SLUICE_USER=", "eli@example.com"},
		{"GIT_CONFIG_GLOBAL=" + write(t, ""), ""},
		{"PATH=", ""},
	} {
		s, err := load(t, config, "GIT_CONFIG_NOSYSTEM=1", c.pair)
		if got := s.User(t.Context()); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", c.pair, got, err)
		}
	}
}

func TestTheIdentityNamesTheProcess(t *testing.T) {
	if got := Identity(); !strings.HasSuffix(got, "(process "+strconv.Itoa(os.Getpid())+")") {
		t.Errorf("got %q", got)
	}
}
