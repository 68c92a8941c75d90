package replication_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/testenv"
)

const netChangeWithoutLookback = "deletes: keep\nentities: [{name: t, net_change: at, lookback: 0s}]"

// stampKinds maps a column type to the stamps 1 to 9 of that type.
var stampKinds = map[string]string{"TIMESTAMP": "'2020-01-0%d 00:00:00'", "DATE": "'2020-01-0%d'", "BIGINT": "%d"}

func TestAChangeThatCommitsAfterTheLookbackIsCopied(t *testing.T) {
	t.Parallel()
	for system, newDatabase := range map[string]func(testing.TB) *testenv.DB{
		"postgres": testenv.Postgres, "mysql": testenv.MySQL,
	} {
		for columnType, format := range stampKinds {
			t.Run(system+" "+columnType, func(t *testing.T) {
				writer := newDatabase(t)
				stamp := func(n int) string { return fmt.Sprintf(format, n) }
				writer.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT, at " + columnType + ")")
				writer.Exec("INSERT INTO t VALUES (1, 'old', " + stamp(1) + "), (2, 'old', " + stamp(2) + ")")
				w := newWorldWithReader(t, writer)
				w.sync(netChangeWithoutLookback)

				late := testenv.Connect(t, writer.URL)
				late.Exec("BEGIN; UPDATE t SET note = 'late', at = " + stamp(3) + " WHERE id = 1")
				for id := 4; id <= 6; id++ {
					writer.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, 'new', %s)", id, stamp(id)))
					w.sync(netChangeWithoutLookback)
				}
				w.dst.Expect("SELECT note FROM t WHERE id IN (1, 6) ORDER BY id", "old", "new")
				late.Exec("COMMIT")
				w.sync(netChangeWithoutLookback)
				w.dst.Expect("SELECT note FROM t WHERE id = 1", "late")

				// The watermark has now passed row 4, so a change with no new stamp is not read.
				writer.Exec("UPDATE t SET note = 'unstamped' WHERE id = 4")
				w.sync(netChangeWithoutLookback)
				w.dst.Expect("SELECT note FROM t WHERE id = 4", "new")
			})
		}
	}
}

func TestATransactionThatHasNotWrittenYetHoldsTheWatermark(t *testing.T) {
	t.Parallel()
	writer := testenv.Postgres(t)
	writer.Exec("CREATE TABLE t (id integer PRIMARY KEY, at timestamptz DEFAULT now())")
	w, late := newWorldWithReader(t, writer), testenv.Connect(t, writer.URL)
	late.Exec("BEGIN")
	writer.Exec("INSERT INTO t VALUES (1)")
	w.sync(netChangeWithoutLookback)
	notes := strings.Join(w.sync(netChangeWithoutLookback).notes, "\n")
	if !strings.Contains(notes, "the watermark does not advance") {
		t.Errorf("the notes do not name the open transaction: %q", notes)
	}
	late.Exec("INSERT INTO t VALUES (2); COMMIT")
	w.sync(netChangeWithoutLookback)
	w.dst.ExpectExact("t", 2)
}

func TestTheWatermarkAdvancesWhileSomeTransactionIsAlwaysOpen(t *testing.T) {
	t.Parallel()
	writer := testenv.Postgres(t)
	writer.Exec("CREATE TABLE t (id integer PRIMARY KEY, note text, at bigint)")
	writer.Exec("INSERT INTO t VALUES (1, 'old', 1), (2, 'old', 2)")
	w, other := newWorldWithReader(t, writer), testenv.Connect(t, writer.URL)
	other.Exec("BEGIN")
	w.sync(netChangeWithoutLookback)
	other.Exec("COMMIT; BEGIN")
	w.sync(netChangeWithoutLookback)
	writer.Exec("UPDATE t SET note = 'unstamped' WHERE id = 1")
	w.sync(netChangeWithoutLookback)
	w.dst.Expect("SELECT note FROM t WHERE id = 1", "old")
}

// newWorldWithReader copies from source into SQLite, as a role that has only SELECT.
func newWorldWithReader(t *testing.T, source *testenv.DB) *world {
	return &world{
		T: t, way: straight, dir: t.TempDir(), solution: "test", store: "store",
		src: testenv.Connect(t, source.CreateRole("SELECT").URL), dst: testenv.SQLite(t),
		kept: map[string]map[string]map[int64]step.Failure{},
	}
}
