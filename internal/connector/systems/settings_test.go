package systems_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/testenv"
)

func openSession(t *testing.T, address string) systems.Source {
	t.Helper()
	session, err := systems.OpenSource(t.Context(), connector.Config{URL: address})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func expectRow(t *testing.T, session systems.Source, query, expected string) {
	t.Helper()
	rows, err := session.(connector.Executor).Execute(t.Context(), query)
	must(t, err)
	if actual := fmt.Sprint(rows.Row(0)); actual != expected {
		t.Errorf("%s gave %s, expected %s", query, actual, expected)
	}
}

func TestARolesSettingsAreOverriddenDirectlyAndThroughPgBouncer(t *testing.T) {
	db := testenv.Postgres(t)
	role := db.CreateRole("SELECT")
	for _, setting := range []string{
		"statement_timeout = '2s'", "lock_timeout = '1s'", "idle_in_transaction_session_timeout = '5s'",
		"idle_session_timeout = '1min'", "extra_float_digits = -5", "IntervalStyle = sql_standard",
	} {
		db.Exec("ALTER ROLE " + role.Name + " SET " + setting)
	}
	const query = `SELECT (SELECT count(*) FROM pg_settings WHERE setting <> '0' AND name IN ('statement_timeout',
		'lock_timeout', 'idle_in_transaction_session_timeout', 'idle_session_timeout', 'transaction_timeout')),
		(0.1::float8 + 0.2::float8)::text, interval '-1 day -2 hours'::text, current_setting('search_path'),
		current_setting('transaction_read_only'), current_setting('application_name')`
	const expected = "[0 0.30000000000000004 -1 days -02:00:00 public,other on sluice]"
	for _, address := range []string{role.URL, testenv.StartPgBouncer(t, role.URL)} {
		session := openSession(t, address+"?search_path=public,other")
		expectRow(t, session, query, expected)
		must(t, session.(connector.Warm).Reset(t.Context()))
		expectRow(t, session, query, expected)
	}
	for _, parameter := range []string{"statement_timeout=7s", "options=-c%20statement_timeout%3D7s"} {
		expectRow(t, openSession(t, role.URL+"?"+parameter), "SELECT current_setting('statement_timeout')", "[7s]")
	}
}

func TestAPoolerThatSharesBackendsIsRefusedAndLeftUnchanged(t *testing.T) {
	db := testenv.Postgres(t)
	for _, settings := range [][]string{
		{"pool_mode = transaction"}, {"pool_mode = statement"}, {"pool_mode = transaction", "server_round_robin = 1"},
	} {
		address := testenv.StartPgBouncer(t, db.URL, settings...)
		_, err := systems.OpenSource(t.Context(), connector.Config{URL: address})
		expect(t, fmt.Sprint(settings), err, "pool_mode = session")
		testenv.Connect(t, address).Expect("SHOW default_transaction_read_only", "off")
	}
	onlyBackend := testenv.StartPgBouncer(t, db.URL, "default_pool_size = 1")
	expectRow(t, openSession(t, onlyBackend), "SELECT 1", "[1]")
}

func TestLibpqParametersAreAcceptedOrRefusedByName(t *testing.T) {
	address, err := url.Parse(testenv.Postgres(t).URL)
	must(t, err)
	host, port := address.Hostname(), address.Port()
	address.RawQuery = "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000" +
		"&gssencmode=prefer&sslcompression=0&fallback_application_name=x&load_balance_hosts=disable" +
		"&ssl_min_protocol_version=TLSv1.2&hostaddr=" + host
	for _, name := range []string{"name.invalid", ""} {
		address.Host = name + ":" + port
		expectRow(t, openSession(t, address.String()), "SELECT 1", "[1]")
	}
	for parameter, expected := range map[string]string{
		"gssencmode=require": "gssencmode", "hostaddr=name": "numeric IP", "keepalives_idle=x": "keepalives_idle",
		"sslcrl=list.pem": "sslcrl is not supported", "ssl_min_protocol_version=1": "TLSv1.3",
	} {
		expect(t, parameter, systems.Check("postgres://name.invalid/db?"+parameter), expected)
	}
}

func TestAMySQLAccountsLimitsAreLifted(t *testing.T) {
	db := testenv.MySQL(t)
	role := db.CreateRole("SELECT")
	timeout := "@@max_execution_time"
	if db.IsMariaDB() {
		timeout = "@@max_statement_time"
		db.Exec(fmt.Sprintf("ALTER USER %[1]s@localhost, %[1]s@'127.0.0.1' WITH MAX_STATEMENT_TIME 2", role.Name))
	}
	expectRow(t, openSession(t, role.URL), `
		WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 900)
		SELECT `+timeout+` = 0, @@lock_wait_timeout, @@wait_timeout, length(group_concat(repeat('x', 2000))) FROM n`,
		"[1 31536000 2147483 1800899]")
}
