package compare

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// pairs returns a side of two integer columns, which reads what rows gives at that moment.
func pairs(rows func() [][2]int64) Side {
	return Side{Places: []int{0, 1}, Read: func(_ context.Context, visit func(connector.Page) error) error {
		for chunk := range slices.Chunk(rows(), 7) {
			var cells []record.Value
			for _, row := range chunk {
				cells = append(cells, record.NewInt(row[0]), record.NewInt(row[1]))
			}
			if err := visit(connector.Page{Rows: record.NewBatch(2, cells)}); err != nil {
				return err
			}
		}
		return nil
	}}
}

var twoColumns = []Column{{name: "k", identical: true}, {name: "v", identical: true}}

// model counts the differences in the plainest way.
func model(t *Tables, source, target [][2]int64) (c Counts) {
	type group struct{ source, target []int64 }
	groups := map[[2]int64]group{}
	keyOf := func(row [2]int64) [2]int64 {
		if len(t.Key) > 0 {
			row[1] = 0
		}
		return row
	}
	for _, row := range source {
		g := groups[keyOf(row)]
		if t.LastWins && len(t.Key) > 0 {
			g.source = nil
		}
		groups[keyOf(row)] = group{source: append(g.source, row[1])}
	}
	for _, row := range target {
		g := groups[keyOf(row)]
		groups[keyOf(row)] = group{g.source, append(g.target, row[1])}
	}
	for _, g := range groups {
		var left int64
		for _, v := range g.source {
			if at := slices.Index(g.target, v); at >= 0 {
				g.target, c.Same = slices.Delete(g.target, at, at+1), c.Same+1
			} else {
				left++
			}
		}
		different := min(left, int64(len(g.target)))
		c.Different, c.Missing = c.Different+different, c.Missing+left-different
		if over := int64(len(g.target)) - different; t.Keeps && (len(t.Key) == 0 || len(g.source) == 0) {
			c.Kept += over
		} else {
			c.Extra += over
		}
	}
	return c
}

func TestCountsAgreeWithAModelHoweverManyRunsAreSetAside(t *testing.T) {
	defer func(n int) { runEntries = n }(runEntries)
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		runEntries = 1 + random.IntN(60)
		draw := func() [][2]int64 {
			rows := make([][2]int64, random.IntN(200))
			for i := range rows {
				rows[i] = [2]int64{random.Int64N(80), random.Int64N(3)}
			}
			return rows
		}
		source, target := draw(), draw()
		tables := &Tables{
			Source: pairs(func() [][2]int64 { return source }), Target: pairs(func() [][2]int64 { return target }), Columns: twoColumns,
			Key: make([]int, random.IntN(2)), LastWins: random.IntN(2) == 0, Keeps: random.IntN(2) == 0, Limit: []int{0, 5, 1000}[random.IntN(3)],
		}
		got, err := tables.Compare(t.Context())
		if want := model(tables, source, target); err != nil || got.Counts != want || got.Moved {
			t.Fatalf("seed %d: got %+v, %v, want %+v", seed, got.Counts, err, want)
		}
		var listed int64
		for _, row := range got.Rows {
			listed += row.Times
		}
		if len(got.Rows) > tables.Limit || (len(got.Rows) < tables.Limit && listed != got.Differences()) {
			t.Fatalf("seed %d: %d entries list %d of %d rows under the limit %d", seed, len(got.Rows), listed, got.Differences(), tables.Limit)
		}
	}
}

func TestARowThatChangesMeanwhileIsCountedButNotListed(t *testing.T) {
	var readings int64
	moving := pairs(func() [][2]int64 { readings++; return [][2]int64{{1, readings}} })
	tables := Tables{Source: moving, Target: pairs(func() [][2]int64 { return [][2]int64{{1, 0}} }), Columns: twoColumns, Key: []int{0}, Limit: 1}
	if got, err := tables.Compare(t.Context()); err != nil || got.Different != 1 || len(got.Rows) != 0 || !got.Moved {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMemoryDoesNotGrowWithTheRows(t *testing.T) {
	defer func(n int) { runEntries = n }(runEntries)
	runEntries = 1 << 12
	const rows, mostHeap = 400_000, 6 << 20 // their entries alone are 12 MB
	var memory runtime.MemStats
	many := Side{Places: []int{0, 0}, Read: func(_ context.Context, visit func(connector.Page) error) (err error) {
		for i := int64(0); i < rows && err == nil; i++ {
			err = visit(connector.Page{Rows: record.NewBatch(1, []record.Value{record.NewInt(i)})})
		}
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return err
	}}
	tables := Tables{Source: many, Target: pairs(func() [][2]int64 { return nil }), Columns: twoColumns, Key: []int{0}}
	if got, err := tables.Compare(t.Context()); err != nil || got.Missing != rows || memory.HeapAlloc > mostHeap {
		t.Errorf("got %+v, %v, and held %d bytes", got, err, memory.HeapAlloc)
	}
}

func TestLongValuesAreShownShortYetApart(t *testing.T) {
	start := strings.Repeat("é", 5000)
	a, b := shown(record.NewText(start+"a")), shown(record.NewText(start+"b"))
	if a == b || len(a.Raw()) > 500 || !strings.Contains(a.Raw(), "é… (10001 bytes") {
		t.Errorf("they are shown as %s and %s", a, b)
	}
}

func TestJSONIsComparedByMeaningAndEveryDigit(t *testing.T) {
	for documents, same := range map[[2]string]bool{
		{`{"b":[1e2, "\u00e9"],"a":null}`, `{"a": null, "b": [100.0, "é"]}`}: true,
		{`9007199254740993`, `9007199254740992`}:                             false,
		{`{"a":1,"a":2}`, `{"a":2}`}:                                         false,
		{`[1,2]`, `[2,1]`}:                                                   false,
		{`"1"`, `1`}:                                                         false,
		{`[]`, `{}`}:                                                         false,
	} {
		if a, b := canonicalJSON(documents[0]), canonicalJSON(documents[1]); (a == b) != same {
			t.Errorf("%s became %s and %s", documents, a, b)
		}
	}
}
