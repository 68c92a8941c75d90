// Package systems opens a connection URL with the connector that it names.
package systems

import (
	"context"
	"errors"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file"
	"github.com/sluice/sluice/internal/connector/httpapi"
	"github.com/sluice/sluice/internal/connector/mysql"
	"github.com/sluice/sluice/internal/connector/postgres"
	"github.com/sluice/sluice/internal/connector/sqlite"
	"github.com/sluice/sluice/internal/definition"
)

// errScheme does not quote the URL, which may be anything, a password included.
var errScheme = errors.New("the URL must start with postgres://, mysql://, https://, sqlite: or file: and a path")

// Source is a session that can be read.
type Source interface {
	connector.Session
	connector.Scanner
}

// Check says why a URL cannot be used. It connects to nothing.
func Check(url string) error {
	scheme, rest, _ := strings.Cut(url, ":")
	switch {
	case scheme == "postgres" || scheme == "postgresql":
		return postgres.CheckURL(url)
	case scheme == "mysql":
		return mysql.CheckURL(url)
	case (scheme == "sqlite" || scheme == "file") && rest != "":
		return nil
	case definition.IsAPI(url):
		return httpapi.CheckURL(url)
	default:
		return errScheme
	}
}

// Lends reports whether a URL's sessions are a connector.Lender, which is worth it only where connecting is slow.
func Lends(url string) bool {
	return strings.HasPrefix(url, "postgres") || strings.HasPrefix(url, "mysql:")
}

// HasOneWriter reports whether a URL's system lets only one session write at a time.
func HasOneWriter(url string) bool { return strings.HasPrefix(url, "sqlite:") }

// OpenSource connects to read.
func OpenSource(ctx context.Context, cfg connector.Config) (Source, error) {
	cfg.Access = connector.Read
	return Open(ctx, cfg)
}

// IsFiles reports whether a URL names files. As a target they have Outlets, and no sessions.
func IsFiles(url string) bool { return strings.HasPrefix(url, "file:") }

// OpenOutlet returns the file to which a connection's entity is written.
func OpenOutlet(cfg connector.Config, entity string) (connector.Outlet, error) {
	return file.OpenOutlet(cfg, entity)
}

// OpenTarget connects with the access that cfg asks for.
func OpenTarget(ctx context.Context, cfg connector.Config) (connector.Target, error) {
	session, err := Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return session.(connector.Target), nil
}

// Open connects with the access that cfg asks for. With any but Read, a database's session is a connector.Target too.
func Open(ctx context.Context, cfg connector.Config) (Source, error) {
	if err := Check(cfg.URL); err != nil {
		return nil, err
	}
	if cfg.Lender != nil {
		if lent := cfg.Lender.Lend(ctx, cfg); lent != nil {
			return lent.(Source), nil
		}
	}
	switch {
	case IsFiles(cfg.URL) && cfg.Access != connector.Read:
		return nil, errors.New("a file takes only the rows of a Replication, or of a Map's create")
	case IsFiles(cfg.URL):
		return opened(file.Open(cfg))
	case definition.IsAPI(cfg.URL):
		return opened(httpapi.Open(cfg))
	case strings.HasPrefix(cfg.URL, "sqlite:"):
		return opened(sqlite.Open(ctx, cfg))
	case strings.HasPrefix(cfg.URL, "mysql:"):
		return opened(mysql.Open(ctx, cfg))
	default:
		return opened(postgres.Open(ctx, cfg))
	}
}

// opened keeps a nil session from becoming a non-nil interface.
func opened[S Source](session S, err error) (Source, error) {
	if err != nil {
		return nil, err
	}
	return session, nil
}

var (
	_ connector.Target = (*postgres.Session)(nil)
	_ connector.Target = (*mysql.Session)(nil)
	_ connector.Target = (*sqlite.Session)(nil)
	_ connector.API    = (*httpapi.Session)(nil)
)
