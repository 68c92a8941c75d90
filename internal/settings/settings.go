// Package settings is the one place that reads Sluice's own environment variables.
package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.uber.org/zap/zapcore"

	"github.com/sluice/sluice/internal/mail"
	"github.com/sluice/sluice/internal/store"
)

// Settings are what the environment says.
type Settings struct {
	// Home is the state folder, as an absolute path.
	Home string
	// DatabaseURL is the PostgreSQL database of the store. Empty means SQLite in Home.
	DatabaseURL string
	// Outside is how to reach an outside Temporal cluster. Nil means the embedded server.
	Outside *client.Options
	// TemporalPort is the embedded server's port. 0 means 7233 if it is free, and else any.
	TemporalPort int
	// LogLevel is a command's, and ServiceLogLevel that of serve and worker. They differ only in their defaults.
	LogLevel, ServiceLogLevel zapcore.Level
	Mail                      mail.Config
	// PoolsOff gives every request a new requestor, and lets none wait.
	PoolsOff bool
	Cloud

	user string
}

// Load reads the environment.
func Load() (Settings, error) {
	s := Settings{user: os.Getenv("SLUICE_USER")}
	var err error
	if s.Home, err = home(); err != nil {
		return s, fmt.Errorf("find the state folder: set SLUICE_HOME: %w", err)
	}
	s.DatabaseURL = os.Getenv("SLUICE_DATABASE_URL")
	if s.TemporalPort, err = port("SLUICE_TEMPORAL_PORT"); err != nil {
		return s, err
	}
	if s.Cloud, err = loadCloud(); err != nil {
		return s, err
	}
	pools := cmp.Or(os.Getenv("SLUICE_POOLS"), "on")
	if s.PoolsOff = pools == "off"; !s.PoolsOff && pools != "on" {
		return s, fmt.Errorf("SLUICE_POOLS must be on or off, not %q", pools)
	}
	s.LogLevel, s.ServiceLogLevel = zapcore.ErrorLevel, zapcore.InfoLevel
	if level := os.Getenv("SLUICE_LOG_LEVEL"); level != "" {
		if s.LogLevel, err = zapcore.ParseLevel(level); err != nil {
			return s, errors.New("SLUICE_LOG_LEVEL must be debug, info, warn or error")
		}
		s.ServiceLogLevel = s.LogLevel
	}
	if os.Getenv("TEMPORAL_ADDRESS") != "" {
		// The user's temporal.toml could select a production cluster without their meaning it for Sluice.
		options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{DisableFile: true})
		if err != nil {
			return s, fmt.Errorf("read Temporal's variables: %w", err)
		}
		s.Outside = &options
	}
	s.Mail = mail.Config{
		SendGridKey: os.Getenv("SENDGRID_API_KEY"), SendGridHost: os.Getenv("SENDGRID_HOST"),
		SMTPURL: os.Getenv("SLUICE_SMTP_URL"), SMTPCAFile: os.Getenv("SLUICE_SMTP_CA_FILE"),
		From: os.Getenv("SLUICE_MAIL_FROM"), Folder: filepath.Join(s.Home, "outbox"),
	}
	return s, nil
}

// OpenStore opens the store that the settings name.
func (s Settings) OpenStore(ctx context.Context) (*store.Store, error) {
	if s.DatabaseURL == "" {
		return store.Open(ctx, s.Home)
	}
	opened, err := store.OpenPostgres(ctx, s.DatabaseURL)
	if err != nil {
		return nil, fmt.Errorf("SLUICE_DATABASE_URL: %w", err)
	}
	return opened, nil
}

// LedgerURL names the database that keeps the checkpoints of Maps that have no SQL target.
func (s Settings) LedgerURL() string {
	if s.DatabaseURL == "" {
		return store.LedgerURL(s.Home)
	}
	return store.PostgresLedgerURL(s.DatabaseURL)
}

// port returns 0 for a variable that is not set.
func port(variable string) (int, error) {
	text := cmp.Or(os.Getenv(variable), "0")
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%s must be a port number, not %q", variable, text)
	}
	return int(number), nil
}

// User returns the email address of who is typing, or "" if that is not known.
func (s Settings) User(ctx context.Context) string {
	if s.user != "" {
		return s.user
	}
	address, _ := exec.CommandContext(ctx, "git", "config", "user.email").Output()
	return strings.TrimSpace(string(address))
}

// Identity names this process to Temporal. It is who a stop is credited to when User is not known.
func Identity() string {
	name := "sluice"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return fmt.Sprintf("%s on %s (process %d)", name, host, os.Getpid())
}
