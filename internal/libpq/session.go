package libpq

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// timeoutVersions maps each timeout that a role or database may set to the first major version that has it.
var timeoutVersions = map[string]int{
	"statement_timeout": 0, "lock_timeout": 0, "idle_in_transaction_session_timeout": 0,
	"idle_session_timeout": 14, "transaction_timeout": 17,
}

// Backend identifies the server process of a session, which differs from PgConn.PID behind a pooler.
type Backend struct {
	PID int64
	// ServerStart is the text of ServerStartSQL, which tells servers apart.
	ServerStart         string
	IsStandby, IsPooled bool
}

// ServerStartSQL is an expression for the server's start time that no session setting affects.
const ServerStartSQL = "(extract(epoch FROM pg_catalog.pg_postmaster_start_time()) * 1000000)::bigint::text"

// Session is the state of a configured connection.
type Session struct {
	Backend
	// SettingsSQL applies the session's settings. It must follow any RESET ALL.
	SettingsSQL string
}

// Configure applies settings to a new connection. They cannot be startup parameters, which a pooler refuses or drops.
//
// It disables each timeout that the URL does not set, as pg_dump does. The required settings override the URL's.
func (c *Config) Configure(ctx context.Context, conn *pgconn.PgConn, required map[string]string) (Session, error) {
	ctx, cancel := context.WithTimeout(ctx, c.ConnectTimeout)
	defer cancel()
	session := Session{SettingsSQL: buildSettingsSQL(c.mergeSettings(conn, required))}
	// In transaction mode the settings would leak to other clients, so they wait for the check of a pooler.
	results, err := conn.Exec(ctx, fmt.Sprintf(
		"SET LOCAL statement_timeout = 0; %s WHERE pg_catalog.pg_backend_pid() = %d; "+
			"SELECT pg_catalog.pg_backend_pid(), %s, pg_catalog.pg_is_in_recovery()",
		session.SettingsSQL, conn.PID(), ServerStartSQL)).ReadAll()
	if err != nil {
		return session, err
	}
	row := results[len(results)-1].Rows[0]
	session.PID, err = strconv.ParseInt(string(row[0]), 10, 64)
	session.ServerStart, session.IsStandby = string(row[1]), string(row[2]) == "t"
	session.IsPooled = session.PID != int64(conn.PID())
	if err != nil || !session.IsPooled {
		return session, err
	}
	session.PID, err = c.checkSessionPooling(ctx, conn)
	if err != nil {
		return session, err
	}
	return session, conn.Exec(ctx, session.SettingsSQL).Close()
}

func (c *Config) mergeSettings(conn *pgconn.PgConn, required map[string]string) map[string]string {
	var majorVersion int
	_, _ = fmt.Sscanf(conn.ParameterStatus("server_version"), "%d", &majorVersion) // 0 leaves the newer timeouts out
	settings := map[string]string{}
	for name, firstVersion := range timeoutVersions {
		if majorVersion >= firstVersion && !c.hasOption(name) {
			settings[name] = "0"
		}
	}
	for _, overrides := range []map[string]string{c.Settings, required} {
		for name, value := range overrides {
			settings[strings.ToLower(name)] = value
		}
	}
	return settings
}

// hasOption reports whether the URL's options or PGOPTIONS set name, as -c name, -cname or --name.
func (c *Config) hasOption(name string) bool {
	options := strings.ToLower(strings.ReplaceAll(c.RuntimeParams["options"], "-", "_"))
	return slices.ContainsFunc([]string{" ", "_c", "__"}, func(prefix string) bool {
		return strings.Contains(options, prefix+name+"=")
	})
}

func buildSettingsSQL(settings map[string]string) string {
	var calls []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		calls = append(calls, "pg_catalog.set_config("+QuoteLiteral(name)+", "+QuoteLiteral(settings[name])+", false)")
	}
	return "SELECT " + strings.Join(calls, ", ")
}

// QuoteLiteral returns text as a string constant, whatever standard_conforming_strings says.
func QuoteLiteral(text string) string {
	return "E'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''") + "'"
}
