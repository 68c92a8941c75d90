package replication_test

import (
	"fmt"
	"testing"
)

// createFamily creates the table parent with 4 rows and the table child with 4 rows of 4 distinct versions, and copies
// them. Only the target has a foreign key, which references the column parentColumn and has the given actions.
func createFamily(w *world, parentColumn, actions, settings string) {
	w.Helper()
	const tables = `CREATE TABLE parent (id INTEGER PRIMARY KEY, code INTEGER UNIQUE);
		CREATE TABLE child (id INTEGER PRIMARY KEY, parent INTEGER, version INTEGER%s);`
	w.src.Exec(fmt.Sprintf(tables, "") + `INSERT INTO parent VALUES (1, 1), (2, 2), (3, 3), (4, 4);
		INSERT INTO child SELECT id, id, id FROM parent`)
	w.dst.Exec(fmt.Sprintf(tables, ", FOREIGN KEY (parent) REFERENCES parent ("+parentColumn+") "+actions))
	w.sync(settings).completes(8, 0)
}

const familySettings = "entities: [{name: parent, deletes: mirror}, {name: child, net_change: version, lookback: 0s}]"

func TestChangedParentKeyKeepsNetChangeChildren(t *testing.T) {
	for _, c := range []struct{ parentColumn, actions, change string }{
		{"id", "ON DELETE CASCADE", "id = 11, code = 11"},
		{"id", "ON DELETE SET NULL", "id = 11, code = 11"},
		{"id", "ON DELETE NO ACTION", "id = 11, code = 11"},
		{"code", "ON UPDATE SET NULL", "code = 11"},
	} {
		t.Run(c.actions, func(t *testing.T) {
			once(t, eachSystem(), func(w *world) {
				createFamily(w, c.parentColumn, c.actions, familySettings)
				w.src.Exec("UPDATE parent SET " + c.change + " WHERE id = 1; UPDATE child SET parent = 11 WHERE id = 1")
				w.sync(familySettings).completes(8, 0).says("every row is read")
				w.expectSame("SELECT * FROM parent ORDER BY id")
				w.expectSame("SELECT * FROM child ORDER BY id")
			})
		})
	}
}

func TestNetChangeChildSkipsOldRowsWithoutParentDeletes(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		createFamily(w, "id", "ON DELETE CASCADE", familySettings)
		w.src.Exec("UPDATE child SET version = 5 WHERE id = 4")
		w.sync(familySettings).completes(5, 0)
	})
}

func TestParentDeleteWaitsForFailedChildEntity(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		createFamily(w, "id", "ON DELETE CASCADE", familySettings)
		w.src.Exec(`UPDATE parent SET id = 11, code = 11 WHERE id = 1; UPDATE child SET parent = 11 WHERE id = 1;
			ALTER TABLE child ADD COLUMN extra INTEGER`)
		failedRun := w.sync(familySettings)
		failedRun.fails("extra")
		failedRun.says("nothing is deleted", "child")
		w.dst.ExpectExact("child", 4)
		w.src.Exec("ALTER TABLE child DROP COLUMN extra")
		w.sync(familySettings).completes(8, 0)
		w.verifies(familySettings)
	})
}

func TestChangedKeyKeepsRowsThatReferenceTheirOwnTable(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		const settings = "entities: [{name: staff, deletes: mirror, net_change: version, lookback: 0s}]"
		const table = "CREATE TABLE staff (id INTEGER PRIMARY KEY, manager INTEGER, version INTEGER%s);"
		w.src.Exec(fmt.Sprintf(table, "") + "INSERT INTO staff VALUES (1, NULL, 1), (2, 1, 2), (3, 2, 3), (4, NULL, 4)")
		w.dst.Exec(fmt.Sprintf(table, ", FOREIGN KEY (manager) REFERENCES staff (id) ON DELETE CASCADE"))
		w.sync(settings).completes(4, 0)
		w.src.Exec("UPDATE staff SET id = 11 WHERE id = 1; UPDATE staff SET manager = 11 WHERE manager = 1")
		w.sync(settings).says("every row is read")
		w.expectSame("SELECT * FROM staff ORDER BY id")
	})
}

func TestChangedKeyKeepsNetChangeGrandchildren(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		const settings = `entities: [{name: a, deletes: mirror}, {name: b}, {name: c, net_change: version, lookback: 0s}]`
		const tables = `CREATE TABLE a (id INTEGER PRIMARY KEY);
			CREATE TABLE b (id INTEGER PRIMARY KEY REFERENCES a ON DELETE CASCADE ON UPDATE CASCADE);
			CREATE TABLE c (id INTEGER PRIMARY KEY, b REFERENCES b ON DELETE CASCADE ON UPDATE CASCADE, version INTEGER);`
		w.src.Exec(tables + `INSERT INTO a VALUES (1), (2), (3); INSERT INTO b SELECT id FROM a;
			INSERT INTO c SELECT id, id, id FROM a`)
		w.dst.Exec(tables)
		w.sync(settings).completes(9, 0)
		w.src.Exec("PRAGMA foreign_keys = on; UPDATE a SET id = 11 WHERE id = 1")
		w.sync(settings).completes(9, 0)
		w.dst.Expect("SELECT id, b FROM c ORDER BY id", "1|11", "2|2", "3|3")
	})
}

func TestKeylessMirrorDoesNotCascadeFromUnchangedRows(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		w.src.Exec("CREATE TABLE t (code INTEGER); INSERT INTO t VALUES (1), (3), (NULL)")
		w.dst.Exec(`CREATE TABLE t (code INTEGER UNIQUE); INSERT INTO t VALUES (1), (2), (NULL), (NULL);
			CREATE TABLE notes (code INTEGER, FOREIGN KEY (code) REFERENCES t (code) ON DELETE CASCADE);
			INSERT INTO notes VALUES (1), (2)`)
		w.sync("deletes: mirror").completes(3, 0).says("1 deleted")
		w.dst.Expect("SELECT coalesce(code, 0) FROM t ORDER BY 1", "0", "1", "3")
		w.dst.Expect("SELECT * FROM notes", "1")
	})
}

func TestChangedKeysKeepRowsInACycleOfTables(t *testing.T) {
	for _, action := range []string{"CASCADE", "SET NULL"} {
		t.Run(action, func(t *testing.T) {
			once(t, eachSystem(), func(w *world) {
				const settings = `entities: [{name: "*", deletes: mirror, net_change: version, lookback: 0s}]`
				const tables = `CREATE TABLE staff (id INTEGER PRIMARY KEY, team INTEGER, version INTEGER);
					CREATE TABLE teams (id INTEGER PRIMARY KEY, head INTEGER, version INTEGER);`
				w.src.Exec(tables + `INSERT INTO staff VALUES (1, 1, 1), (2, 2, 2), (3, 1, 3), (4, 3, 4);
					INSERT INTO teams VALUES (1, 1, 1), (2, 2, 2), (3, 4, 3)`)
				w.dst.Exec(tables)
				w.sync(settings).completes(7, 0)
				addForeignKey(w, "staff", "team", "teams", action)
				addForeignKey(w, "teams", "head", "staff", action)
				for _, change := range []string{
					"UPDATE teams SET id = 11 WHERE id = 1; UPDATE staff SET team = 11 WHERE team = 1",
					"UPDATE staff SET id = 12 WHERE id = 2; UPDATE teams SET head = 12 WHERE head = 2",
				} {
					w.src.Exec(change)
					if firstRun := w.sync(settings); firstRun.total().Failed > 0 { // a row preceded its new parent
						w.sync(settings).completes(7, 0)
					}
					w.expectSame("SELECT * FROM staff ORDER BY id")
					w.expectSame("SELECT * FROM teams ORDER BY id")
				}
			})
		})
	}
}

// addForeignKey makes column of an existing target table reference parent, with the given ON DELETE action.
func addForeignKey(w *world, table, column, parent, action string) {
	w.Helper()
	constraint := fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (id) ON DELETE %s", column, parent, action)
	if w.dst.IsPostgres() || w.dst.IsMySQL() {
		w.dst.Exec("ALTER TABLE " + table + " ADD " + constraint)
		return
	}
	w.dst.Exec(fmt.Sprintf(`CREATE TABLE copied AS SELECT * FROM %[1]s; DROP TABLE %[1]s;
		CREATE TABLE %[1]s (id INTEGER PRIMARY KEY, %s INTEGER, version INTEGER, %s);
		INSERT INTO %[1]s SELECT * FROM copied; DROP TABLE copied`, table, column, constraint))
}
