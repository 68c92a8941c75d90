package mapping_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/store"
)

var seeds = flag.Uint64("seeds", 36, "how many random Maps to try on each system")

// generator writes a Map whose records meet often, on tables with few rows.
type generator struct {
	*rand.Rand
	// numbers are the formulas in scope that give a whole number or nil.
	numbers []string
	// spread is how many keys there are. With many, windows grow large before they are cut.
	spread, names, loops int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) number() string {
	n := g.numbers[max(g.IntN(len(g.numbers)), g.IntN(len(g.numbers)))]
	return fmt.Sprintf("'%s'", g.pick(n, n, "("+n+" ?? 0) + 1", fmt.Sprintf("((%s ?? 1) + r.id) %% %d", n, g.spread)))
}

func (g *generator) word() string {
	return fmt.Sprintf(`'(r.id %% 2 == 0 ? "k" : "K") + string(%s ?? 0)'`, strings.Trim(g.number(), "'"))
}

func (g *generator) name(fields ...string) string {
	g.names++
	name := fmt.Sprint("x", g.names)
	for _, field := range fields {
		g.numbers = append(g.numbers, name+field)
	}
	return name
}

func (g *generator) blocks(most, depth int) string {
	blocks := make([]string, 1+g.IntN(most))
	for i := range blocks {
		blocks[i] = "{" + g.block(depth) + "}"
	}
	return "[" + strings.Join(blocks, ", ") + "]"
}

func (g *generator) loop(depth int, fields ...string) string {
	outer := len(g.numbers)
	g.loops++
	text := "as: " + g.name(fields...) + ", blocks: " + g.blocks(2, depth+1)
	g.numbers, g.loops = g.numbers[:outer], g.loops-1
	return text
}

func (g *generator) block(depth int) string {
	n, f := g.number, fmt.Sprintf
	ignoring, parent := g.pick("", "", "", ", on_error: ignore"), []string{".k", ".u", ".n"}
	if g.IntN(5) == 0 {
		return g.slotBlock() + ignoring
	}
	switch g.IntN(17 - 4*min(depth/2, 1)) {
	case 0:
		return f("lookup: {from: dst.parent, match: {%s: %s}, optional: %s, as: %s}", g.pick("k", "u"), n(), g.pick("true", "true", "false"), g.name(parent...))
	case 1:
		return f("lookup: {from: dst.parent, match: {n: %s}, order_by: u desc, optional: true, as: %s}", n(), g.name(parent...))
	case 2:
		return f("create: {into: dst.parent, set: {k: %s, u: %s, n: %s}}%s", n(), n(), n(), ignoring)
	case 3, 4:
		return f("upsert: {into: dst.parent, match: {k: %s}, set: {%s: %s}, as: %s}%s", n(), g.pick("n", "n", "u"), n(), g.name(parent...), ignoring)
	case 5:
		return f("update: {into: dst.parent, match: {%s: %s}, set: {%s: %s}}%s", g.pick("k", "u", "n"), n(), g.pick("n", "u"), n(), ignoring)
	case 6:
		return f("create: {into: dst.child, set: {id: r.id, k: %s, v: %s}}%s", n(), n(), ignoring)
	case 7:
		return f("delete: {into: dst.%s, match: {k: %s}}%s", g.pick("child", "child", "child", "parent"), n(), ignoring)
	case 8:
		return f("upsert: {into: dst.named, match: {name: %s}, set: {n: %s}, as: %s}", g.word(), n(), g.name(".n"))
	case 9: // lookup-or-create, and a row that refers to the generated key
		word, value, name := g.word(), n(), g.name(".n")
		return f("lookup: {from: dst.named, match: {name: %s}, optional: true, as: %s}}, {if: %[2]s == nil, then: [{create: {into: dst.named, set: {name: %[1]s, n: %[3]s}, as: %[2]s}}]}, "+
			"{create: {into: dst.tags, set: {id: r.id, named: %[2]s.id}}", word, name, value)
	case 10:
		return f("if: %s, then: [%s]", f("'(%s ?? 0) %% 7 == 3'", strings.Trim(n(), "'")), g.pick("continue", `{fail: '"no"'}`, `{fail: '"no"'}`, []string{"continue", "break"}[min(g.loops, 1)]))
	case 11:
		name := g.name()
		defer func() { g.numbers = append(g.numbers, "len("+name+" ?? [])") }()
		return f("fetch: {from: dst.%s, %s as: %s}", g.pick("parent", "child"), g.pick("", f("match: {k: %s},", n())), name)
	case 12:
		return f("if: '(%s ?? 0) + r.id == %d', then: [exit]", strings.Trim(n(), "'"), 30+g.IntN(60))
	case 13, 14:
		before, condition := slices.Clip(g.numbers), strings.Trim(n(), "'")
		then := g.blocks(2, depth+1)
		given := g.numbers[len(before):]
		g.numbers = before
		defer func() { g.numbers = append(g.numbers, given...) }()
		return f("if: '(%s ?? 0) %% 2 == 0', then: %s, else: %s", condition, then, g.blocks(1, depth+1))
	case 15:
		return f("for_each: {in: '1..(r.id %% 3)', %s}", g.loop(depth, ""))
	default:
		return f("fetch: {from: dst.parent, match: {n: %s}, limit: 2, %s}", n(), g.loop(depth, parent...))
	}
}

// slotBlock is on a table whose rows are reached through defaults, a generated column, a key of two columns and each other.
func (g *generator) slotBlock() string {
	n, f, fields := g.number, fmt.Sprintf, []string{".code", ".half", ".boss"}
	column := func() string { return g.pick("code", "shelf", "k", "boss") }
	switch g.IntN(6) {
	case 0:
		return f("lookup: {from: dst.slots, match: {%s: %s}, order_by: code, optional: true, as: %s}", g.pick(column(), "half"), n(), g.name(fields...))
	case 1, 2:
		return f("create: {into: dst.slots, set: {code: %s, %s: %s}, as: %s}", n(), g.pick("shelf", "k", "boss"), n(), g.name(fields...))
	case 3:
		return f("upsert: {into: dst.slots, match: {code: %s}, %s: {%s: %s}, as: %s}", n(), g.pick("set", "set_on_create"), g.pick("shelf", "k", "boss"), n(), g.name(fields...))
	case 4:
		return f("update: {into: dst.slots, match: {%s: %s}, set: {%s: %s}}", column(), n(), g.pick("shelf", "k", "boss"), n())
	default:
		return f("for_each: {in: [1, 2], as: turn, blocks: [{upsert: {into: dst.slots, match: {code: '(%s ?? 0) + turn'}, set: {shelf: turn}}}]}", strings.Trim(n(), "'"))
	}
}

func createTables(w *world) {
	name := "TEXT COLLATE NOCASE"
	if w.dst.IsPostgres() {
		name = "char(8)"
	}
	w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER)")
	w.dst.Exec(fmt.Sprintf(`
		CREATE TABLE parent (k INTEGER PRIMARY KEY NOT NULL CHECK (k >= 0), u INTEGER UNIQUE, n INTEGER CHECK (n %% 11 <> 5));
		CREATE TABLE child (id INTEGER, k INTEGER REFERENCES parent (k), v INTEGER CHECK (v %% 13 <> 2));
		CREATE TABLE named (id %s, name %s UNIQUE, n INTEGER); CREATE TABLE tags (id INTEGER, named INTEGER REFERENCES named (id));
		CREATE TABLE slots (code INTEGER UNIQUE, shelf INTEGER DEFAULT 1, half INTEGER GENERATED ALWAYS AS (code / 2) STORED,
			k INTEGER DEFAULT 2 REFERENCES parent (k), boss INTEGER REFERENCES slots (code), UNIQUE (shelf, half))`, w.serial(), name))
}

// outcome runs a Map on fresh rows, and returns all that it leaves but the numbers that the database made up.
func outcome(w *world, blocks string, spread int) string {
	w.dst.Exec(fmt.Sprintf(`
		UPDATE slots SET boss = NULL; DELETE FROM slots; DELETE FROM tags; DELETE FROM named; DELETE FROM child; DELETE FROM parent;
		INSERT INTO parent VALUES (1, 2, 3), (2, 3, 1), (4, NULL, 1), (%d, 1, NULL)`, spread))
	_, err := w.store.Dismiss(w.Context(), "test", store.FailedFilter{UpTo: store.Unbounded})
	w.must(err)
	r := w.play("blocks: " + blocks)
	if r.err != nil {
		w.Fatalf("%v: %s", r.err, blocks)
	}
	lines := []string{fmt.Sprint(r.counts[r.id])}
	for _, failure := range w.failed() { // a reason may name either of two constraints
		lines = append(lines, strings.Join(strings.SplitN(failure, ";", 3)[:2], ";"))
	}
	for _, query := range []string{
		"SELECT * FROM parent ORDER BY k", "SELECT * FROM child ORDER BY 1, 2, 3", "SELECT name, n FROM named ORDER BY 1",
		"SELECT t.id, name FROM tags t LEFT JOIN named n ON n.id = named ORDER BY 1, 2", "SELECT * FROM slots ORDER BY 1, 2, 4, 5",
	} {
		lines = append(lines, w.dst.Query(query))
	}
	return strings.Join(lines, "\n--\n")
}

func TestWindowsGiveTheSameResultAsOneRecordAtATime(t *testing.T) {
	once(t, func(w *world) {
		createTables(w)
		w.settings = "max_failed: 100%"
		inWindows := uint64(0)
		for seed := range *seeds {
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), numbers: []string{"r.id", "r.a", "r.b"}, spread: []int{6, 25, 200}[seed%3]}
			var rows []string
			for id := 1; id <= 50; id++ {
				rows = append(rows, fmt.Sprintf("(%d, %d, %d)", id, g.IntN(g.spread), g.IntN(g.spread)))
			}
			w.src.Exec("DELETE FROM n; INSERT INTO n VALUES " + strings.Join(rows, ", "))
			blocks := strings.TrimSuffix(g.blocks(5, 0), "]")
			// An execute that is never reached changes nothing but the way that the Map runs.
			want := outcome(w, blocks+", continue, {execute: {connection: dst, sql: DELETE FROM tags}}]", g.spread)
			if got := outcome(w, blocks+"]", g.spread); got != want {
				a, b := strings.Split(got, "\n"), strings.Split(want, "\n")
				w.Fatalf("seed %d: %s]\nonly in windows: %q\nonly one at a time: %q", seed, blocks, without(a, b), without(b, a))
			}
			job, _ := w.job("blocks: " + blocks + "]")
			if outlines, err := job.Check(w.Context()); err == nil && outlines[0].Windows {
				inWindows++
			}
		}
		if inWindows < *seeds*3/4 {
			w.Errorf("only %d of %d Maps ran in windows", inWindows, *seeds)
		}
	})
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
