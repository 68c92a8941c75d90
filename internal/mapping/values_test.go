package mapping_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestArraysAreListsInFormulasAndArriveExactly(t *testing.T) {
	onPostgres(t, func(w *world) {
		const columns = "id int PRIMARY KEY, tags text[], ns numeric[], flags bool[]"
		w.src.Exec("CREATE TABLE n (" + columns + `); INSERT INTO n VALUES
			(1, ARRAY['a', 'NULL', NULL, '', 'q"\ {,}', 'é'], '{{1.50,NaN},{9007199254740993,NULL}}', '{t,f}'), (2, '{}', '[0:0]={1}', NULL)`)
		w.dst.Exec("CREATE TABLE out (" + columns + ", more text[], facts text)")
		w.play(`blocks:
- create:
    into: dst.out
    set: {id: r.id, tags: r.tags, ns: r.ns, flags: r.flags, more: [r.id, '"x"'], facts: '[len(r.tags), "a" in r.tags, first(r.flags)]'}`).expect(2, 0)
		const query = "SELECT id, tags, ns, flags FROM %s ORDER BY 1"
		w.dst.Expect(strings.Replace(query, "%s", "out", 1), w.src.Query(strings.Replace(query, "%s", "n", 1)))
		w.dst.Expect("SELECT more, facts FROM out ORDER BY id", "{1,x}|[6,true,true]", "{2,x}|[0,false,null]")
	})
}

func TestACodeWithALeadingZeroMatchesNoNumberInAFile(t *testing.T) {
	once(t, func(w *world) {
		w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, zip TEXT); INSERT INTO n VALUES (1, '00420'), (2, '420')")
		w.csv("towns", "zip,town", "420,Hamburg")
		w.play("blocks: [{lookup: {from: files.towns, as: town, match: {zip: r.zip}}}]").expect(2, 1)
		w.expectFailed("id=1; 1 lookup files.towns; no row has zip=00420")
	})
}

func TestTimesInAnotherSpellingAreNotMatchedAgainst(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight}, func(w *world) {
		w.src.Numbers("n", 1)
		w.dst.Exec("CREATE TABLE out (at DATETIME); INSERT INTO out VALUES ('2027-01-01T10:00:00'), (NULL)")
		const upsert = `blocks: [{upsert: {into: dst.out, match: {at: 'timestamp("2027-01-01T10:00:00")'}}}]`
		w.play(upsert).expectError(`holds "2027-01-01T10:00:00" in at, and a match would look for "2027-01-01 10:00:00"`)
		w.dst.Exec("UPDATE out SET at = datetime(at)")
		w.play(upsert).expect(1, 0)
		w.dst.Expect("SELECT count(at) FROM out", "1")
	})
}

func TestAnUpdateOfWhatItMatchesNamesItsOwnRow(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 2)
		for _, key := range []string{"PRIMARY KEY", ""} {
			w.dst.Exec("DROP TABLE IF EXISTS jobs; DROP TABLE IF EXISTS log; CREATE TABLE log (id INTEGER, k INTEGER); CREATE TABLE jobs (id INTEGER " + key + ", k INTEGER);" +
				"INSERT INTO jobs VALUES (10, 1), (20, 2), (30, 7)")
			w.play(`blocks:
- update: {into: dst.jobs, match: {k: r.id}, set: {k: 'r.id == 1 ? 7 : nil'}, as: job}
- create: {into: dst.log, set: {id: job.id, k: job.k}}`).expect(2, 0)
			w.dst.Expect("SELECT * FROM log ORDER BY id", "10|7", "20|"+null)
		}
	})
}

func TestAWindowIsCutWhereItWouldFindOrWriteTooMuch(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.src.Numbers("n", 1000)
		w.src.Exec("CREATE TABLE docs (id int PRIMARY KEY, body text); INSERT INTO docs SELECT id, repeat('x', 1 << 20) FROM n WHERE id > 970")
		for match, set := range map[string]string{"r.id": "len(doc.body)", "'r.id > 970 ? 1000 : 0'": "doc.body"} {
			w.dst.Exec("DROP TABLE IF EXISTS out; CREATE TABLE out (id int, body text, statement timestamptz DEFAULT statement_timestamp())")
			w.play("blocks:\n- lookup: {from: src.docs, as: doc, match: {id: "+match+"}, optional: true}\n"+
				"- create: {into: dst.out, set: {id: r.id, body: "+set+"}}").expect(1000, 0)
			w.dst.Expect("SELECT sum(rows), sum(large), max(large) < 10 FROM (SELECT count(*) AS rows, count(body) AS large FROM out GROUP BY statement) t", "1000|30|t")
		}
	})
}

func TestReprocessNeverPutsAFilesOldRowOverANewerOne(t *testing.T) {
	each(t, func(w *world) {
		w.dst.Exec("CREATE TABLE prices (sku INTEGER PRIMARY KEY, p INTEGER)")
		prices := func(key, p string) string {
			return "query: {from: files.prices, as: r" + key + "}\nblocks: [{upsert: {into: dst.prices, match: {sku: r.sku}, set: {p: " + p + "}}}]"
		}
		w.csv("prices", "sku,p", "1,1.5")
		w.play(prices("", "r.p")).expect(1, 1)
		w.csv("prices", "sku,p", "1,9")
		w.play(prices("", "r.p")).expect(1, 0)
		w.reprocess(prices("", "round(r.p)")).expect(0, 0)

		w.csv("prices", "sku,p", "2,2.5", "3,3.5", "3,8", "4,1", "4,4.5", "2,7")
		w.play(prices(", key: sku", "r.p")).expect(6, 3)
		w.reprocess(prices(", key: sku", "round(r.p)")).expect(1, 0)
		w.dst.Expect("SELECT * FROM prices ORDER BY 1", "1|9", "2|7", "3|8", "4|5")
	})
}

func TestTheStatusNamesTheBlockUnderWay(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 1)
		w.dst.Exec("CREATE TABLE out (id INTEGER)")
		r := w.play("blocks: [{create: {into: dst.out, set: {id: r.id}}}]").expect(1, 0)
		if !r.doings["Block 1 create dst.out of m"] {
			w.Errorf("the run was doing %v", r.doings)
		}
	})
}

func TestLookupsAheadOfAWindowGiveWhatLookupsWithinItDo(t *testing.T) {
	each(t, func(w *world) {
		w.src.Numbers("n", 3000)
		var rows []string
		for id := range 90 {
			rows = append(rows, fmt.Sprintf("%d,%d", id, id*2))
		}
		w.csv("doubles", append([]string{"id,twice"}, rows...)...)
		w.dst.Exec("CREATE TABLE out (id INTEGER, twice INTEGER); CREATE TABLE last (id INTEGER CHECK (id % 500 <> 1))")
		w.play(`blocks:
- {if: r.id % 2 == 0, then: [continue]}
- lookup: {from: files.doubles, as: d, match: {id: r.id % 100}}
- let: {twice: d.twice}
- create: {into: dst.out, set: {id: r.id, twice: twice}}
- let: {twice: 0}
- lookup: {from: files.doubles, as: d, match: {id: 1}}
- create: {into: dst.last, set: {id: r.id}}`).expect(3000, 156)
		w.dst.Expect("SELECT count(*), count(DISTINCT id), sum(abs(twice - id % 100 * 2)) FROM out", "1344|1344|0")
	})
}
