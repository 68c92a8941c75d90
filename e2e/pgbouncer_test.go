package e2e

import (
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestCopyThroughPgBouncerIsExactUnderAStatementTimeoutAndRefusesRowSecurity(t *testing.T) {
	t.Parallel()
	u, source, target := newUser(t), testenv.Postgres(t), testenv.Postgres(t)
	source.Exec(`
		CREATE TABLE accounts (id integer PRIMARY KEY, balance money, rate float8, term interval);
		CREATE TABLE closed_accounts () INHERITS (accounts);
		INSERT INTO accounts VALUES (1, 1234567.89, 0.1::float8 + 0.2::float8, '-1 day -2 hours');
		INSERT INTO closed_accounts VALUES (2, -0.01, 1e-300, '1 month -3 seconds');
		CREATE TABLE events AS SELECT n % 1000 AS kind, md5((n / 2)::text) AS body FROM generate_series(1, 200000) AS n`)
	reader, writer := source.CreateRole("SELECT"), target.CreateRole("ALL")
	for _, role := range []testenv.Role{reader, writer} {
		for _, setting := range []string{"statement_timeout = '100ms'", "extra_float_digits = 0"} {
			source.Exec("ALTER ROLE " + role.Name + " SET " + setting)
		}
	}
	source.Exec("ALTER ROLE " + reader.Name + " SET IntervalStyle = sql_standard")
	sourceURL, targetURL := testenv.StartPgBouncer(t, reader.URL), testenv.StartPgBouncer(t, writer.URL)

	// The lock outlasts the role's timeout, however fast the machine reads the table.
	locker := testenv.Connect(t, source.URL)
	locker.Exec("BEGIN; LOCK TABLE events")
	copying := u.start("copy", sourceURL, targetURL)
	source.Await("SELECT count(*) > 0 FROM pg_stat_activity WHERE usename = '"+reader.Name+
		"' AND wait_event_type = 'Lock' AND now() - query_start > '500ms'", "t")
	locker.Exec("COMMIT")
	copying.exits(exitCompleted)
	for _, query := range []string{
		"SELECT id, balance::numeric, rate, term FROM ONLY accounts ORDER BY id",
		"SELECT id, balance::numeric, rate, term FROM closed_accounts ORDER BY id",
		"SELECT count(*), md5(string_agg(kind || body, ',' ORDER BY kind, body)) FROM events",
	} {
		target.Expect(query, source.Query(query))
	}
	u.sluice(exitCompleted, "verify", sourceURL, targetURL)

	source.Exec("ALTER TABLE closed_accounts ENABLE ROW LEVEL SECURITY")
	for _, command := range []string{"copy", "verify"} {
		refused := u.sluice(exitFailed, command, sourceURL, targetURL)
		contains(t, refused.stdout.String()+refused.stderr.String(),
			"row-level security", "closed_accounts", "--source-option")
	}
	target.Expect("SELECT id FROM closed_accounts", "2")

	source.Exec("CREATE POLICY visible ON closed_accounts USING (true)")
	u.sluice(exitCompleted, "verify", sourceURL, targetURL, "--source-option", "row_security=true")
}
