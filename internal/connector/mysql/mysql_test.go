package mysql_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/conformance"
	"github.com/sluice/sluice/internal/connector/mysql"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestMySQLKeepsTheContract(t *testing.T) {
	conformance.Database(t, conformance.System{
		New:      testenv.MySQL,
		Trigger:  "CREATE TRIGGER noted BEFORE UPDATE ON t FOR EACH ROW SET NEW.v = NEW.v",
		Serial:   "bigint AUTO_INCREMENT PRIMARY KEY",
		Caseless: "varchar(20) COLLATE utf8mb4_unicode_ci",
		Endless:  "SELECT 1 + SLEEP(300) AS id",
		Running:  "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND state = 'User sleep'",
		Lacks: []conformance.Feature{
			conformance.OddIndexes, conformance.UpdateReturning, conformance.TransactionalDDL, conformance.Infinity,
			conformance.Walls, conformance.AnyScale, conformance.SpareNumbers,
		},
	})
}

func open(t *testing.T, cfg connector.Config) *mysql.Session {
	t.Helper()
	s, err := mysql.Open(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func writer(t *testing.T, db *testenv.DB) *mysql.Session {
	t.Helper()
	return open(t, connector.Config{URL: db.URL, Access: connector.ReadWrite})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func describe(t *testing.T, s *mysql.Session, name string) *connector.Entity {
	t.Helper()
	e, err := s.Describe(t.Context(), name)
	must(t, err)
	return e
}

// create writes rows of the table's first columns, in a transaction.
func create(t *testing.T, s *mysql.Session, e *connector.Entity, width int, cells ...record.Value) error {
	return s.Transact(t.Context(), func() error {
		_, err := s.Write(t.Context(), connector.Write{Entity: e, Columns: e.Columns[:width], Rows: record.NewBatch(width, cells)})
		return err
	})
}

func scan(t *testing.T, s *mysql.Session, q connector.Query) record.Batch {
	t.Helper()
	q.Columns = q.Entity.Columns
	cursor, err := s.Scan(t.Context(), q)
	must(t, err)
	defer cursor.Close()
	page, err := cursor.Next(t.Context(), connector.Limit{Rows: math.MaxInt, Bytes: math.MaxInt})
	must(t, err)
	return page.Rows
}

func expect(t *testing.T, rows record.Batch, want string) {
	t.Helper()
	var got [][]record.Value
	for i := range rows.Len() {
		got = append(got, rows.Row(i))
	}
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
		t.Errorf("got the error %v, want %q", err, want)
	}
}
