package replication_test

import "testing"

const inheritanceSchema = `CREATE TABLE parent (id int PRIMARY KEY, note text); CREATE TABLE child () INHERITS (parent);
	CREATE TABLE log (note text); CREATE TABLE old_log () INHERITS (log);`

func TestInheritedRowsArriveOnce(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec(inheritanceSchema + "INSERT INTO parent VALUES (1, 'a'); INSERT INTO child VALUES (1, 'b'), (2, 'c')")
		w.sync("").completes(3, 0).says("inherit", "child")
		w.dst.Expect("SELECT * FROM parent", "1|a")
		w.dst.Expect("SELECT * FROM child ORDER BY id", "1|b", "2|c")
		w.verifies("")
	})
}

func TestWritesToParentLeaveChildRowsUnchanged(t *testing.T) {
	once(t, []pair{pgToPG}, func(w *world) {
		const settings = "deletes: mirror\nentities: [parent, log]"
		w.src.Exec(inheritanceSchema + "INSERT INTO parent VALUES (1, 'new'), (2, 'new'); INSERT INTO log VALUES ('new')")
		w.dst.Exec(inheritanceSchema + `INSERT INTO parent VALUES (1, 'old'), (3, 'old'); INSERT INTO log VALUES ('old');
			INSERT INTO child VALUES (1, 'child'), (2, 'child'), (3, 'child'); INSERT INTO old_log VALUES ('child')`)
		w.sync(settings).completes(3, 0)
		w.dst.Expect("SELECT * FROM parent ORDER BY note, id", "1|child", "2|child", "3|child", "1|new", "2|new")
		w.dst.Expect("SELECT * FROM log ORDER BY note", "child", "new")
		w.verifies(settings)
	})
}

func TestParentThatRedirectsInsertsIsWrittenThroughView(t *testing.T) {
	once(t, []pair{pgToPG}, func(w *world) {
		w.src.Numbers("parent", 3)
		w.dst.Exec(inheritanceSchema + `CREATE VIEW hierarchy AS SELECT * FROM parent;
			CREATE FUNCTION redirect_row() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN INSERT INTO child VALUES (NEW.*); RETURN NULL; END';
			CREATE TRIGGER redirect BEFORE INSERT ON parent FOR EACH ROW EXECUTE FUNCTION redirect_row()`)
		w.sync("").fails("parent table parent", "a view of it")
		for range 2 {
			w.sync("entities: [{name: parent, into: hierarchy}]").completes(3, 0)
			w.dst.ExpectExact("child", 3)
		}
	})
}
