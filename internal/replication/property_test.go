package replication_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// domains holds, for types that both systems print alike, the literals that a random table draws from.
var domains = []struct {
	declared string
	literals []string
}{
	{"BIGINT", []string{"0", "-1", "1", "2", "3", "7", "9007199254740993", "-9223372036854775807"}},
	{"TEXT", []string{"''", "'a'", "'A'", "'a '", "'007'", "'NULL'", `'\N'`, "'é'", "'x''y'", "'1.0'"}},
	{"DATE", []string{"'0005-01-02'", "'1969-12-31'", "'2000-01-01'", "'2027-03-28'"}},
	{"TIMESTAMP", []string{"'1969-12-31 23:59:59.999999'", "'2027-03-28 02:30:00'", "'2027-03-28 02:30:00.5'"}},
}

func TestAfterAnyEditsAndStopsTheTargetEqualsTheSource(t *testing.T) {
	seed := uint64(0)
	t.Parallel()
	eachWay(t, slices.Repeat(databases, 3), []way{straight}, func(w *world) {
		seed++
		w.Log("seed", seed)
		random := rand.New(rand.NewPCG(seed, 0))
		width := 2 + random.IntN(4)
		keyWidth, kinds := random.IntN(min(width, 3)+1), make([]int, width)
		var names, declarations, texts []string
		for i := range kinds {
			kinds[i], names = random.IntN(len(domains)), append(names, fmt.Sprint("c", i))
			declarations, texts = append(declarations, names[i]+" "+domains[kinds[i]].declared), append(texts, "CAST("+names[i]+" AS TEXT)")
		}
		key, settings := strings.Join(names[:keyWidth], ", "), "max_deletes: 100%\n"
		w.src.Exec("CREATE TABLE t (" + strings.Join(declarations, ", ") + ")")
		if keyWidth > 0 {
			w.src.Exec("CREATE UNIQUE INDEX key ON t (" + key + ")")
			settings += "entities: [{name: t, key: [" + key + "]}]"
		}
		literal := func(column int) string {
			if literals := domains[kinds[column]].literals; column < keyWidth || random.IntN(4) > 0 {
				return literals[random.IntN(len(literals))]
			}
			return "NULL"
		}
		edit := func() {
			for range 30 {
				row, where := make([]string, width), random.IntN(width)
				for i := range row {
					row[i] = literal(i)
				}
				switch n := random.IntN(10); {
				case n == 0:
					w.src.Exec("DELETE FROM t WHERE " + names[where] + " = " + literal(where))
				case n == 1 && keyWidth < width:
					w.src.Exec("UPDATE t SET " + names[width-1] + " = " + row[width-1] + " WHERE " + names[where] + " = " + literal(where))
				default:
					w.src.Exec("INSERT INTO t VALUES (" + strings.Join(row, ", ") + ") ON CONFLICT DO NOTHING")
				}
			}
		}
		for round := range 3 {
			edit()
			r := w.start(settings)
			s, stopAt := r.supervise("t"), 1+random.IntN(3)
			s.committing = func() error {
				if s.commits == stopAt {
					s.halt()
				}
				return nil
			}
			if _, err := r.copy(s, false); err != nil {
				w.Fatal(err)
			}
			if w.way = ways[random.IntN(len(ways))]; random.IntN(2) == 0 {
				r.resume()
			} else {
				edit()
				r = w.sync(settings)
			}
			query := "SELECT " + strings.Join(texts, ", ") + " FROM t"
			got, want := strings.Split(w.dst.Query(query), "\n"), strings.Split(w.src.Query(query), "\n")
			r.completes(int64(len(want)), 0)
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				w.Fatalf("after round %d of %q with the key (%s), the target has\n%q\nand the source\n%q", round, declarations, key, got, want)
			}
		}
	})
}
