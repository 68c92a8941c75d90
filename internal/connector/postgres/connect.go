package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/libpq"
)

// resultSettings neutralise a role's or server's setting that would drop rows, or change how input or a type is spelt.
var resultSettings = map[string]string{
	"gin_fuzzy_search_limit": "0", "array_nulls": "on", "xmloption": "content", "quote_all_identifiers": "off",
}

// CheckURL says why Open could not use a URL.
func CheckURL(text string) error {
	_, err := parseURL(text)
	return err
}

func parseURL(text string) (*libpq.Config, error) {
	if _, err := sqldb.ParseURL(text, "PostgreSQL", "postgres://user@host:5432/database"); err != nil {
		return nil, err
	}
	return libpq.ParseURL(text)
}

// connect opens a connection, applies the session settings and starts its monitor.
func connect(ctx context.Context, cfg connector.Config) (*link, error) {
	config, err := parseURL(cfg.URL)
	if err != nil {
		return nil, err
	}
	l := &link{
		address: fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database), config: config,
		tag: cfg.Tag, kept: newKeptStatements(), rehearsed: map[string]int64{},
	}
	var withheldPassword bool
	if cfg.Credentials == connector.BoundCredentials ||
		(cfg.Credentials == connector.HostCredentials && config.OverridesHost()) {
		withheldPassword = config.RestrictCredentials()
	}
	config.RuntimeParams["application_name"] = applicationName(cfg.Tag)
	config.BuildFrontend = l.buildMonitoredFrontend
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	l.monitor.SetOptions(cfg.Liveness)
	l.conn, err = pgconn.ConnectConfig(ctx, &config.Config)
	if err != nil {
		return nil, l.describeConnectError(ctx, lastAttempt(err), withheldPassword)
	}
	required := maps.Clone(sessionSettings)
	maps.Copy(required, resultSettings)
	required["application_name"] = applicationName(cfg.Tag) // behind a pooler, RESET ALL drops startup parameters
	required["row_security"] = strconv.FormatBool(isRowSecurityOn(cfg))
	if cfg.Access != connector.ReadWrite {
		required["default_transaction_read_only"] = "on"
	}
	l.setup, err = config.Configure(ctx, l.conn, required)
	if err != nil {
		_ = l.conn.Close(ctx)
		return nil, l.describeConnectError(ctx, err, false)
	}
	l.startMonitor()
	return l, nil
}

func (l *link) describeConnectError(ctx context.Context, cause error, withheldPassword bool) error {
	err := fmt.Errorf("connect to %s: %w", l.address, failure(ctx, cause))
	// PgBouncer reports a failed login as a protocol violation.
	if pg, ok := errors.AsType[*pgconn.PgError](cause); ok && withheldPassword && hasPrefix(pg.Code, "28", "08P01") {
		return fmt.Errorf("%w (the Agent's PostgreSQL password was not sent, since it is not bound to this host: "+
			"on the Agent, put the whole URL in one variable, set PGHOST and PGPORT, or name the host in .pgpass)", err)
	}
	return err
}
