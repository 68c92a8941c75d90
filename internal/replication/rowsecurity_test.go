package replication_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// newRoleWorld copies between two PostgreSQL databases as ordinary roles, after running a script in each.
func newRoleWorld(t *testing.T, sourceScript, targetScript string) (w *world, source, target *testenv.DB) {
	t.Parallel()
	source, target = testenv.Postgres(t), testenv.Postgres(t)
	source.Exec(sourceScript)
	target.Exec(targetScript)
	w = newWorldWithReader(t, source)
	w.dst = testenv.Connect(t, target.CreateRole("ALL").URL)
	return w, source, target
}

const (
	keyedTable   = "CREATE TABLE t (id integer PRIMARY KEY, note text);"
	keylessTable = "CREATE TABLE t (id integer, note text);"
	fourRows     = "INSERT INTO t SELECT id, 'old' FROM generate_series(1, 4) AS id;"
	rowSecurity  = "ALTER TABLE t ENABLE ROW LEVEL SECURITY;"
)

func (w *world) expectVerifyRefused() {
	w.Helper()
	if problem := w.verdicts("", 1)[0].Problem; !strings.Contains(problem, "row_security=true") {
		w.Errorf("verify's problem is %q, expected the remedy for row security", problem)
	}
}

func TestASourceThatRowSecurityFiltersIsRefusedUnlessAccepted(t *testing.T) {
	w, source, target := newRoleWorld(t, keyedTable+fourRows, "SELECT")
	w.sync("").completes(4, 0)
	for _, change := range []string{rowSecurity, "CREATE POLICY p ON t USING (id > 1)"} {
		source.Exec(change)
		w.sync("").fails("row-level security", "row_security: true")
		w.expectVerifyRefused()
		target.ExpectExact("t", 4)
	}
	w.sourceKeys = ", row_security: true"
	w.sync("").completes(3, 0)
	target.Expect("SELECT min(id) FROM t", "2")
	w.verifies("")
}

func TestATargetWhosePolicyAllowsTheWritesLoads(t *testing.T) {
	w, source, target := newRoleWorld(t, keyedTable+fourRows, keyedTable+rowSecurity+"CREATE POLICY p ON t USING (true)")
	w.sync("deletes: mirror").completes(4, 0)
	source.Exec("UPDATE t SET note = 'new' WHERE id = 1; DELETE FROM t WHERE id = 4")
	w.sync("deletes: mirror").completes(3, 0)
	target.Expect("SELECT note FROM t ORDER BY id", "new", "old", "old")
	w.verifies("")
}

func TestAWriteThatATargetsPolicyFiltersFails(t *testing.T) {
	w, source, target := newRoleWorld(t, keyedTable+fourRows, keyedTable+rowSecurity+
		"CREATE POLICY reads ON t FOR SELECT USING (id < 9); CREATE POLICY inserts ON t FOR INSERT WITH CHECK (id < 4)")
	w.sync("").completes(4, 1)
	w.expectFailures("id=4…row-level security")
	w.expectVerifyRefused()
	source.Exec("UPDATE t SET note = 'new' WHERE id = 1; DELETE FROM t WHERE id = 4")
	w.sync("").completes(3, 1)
	source.Exec("DELETE FROM t WHERE id = 1")
	w.sync("deletes: mirror").fails("row security policy of t", "deletes: keep")
	target.ExpectExact("t", 3)
}

func TestRowsThatATargetWouldHideAreNotDuplicated(t *testing.T) {
	w, _, target := newRoleWorld(t, keylessTable+fourRows, keylessTable+rowSecurity+
		"CREATE POLICY reads ON t FOR SELECT USING (id < 4); CREATE POLICY inserts ON t FOR INSERT WITH CHECK (true)")
	for range 2 {
		w.sync("").completes(4, 1)
		target.ExpectExact("t", 3)
	}
}

func TestAKeylessTableLoadsUnderAPublicationForAllTables(t *testing.T) {
	w, source, target := newRoleWorld(t, keylessTable+fourRows, "CREATE PUBLICATION everything FOR ALL TABLES")
	for i, deletes := range []string{"mirror", "mirror", "keep"} {
		w.sync("deletes: "+deletes).completes(int64(4+i), 0)
		target.ExpectExact("t", 4+i)
		source.Exec("INSERT INTO t SELECT max(id) + 1 FROM t")
	}
}
