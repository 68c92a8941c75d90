package postgres_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/testenv"
)

// describe returns the table t.
func describe(t *testing.T, s connector.Session) *connector.Entity {
	t.Helper()
	e, err := s.Describe(t.Context(), "t")
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func TestDescribeSaysWhatEachKindOfTableHides(t *testing.T) {
	db := testenv.Postgres(t)
	s := open(t, connector.Config{URL: db.URL})
	const (
		plain  = "CREATE TABLE t (id int, v text); "
		parted = "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY LIST (id); CREATE TABLE u PARTITION OF t DEFAULT; "
		odd    = "has a partial, expression or exclusion index false"
	)
	for statements, want := range map[string]string{
		parted: " false",
		parted + "CREATE TRIGGER x BEFORE UPDATE ON u FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()": "has a trigger false",
		parted + "CREATE UNIQUE INDEX ON u (v)":                                                                           "has a partition with constraints of its own false",
		"CREATE TABLE u (id int) PARTITION BY LIST (id); CREATE TABLE t PARTITION OF u DEFAULT":                           "is a partition true",
		plain + "CREATE TABLE u () INHERITS (t)":                                                                          "has table inheritance true",
		"CREATE TABLE u (id int); CREATE TABLE t () INHERITS (u)":                                                         "has table inheritance true",
		plain + "ALTER TABLE t ENABLE ROW LEVEL SECURITY":                                                                 "has row security true",
		plain + "CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING":                                                      "has a rule false",
		plain + "ALTER TABLE t ADD EXCLUDE (id WITH =)":                                                                   odd,
		plain + "CREATE UNIQUE INDEX ON t (id) NULLS NOT DISTINCT":                                                        odd,
		"CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE FOREIGN TABLE t (id int) SERVER s": "is a foreign table true",
	} {
		db.Exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public; " + statements)
		e := describe(t, s)
		expect(t, statements, fmt.Sprintf("%s %t", e.Hides, e.Borrows), want)
	}
}

func TestASecondSchemaSharesTheTransactionAndTheIDs(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`CREATE SCHEMA other; CREATE TABLE other.t (a int, b int, PRIMARY KEY (a, b)) PARTITION BY LIST (a); CREATE TABLE other.part PARTITION OF other.t DEFAULT;
		CREATE TABLE t (x int, y int, FOREIGN KEY (y, x) REFERENCES other.t)`)
	cfg := connector.Config{URL: db.URL, Access: connector.ReadWrite}
	s := open(t, cfg)
	cfg.Schema = "other"
	guest, err := s.InSchema(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	child, parent := describe(t, s), describe(t, guest)
	expect(t, "references", child.References, "[{"+describe(t, open(t, cfg)).ID+" [y x] [a b]}]")
	expect(t, "the same ID, referred", []bool{child.ID == parent.ID, child.Referred, parent.Referred}, "[false false true]")

	err = s.Transact(t.Context(), func() error {
		if _, err := guest.(connector.Writer).Write(t.Context(), connector.Write{Entity: parent, Columns: parent.Columns, Rows: rowsOf(t, parent.Columns, "1", "2")}); err != nil {
			return err
		}
		_ = guest.Close()
		db.Expect("SELECT * FROM other.t")
		_, err := s.Write(t.Context(), connector.Write{Entity: child, Columns: child.Columns, Rows: rowsOf(t, child.Columns, "2", "1")})
		return err
	})
	expect(t, "the commit", err, "<nil>")
	db.Expect("SELECT * FROM t, other.t o", "2|1|1|2")
}
