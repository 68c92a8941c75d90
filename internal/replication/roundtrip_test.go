package replication_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/compare"
)

var seed = flag.Uint64("seed", 1, "of the random values")

func (w *world) builtins() []builtin {
	if w.src.IsMariaDB() {
		return slices.Concat(mysqlTypes, mariaDBTypes)
	}
	if w.src.IsPostgres() {
		w.src.Exec("SET lc_monetary = 'C'")
	}
	return in(w.src, postgresTypes, mysqlTypes, sqliteTypes)
}

// The source's own client prints what left and what came back, so no code of Sluice's is the judge.
func TestRandomValuesOfEveryTypeGoRoundEveryPair(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		const plainRows = 40
		d, types := dice{rand.New(rand.NewPCG(*seed, 0))}, w.builtins()
		var columns, backColumns, rows []string
		for i, b := range types {
			columns, backColumns = append(columns, fmt.Sprintf("c%d %s", i, b.declared)), append(backColumns, fmt.Sprintf("c%d %s", i, cmp.Or(b.back, b.declared)))
		}
		add := func(value func(column int) string) {
			row := []string{fmt.Sprint(len(rows) + 1)}
			for i := range types {
				row = append(row, value(i))
			}
			rows = append(rows, "("+strings.Join(row, ", ")+")")
		}
		for range plainRows {
			add(func(i int) string { return []string{"NULL", types[i].draw(d)}[min(d.IntN(8), 1)] })
		}
		for at, b := range types {
			for _, rare := range b.rare {
				add(func(i int) string { return map[bool]string{true: rare, false: "NULL"}[i == at] })
			}
		}
		w.src.Exec(fmt.Sprintf("CREATE TABLE t (id INTEGER PRIMARY KEY, %s); CREATE TABLE back (id INTEGER PRIMARY KEY, %s)", strings.Join(columns, ", "), strings.Join(backColumns, ", ")))
		for _, row := range rows {
			w.src.Exec("INSERT INTO t VALUES " + row)
		}

		const there, back = "entities: [t]", "entities: [{name: t, into: back}]"
		first := w.sync(there)
		failed := first.total().Failed
		first.completes(int64(len(rows)), failed)
		w.dst.Expect(fmt.Sprint("SELECT count(*) FROM t WHERE id <= ", plainRows), fmt.Sprint(plainRows))
		if w.Failed() || (failed > 0 && w.src.IsMySQL() == w.dst.IsMySQL()) {
			w.Fatalf("records failed: %.3000q", w.failures())
		}
		// The second run has every row to write again, and by another way than the first.
		w.dst.Exec("UPDATE t SET c0 = NULL, c1 = NULL")
		if notes := strings.Join(w.sync(there).completes(int64(len(rows)), failed).notes, ""); strings.Contains(notes, "column") {
			w.Errorf("the second run says %q", notes)
		}
		arrived := int64(len(rows)) - failed
		if v := w.verdicts(there, 50)[0]; v.Counts != (compare.Counts{Same: arrived, Missing: failed}) {
			w.Errorf("the verdict is %+v", v)
		}
		w.src, w.dst, w.solution = w.dst, w.src, "back"
		w.sync(back).completes(arrived, 0)
		w.verifies(back)
		for i, b := range types {
			printed := fmt.Sprintf(in(w.dst, "c%d", "hex(c%d), c%[1]d", "quote(c%d)"), i)
			query := "SELECT id, " + printed + " FROM %s WHERE id IN (SELECT id FROM back) ORDER BY id"
			got, want := strings.Split(w.dst.Query(fmt.Sprintf(query, "back")), "\n"), strings.Split(w.dst.Query(fmt.Sprintf(query, "t")), "\n")
			for line := range min(len(got), len(want)) {
				if got[line] != want[line] {
					w.Errorf("the %s %q came back as %q", b.declared, want[line], got[line])
					break
				}
			}
		}
	})
}

func TestRandomKeysOfEveryTypeFindTheirRows(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		d, settings := dice{rand.New(rand.NewPCG(*seed, 1))}, "max_deletes: 100%"
		var tables []string
		for i, b := range w.builtins() {
			if !b.key {
				continue
			}
			table := fmt.Sprintf("t%02d_%s", i, strings.FieldsFunc(strings.ToLower(b.declared), func(r rune) bool { return r < 'a' })[0])
			var rows []string
			for n := range 12 {
				rows = append(rows, fmt.Sprintf("(%s, %d)", b.draw(d), n))
			}
			w.src.Exec(fmt.Sprintf("CREATE TABLE %s (k %s NOT NULL PRIMARY KEY, n INTEGER)", table, b.declared))
			w.src.Exec(fmt.Sprintf(in(w.src, "INSERT INTO %s VALUES %s ON CONFLICT DO NOTHING", "INSERT IGNORE INTO %s VALUES %s", "INSERT OR IGNORE INTO %s VALUES %s"),
				table, strings.Join(rows, ", ")))
			tables = append(tables, table)
		}
		for range 2 {
			r := w.sync(settings)
			r.completes(r.total().Processed, 0)
			w.verifies(settings)
			for _, table := range tables {
				w.expectSame("SELECT n FROM " + table + " ORDER BY n")
				w.src.Exec(fmt.Sprintf("DELETE FROM %s WHERE n %% 4 = 1; UPDATE %[1]s SET n = n + 100 WHERE n %% 4 = 2", table))
			}
		}
	})
}
