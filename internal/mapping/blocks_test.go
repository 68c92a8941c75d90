package mapping_test

import (
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

const null = testenv.Null

func TestOrdersBecomeInvoices(t *testing.T) {
	each(t, func(w *world) {
		w.src.Exec(`
			CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, status TEXT, amount NUMERIC(12,2));
			INSERT INTO orders VALUES (1, 1, 'new', 10.10), (2, 2, 'void', 5), (3, 2, 'paid', 0.05), (4, 9, 'paid', 1), (5, NULL, 'paid', 1);
			CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, tier TEXT);
			INSERT INTO customers VALUES (1, 'Acme', 'gold'), (2, 'O''Neil; --', NULL)`)
		w.dst.Exec("CREATE TABLE invoices (order_id INTEGER, customer TEXT, amount TEXT, priority TEXT, first TEXT)")
		w.settings = "lookup_tables: {rank: {gold: high}}"
		const invoices = `query: {from: src.orders, as: order}
blocks:
- if: order.status == "void"
  then: [continue]
- lookup: {from: src.customers, as: customer, match: {id: order.customer_id}}
- upsert:
    into: dst.invoices
    match: {order_id: order.id}
    set:
      customer: upper(customer.name)
      amount: round(order.amount * 1.19, 2)
      priority: rank[customer.tier] ?? "normal"
    set_on_create: {first: order.status}`
		w.play(invoices).expect(5, 2)
		w.expectFailed("id=4; 2 lookup src.customers; no row has id=9", "id=5; 2 lookup src.customers; NULL matches no row")

		w.src.Exec("UPDATE orders SET status = 'paid', amount = 20, customer_id = 1 WHERE id IN (1, 4)")
		w.play(invoices).expect(5, 1)
		w.dst.Expect("SELECT * FROM invoices ORDER BY 1", "1|ACME|23.80|high|new", "3|O'NEIL; --|0.06|normal|paid", "4|ACME|23.80|high|paid")
		w.expectFailed("id=5;")
	})
}

func TestALookupTakesOneRowOrSaysWhyNot(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 4)
		w.src.Exec("CREATE TABLE prices (item INTEGER, day INTEGER, code VARCHAR(1)); INSERT INTO prices VALUES (1, 1, 'a'), (2, 1, 'b'), (2, NULL, 'c'), (2, 3, 'd')")
		w.csv("prices", "item,day,code", "1,1,a", "2,1,b", "2,,c", "2,3,d")
		w.dst.Exec("CREATE TABLE out (id INTEGER, code TEXT)")
		for _, from := range []string{"src", "files"} {
			for lookup, want := range map[string][]string{
				"match: {item: r.id}":                                       {"1|a"},
				"match: {item: r.id}, optional: true":                       {"1|a", "3|" + null, "4|" + null},
				"match: {item: r.id}, order_by: day desc":                   {"1|a", "2|d"},
				"match: {item: r.id}, order_by: day, on_error: ignore":      {"1|a", "2|b", "3|" + null, "4|" + null},
				"match: {item: r.id, day: 1, code: r.note}, optional: true": {"1|" + null, "2|" + null, "3|" + null, "4|" + null},
			} {
				w.dst.Exec("DELETE FROM out")
				w.play("blocks:\n- lookup: {from: "+from+".prices, as: p, "+lookup+"}\n- create: {into: dst.out, set: {id: r.id, code: p.code}}").expect(4, int64(4-len(want)))
				w.dst.Expect("SELECT * FROM out ORDER BY id", want...)
			}
		}
	})
}

func TestLoopsKeepEachRecordsOrderAndItsRunningTotal(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 3)
		w.src.Exec(`CREATE TABLE lines (id INTEGER PRIMARY KEY, n INTEGER, amount NUMERIC(5,1));
			INSERT INTO lines VALUES (1, 1, 0.1), (2, 1, 0.2), (3, 1, -1), (4, 1, 9), (5, 1, 5), (6, 3, 1)`)
		w.dst.Exec("CREATE TABLE out (id INTEGER, total TEXT, path TEXT, top INTEGER)")
		w.play(`blocks:
- let: {total: 0, path: '""'}
- fetch:
    from: src.lines
    match: {n: r.id}
    as: line
    blocks:
    - {if: line.amount < 0, then: [continue]}
    - {if: line.amount > 8, then: [break]}
    - let: {total: total + line.amount}
    - for_each: {in: 'split("a,b", ",")', as: letter, blocks: [{let: {path: 'path + letter + string(line.id)'}}]}
- fetch: {from: src.lines, match: {n: r.id}, as: top, order_by: amount desc, limit: 2}
- create: {into: dst.out, set: {id: r.id, total: total, path: path, top: 'sum(map(top, .id))'}}`).expect(3, 0)
		w.dst.Expect("SELECT * FROM out ORDER BY id", "1|0.3|a1b1a2b2|9", "2|0||0", "3|1.0|a6b6|6")
	})
}

func TestWritesNameTheirRowsWithGeneratedKeys(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 30)
		w.dst.Exec("CREATE TABLE groups (id " + w.serial() + ", name TEXT UNIQUE); CREATE TABLE members (id INTEGER, of INTEGER REFERENCES groups (id))")
		w.play(`blocks:
- let: {name: string(r.id % 4)}
- lookup: {from: dst.groups, as: group, match: {name: name}, optional: true}
- if: group == nil
  then: [{create: {into: dst.groups, set: {name: name}, as: group}}]
- create: {into: dst.members, set: {id: r.id, of: group.id}}`).expect(30, 0)
		w.dst.Expect("SELECT name, count(*), min(m.id) FROM groups g JOIN members m ON of = g.id GROUP BY 1 ORDER BY 1", "0|7|4", "1|8|1", "2|8|2", "3|7|3")
	})
}

func TestUpdateAndDeleteTakeOneRowOrNone(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 4)
		w.dst.Exec(`CREATE TABLE jobs (k INTEGER, status TEXT); CREATE TABLE log (id INTEGER, was TEXT);
			INSERT INTO jobs VALUES (1, 'new'), (2, 'new'), (2, 'new'), (3, 'held')`)
		w.play(`blocks:
- update: {into: dst.jobs, match: {k: r.id, status: '"new"'}, set: {status: '"done"'}}
- delete: {into: dst.jobs, match: {k: r.id + 2}, as: gone}
- create: {into: dst.log, set: {id: r.id, was: gone.status}}`).expect(4, 1)
		w.expectFailed("id=2; 1 update dst.jobs; it matches several rows")
		w.dst.Expect("SELECT * FROM jobs ORDER BY 1", "1|done", "2|new", "2|new")
		w.dst.Expect("SELECT * FROM log ORDER BY 1", "1|held", "3|"+null, "4|"+null)
	})
}

func TestZeroAndEmptyTextAreKeysAndTheLaterRecordWins(t *testing.T) {
	each(t, func(w *world) {
		w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, a INTEGER, b TEXT); INSERT INTO n VALUES (1, 5, 'x'), (2, 0, ''), (3, NULL, ''), (4, 0, ''), (5, 0, 'x')")
		w.dst.Exec("CREATE TABLE out (a INTEGER, b TEXT, id INTEGER)")
		w.play("blocks:\n- upsert: {into: dst.out, match: {a: r.a, b: r.b}, set: {id: r.id}}").expect(5, 1)
		w.expectFailed("id=3; 1 upsert dst.out; a: a value to match cannot be NULL")
		w.dst.Expect("SELECT * FROM out ORDER BY id", "5|x|1", "0||4", "0|x|5")
	})
}

func TestAnAbsentFieldLeavesItsColumnAloneAndNullClearsIt(t *testing.T) {
	once(t, func(w *world) {
		w.src.Exec(`CREATE TABLE n (id INTEGER PRIMARY KEY, doc JSON);
			INSERT INTO n VALUES (1, '{}'), (2, '{}'), (3, '{"big": null}'), (4, '{"big": 9007199254740993}'), (5, '{}')`)
		w.dst.Exec("CREATE TABLE out (id INTEGER PRIMARY KEY, big BIGINT DEFAULT 7); INSERT INTO out VALUES (1, 1), (2, 2), (3, 3), (4, 4)")
		w.play("blocks:\n- upsert: {into: dst.out, match: {id: r.id}, set: {big: r.doc.big}}").expect(5, 0)
		w.dst.Expect("SELECT big FROM out ORDER BY id", "1", "2", null, "9007199254740993", "7")
	})
}

func TestExecuteBindsItsArgumentsAndNamesItsRows(t *testing.T) {
	each(t, func(w *world) {
		if w.dst.IsMySQL() && !w.dst.IsMariaDB() {
			return // it has no RETURNING
		}
		w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, note TEXT); INSERT INTO n VALUES (1, '''); DROP TABLE notes; --'), (2, NULL), (3, 'c')")
		w.dst.Exec("CREATE TABLE notes (id INTEGER, note TEXT NOT NULL); CREATE TABLE log (n INTEGER)")
		w.play(`blocks:
- execute: {connection: dst, sql: 'INSERT INTO notes VALUES ($1, $2) RETURNING id', args: [r.id * 10, r.note], as: added}
- create: {into: dst.log, set: {n: 'added[0].id'}}`).expect(3, 1)
		w.expectFailed("id=2; 1 execute dst;")
		w.dst.Expect("SELECT id, note FROM notes JOIN log ON n = id ORDER BY 1", "10|'); DROP TABLE notes; --", "30|c")
	})
}

func TestExitLeavesTheMapAndKeepsWhatCameBefore(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 40)
		w.dst.Exec("CREATE TABLE out (id INTEGER)")
		const create = "blocks:\n- create: {into: dst.out, set: {id: r.id}}\n"
		w.play(create+"- {if: r.id == 20, then: [exit]}").expect(20, 0)
		w.dst.ExpectExact("out", 20)

		w.dst.Exec("DELETE FROM out")
		r := w.play(create + "- {if: r.id == 20, then: [{exit: {error: the books are closed}}]}")
		r.expectError("Block 2.1 exit: the books are closed").expectCounts(20, 1)
		w.dst.ExpectExact("out", 19)
	})
}

func TestSourcesMayBeQueriesAndFiles(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 300)
		w.dst.Exec("CREATE TABLE out (id INTEGER, zip TEXT)")
		w.play(`query: {from: src, as: r, key: half, sql: 'SELECT id / 2 AS half FROM n WHERE id % 2 = 0;', where: half <= 140 OR half > 900}
blocks: [{create: {into: dst.out, set: {id: r.half}}}]`).expect(140, 0)
		w.dst.ExpectExact("out", 140)

		w.dst.Exec("DELETE FROM out")
		w.csv("people", "id,Zip Code,qty", "1,00420,2", "2,10115,many", "3,1", "4,,1")
		w.play(`query: {from: files.people, as: r, types: {qty: int}}
blocks: [{create: {into: dst.out, set: {id: r.id * r.qty, zip: 'r["Zip Code"]'}}}]`).expect(4, 2)
		w.expectFailed(`line 3; query; qty: "many" does not fit`, "line 4; query; the row has 2 fields")
		w.dst.Expect("SELECT * FROM out ORDER BY id", "2|00420", "4|"+null)
	})
}

func TestAMapThatAddsToItsOwnSourceEnds(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 600)
		w.play("blocks:\n- create: {into: src.n, set: {id: r.id + 600}}").expect(600, 0)
		w.src.ExpectExact("n", 1200)
	})
}

func TestAMapWithNoTargetStillResumes(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 600)
		w.play(`blocks: [{if: r.id % 300 == 0, then: [{fail: '"round: " + r.note'}]}]`).expect(600, 2)
		w.expectFailed("id=300; 1.1 fail; round: row 300", "id=600;")
	})
}
