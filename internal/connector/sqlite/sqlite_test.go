package sqlite_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/conformance"
	"github.com/sluice/sluice/internal/connector/sqlite"
	"github.com/sluice/sluice/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSQLiteKeepsTheContract(t *testing.T) {
	conformance.Database(t, conformance.System{
		New:      testenv.SQLite,
		Trigger:  "CREATE TRIGGER noted AFTER INSERT ON T BEGIN SELECT 1; END",
		Serial:   "INTEGER PRIMARY KEY",
		Caseless: "TEXT COLLATE NOCASE",
		Binary:   "BINARY",
		Endless:  "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT max(id) AS id FROM n",
	})
}

func TestAScanGoesOnAfterAKeyOfAnyStorageClassOrCollation(t *testing.T) {
	for _, c := range []struct {
		columns, values string
		rows            []string
	}{
		{"k NOT NULL PRIMARY KEY", "(x''), ('1'), (1.5), (2), (''), (x'00')", []string{"1.5", "2", "", "1", `\x`, `\x00`}},
		{"k", "(x''), ('1'), (1.5), (2), (NULL)", []string{"1.5", "2", "1", `\x`, "∅"}},
		{"k DATETIME NOT NULL PRIMARY KEY", "('2027-01-31T10:00:00Z'), ('2027-01-31 11:00')", []string{"2027-01-31 11:00", "2027-01-31T10:00:00Z"}},
		{"k TEXT COLLATE NOCASE", "('a'), ('B'), ('A'), ('b'), ('a')", []string{"A", "a", "!", "B", "b"}},
		{"k TEXT NOT NULL COLLATE NOCASE PRIMARY KEY", "('a'), ('B'), ('c')", []string{"a", "B", "c"}},
		{"k TEXT NOT NULL COLLATE NOCASE, PRIMARY KEY (k COLLATE BINARY)", "('a'), ('B'), ('A'), ('b')", []string{"A", "a", "B", "b"}},
	} {
		t.Run(c.columns, func(t *testing.T) {
			db := testenv.SQLite(t)
			db.Exec("CREATE TABLE t (" + c.columns + "); INSERT INTO t VALUES " + c.values)
			conformance.Scan(t, conformance.Sample{Config: connector.Config{URL: db.URL}, Entity: "t", Key: []string{"k"}, Rows: c.rows})
		})
	}
}

func TestAScanLetsWritersInBetweenPagesUnlessItWouldSortAgain(t *testing.T) {
	db := testenv.SQLite(t)
	db.Exec("PRAGMA journal_mode = delete; PRAGMA busy_timeout = 0; CREATE TABLE t (a INT NOT NULL, b INT NOT NULL, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 1), (2, 2)")
	s, err := sqlite.Open(t.Context(), connector.Config{URL: db.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	e, err := s.Describe(t.Context(), "t")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		key               []string
		contended, locked bool
	}{{key: []string{"a", "b"}}, {key: []string{"b", "a"}, locked: true}, {key: []string{"b", "a"}, contended: true}} {
		cursor, err := s.Scan(t.Context(), connector.Query{Entity: e, Columns: e.Columns, Key: c.key, Contended: c.contended})
		if err == nil {
			_, err = cursor.Next(t.Context(), connector.Limit{Rows: 1, Bytes: 1})
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := db.Try("UPDATE t SET a = a + 10"); (err != nil) != c.locked {
			t.Errorf("%+v: a writer got %v", c, err)
		}
		_ = cursor.Close()
	}
}

func TestAColumnWithAnotherProgramsCollationCanBeRead(t *testing.T) {
	db := testenv.SQLite(t)
	db.Exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT COLLATE NOCASE); INSERT INTO t VALUES (1, 'a');
		PRAGMA writable_schema = on; UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', 'LOCALIZED')`)
	conformance.Scan(t, conformance.Sample{Config: connector.Config{URL: db.URL}, Entity: "t", Key: []string{"id"}, Rows: []string{"1|a"}})
}

func TestAPathThatIsNoDatabaseIsNamed(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "text"), []byte(strings.Repeat("not a database\n", 50)), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"absent.db": "no SQLite file", ".": "is a folder", "text": "not a database"} {
		_, err := sqlite.Open(t.Context(), connector.Config{URL: "sqlite:" + path, Dir: dir})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
}

func TestANewFileHasExactlyTheNameGiven(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?mode=ro#%41.db")
	s, err := sqlite.Open(t.Context(), connector.Config{URL: "sqlite:" + path, Access: connector.ReadWrite})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}

// whenAsked is a context that is cancelled once it has been consulted some number of times.
type whenAsked struct {
	context.Context
	left *int
}

func (c whenAsked) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestACommitThatWaitsForAReaderCanBeCancelled(t *testing.T) {
	db := testenv.SQLite(t)
	db.Exec("PRAGMA journal_mode = delete")
	db.Numbers("t", 1)
	s, err := sqlite.Open(t.Context(), connector.Config{URL: db.URL, Access: connector.ReadWrite})
	if err != nil {
		t.Fatal(err)
	}
	db.Exec("BEGIN; SELECT * FROM t")
	left := 1000
	err = s.Transact(whenAsked{context.Background(), &left}, func() error {
		_, err := s.Execute(t.Context(), "DELETE FROM t")
		left = 2 // enough to reach the commit
		return err
	})
	if err = errors.Join(err, s.Close()); !errors.Is(err, context.Canceled) {
		t.Errorf("the transaction gave %v", err)
	}
	db.Exec("COMMIT")
	db.ExpectExact("t", 1)
}

func TestATableHasOneIDThroughALinkAndInAnyCase(t *testing.T) {
	db := testenv.SQLite(t)
	db.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY REFERENCES t)")
	link := filepath.Join(t.TempDir(), "link.db")
	if err := os.Symlink(strings.TrimPrefix(db.URL, "sqlite:"), link); err != nil {
		t.Fatal(err)
	}
	ids := map[string]bool{}
	for url, name := range map[string]string{db.URL: "t", "sqlite:" + link: "T"} {
		s, err := sqlite.Open(t.Context(), connector.Config{URL: url})
		if err != nil {
			t.Fatal(err)
		}
		e, err := s.Describe(t.Context(), name)
		if err = errors.Join(err, s.Close()); err != nil || len(e.SelfReferences()) != 1 || !e.Referred {
			t.Fatalf("got %+v, %v, expected one foreign key to the table itself", e, err)
		}
		ids[e.ID] = true
	}
	if len(ids) != 1 {
		t.Errorf("the IDs are %v", ids)
	}
}
