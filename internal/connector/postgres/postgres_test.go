package postgres_test

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/conformance"
	"github.com/sluice/sluice/internal/connector/postgres"
	"github.com/sluice/sluice/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestPostgresKeepsTheContract(t *testing.T) {
	conformance.Database(t, conformance.System{
		New:      testenv.Postgres,
		Trigger:  "CREATE TRIGGER noted BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
		Serial:   "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		Prelude:  "CREATE COLLATION IF NOT EXISTS caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);",
		Caseless: "text COLLATE caseless",
		Binary:   `"C"`,
		Endless:  "SELECT 1 AS id FROM pg_sleep(300)",
		Running:  "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
	})
}

func open(t *testing.T, cfg connector.Config) *postgres.Session {
	t.Helper()
	s, err := postgres.Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestAScanGoesOnAfterAKeyOfAnyType(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec("CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN code AS varchar(3)")
	for declared, rows := range map[string][]string{
		"real":                    {"-Infinity", "0.1", "0.3", "NaN"},
		"numeric":                 {"-1", "0.10", "9007199254740993", "NaN"},
		"char(2)":                 {"a ", "b "},
		"code":                    {"", "a", "a "},
		"bytea":                   {`\x`, `\x00`, `\x5c`},
		"timestamptz":             {"-infinity", "0044-03-15 00:00:00+00:00 BC", "2027-03-28 00:30:00.000001+00:00", "infinity"},
		"mood":                    {"sad", "glad"},
		"interval":                {"-1 days", "23:00:00", "1 mon"},
		"integer[]":               {"{1}", "{1,2}", "{1,NULL}"},
		"boolean":                 {"false", "true"},
		"cidr":                    {"10.0.0.1/32", "10.0.0.2/32"},
		"time":                    {"00:00:00", "24:00:00"},
		`text COLLATE "en-x-icu"`: {"a", "A", "b", "B"},
	} {
		for _, constraint := range []string{"PRIMARY KEY", "NOT NULL"} {
			t.Run(declared+" "+constraint, func(t *testing.T) {
				db.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (k " + declared + " " + constraint + "); INSERT INTO t VALUES ('" + strings.Join(rows, "'), ('") + "')")
				conformance.Scan(t, conformance.Sample{Config: connector.Config{URL: db.URL}, Entity: "t", Key: []string{"k"}, Rows: rows})
			})
		}
	}
}

func TestTheDatabasesSettingsDoNotChangeAValuesText(t *testing.T) {
	db := testenv.Postgres(t)
	name := db.Query("SELECT current_database()")
	db.Exec("ALTER DATABASE " + name + " SET DateStyle = 'German'; ALTER DATABASE " + name + " SET IntervalStyle = 'sql_standard'; ALTER DATABASE " + name + " SET extra_float_digits = -5")
	rows, err := open(t, connector.Config{URL: db.URL}).Execute(t.Context(), "SELECT ROW('2027-01-02'::date, '1 mon'::interval, 0.1::float8 + 0.2)")
	if want := `(2027-01-02,"1 mon",0.30000000000000004)`; err != nil || rows.Cell(0, 0).Raw() != want {
		t.Errorf("got %v, %v, want %s", rows, err, want)
	}
}

func TestOnlyARunCreatesAMissingSchema(t *testing.T) {
	db := testenv.Postgres(t)
	cfg := connector.Config{URL: db.URL, Schema: "My Schema"}
	if _, err := postgres.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), `no schema "My Schema"`) {
		t.Errorf("opening it to read gave %v", err)
	}
	cfg.Access = connector.ReadWrite
	s := open(t, cfg)
	db.Expect("SELECT nspname FROM pg_namespace WHERE nspname = 'My Schema'")
	if _, err := s.Take(t.Context(), connector.CheckpointKey{Step: "step"}, connector.Fence{}); err != nil {
		t.Fatal(err)
	}
	db.Expect(`SELECT step FROM "My Schema"._sluice_checkpoints`, "step")
}

func TestATransactionThatHidAFailureDoesNotClaimToCommit(t *testing.T) {
	s := open(t, connector.Config{URL: testenv.Postgres(t).URL})
	err := s.Transact(t.Context(), func() error {
		_, _ = s.Execute(t.Context(), "SELECT 1 / 0")
		return nil
	})
	if err == nil {
		t.Error("the commit succeeded")
	}
}

func TestADroppedConnectionMayPassButAMissingDatabaseIsFinal(t *testing.T) {
	missing, err := url.Parse(testenv.Postgres(t).URL)
	if err != nil {
		t.Fatal(err)
	}
	missing.Path += "_missing"
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	for address, passing := range map[string]bool{missing.String(): false, "postgres://u:CANARY@" + listener.Addr().String() + "/db": true} {
		_, err := postgres.Open(t.Context(), connector.Config{URL: address})
		if err == nil || connector.IsPassing(err) != passing || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s gave %v, want passing: %t", address, err, passing)
		}
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{
		"postgres://u:CANARY/a+b@host/db", "postgres://u:12/CANARY@host/db", "postgres://u:1#CANARY@host/db", "postgres://u:1?CANARY@host/db",
		"postgres://u:CANARY%zz@host/db", "postgres://u:CANARY@host/db?sslmode=wrong", "postgres://u@host/db?password=CANARY&connect_timeout=x",
	} {
		if err := postgres.CheckURL(address); err == nil || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
