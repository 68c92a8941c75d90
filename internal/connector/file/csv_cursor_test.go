package file

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomTable returns a file's text and its rows. If long, the rows after the first lie around the end of a chunk.
func randomTable(r *rand.Rand, long bool) (string, []scanned) {
	separator, lineEnd := pick(r, ",", ";", "\t", "|"), pick(r, "\n", "\r\n", "\r")
	names := []string{"a", "b", "c", "d"}[:2+r.IntN(3)]
	text, rows := strings.Join(names, separator)+lineEnd, make([]scanned, 1+r.IntN(8))
	for i := range rows {
		rows[i] = scanned{values: make([]record.Value, len(names)), line: 1 + strings.Count(text, lineEnd[len(lineEnd)-1:])}
		fields := make([]string, len(names))
		for j := range fields {
			if j > 0 && r.IntN(4) == 0 {
				continue
			}
			for range r.IntN(5) {
				fields[j] += pick(r, "x", "7", " ", "é", "👍", `"`, ",", ";", "\t", "|", "\n", "\r\n", "\r")
			}
			if long && i == 0 && j == 0 {
				fields[j] += strings.Repeat("x", chunkSize-r.IntN(60))
			}
			rows[i].values[j] = record.NewText(fields[j])
			if strings.TrimSpace(fields[j]) == "" || strings.ContainsAny(fields[j], separator+"\"\r\n") || r.IntN(4) == 0 {
				fields[j] = `"` + strings.ReplaceAll(fields[j], `"`, `""`) + `"`
			}
		}
		text += strings.Join(fields, separator) + lineEnd
	}
	return strings.TrimSuffix(text, pick(r, "", lineEnd)), rows
}

func TestAnyTableReadsBackInAnyPagesAndFromEveryPosition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 400 {
		text, want := randomTable(r, trial%4 == 0)
		path := save(t, pick(r, text, "\ufeff"+text, utf16(text)))
		var after connector.Position
		for from := range len(want) + 1 {
			_, got, err := scan(t.Context(), path, settings{HasQuotes: true, HasHeader: true}, after, connector.Limit{Rows: 1 + r.IntN(5), Bytes: 1 << r.IntN(21)})
			if err != nil || !slices.EqualFunc(got, want[from:], func(a, b scanned) bool {
				return slices.Equal(a.values, b.values) && a.line == b.line && a.fault == b.fault
			}) {
				t.Fatalf("trial %d, from row %d of %.300q: %v\ngot  %.60v\nwant %.60v", trial, from, text, err, got, want[from:])
			}
			if len(got) > 0 {
				after = got[0].after
			}
		}
	}
}

func TestAChunkMayEndAtAnyByteOfARow(t *testing.T) {
	const row = "\"é\r\n\"\"\",\"\"\r\n"
	for shift := range len(row) + 1 {
		filler := strings.Repeat("x", chunkSize-shift-len(",\r\n"))
		got := strings.Replace(show(t, "a,b\r\n"+filler+",\r\n"+row+"1,2", settings{}), filler, "x", 1)
		if want := "a|b / x|∅ / é\r\n\"| / 1|2"; got != want {
			t.Errorf("%d bytes in: got %.200q", shift, got)
		}
	}
}

func firstPage(t *testing.T, content string, after connector.Position, limit connector.Limit, columns ...string) (connector.Page, error) {
	t.Helper()
	s := session(t, save(t, content), settings{})
	e, err := s.Describe(t.Context(), "table")
	must(t, err)
	c, err := s.Scan(t.Context(), connector.Query{Entity: e, Columns: connector.Select(e.Columns, columns), After: after})
	if err != nil {
		return connector.Page{}, err
	}
	defer c.Close()
	return c.Next(t.Context(), limit)
}

func TestAPageEndsAtItsFirstBound(t *testing.T) {
	late := new(atomic.Bool)
	late.Store(true)
	for want, limit := range map[int]connector.Limit{1: {Rows: 9, Bytes: 1e6, Late: late}, 2: {Rows: 2, Bytes: 1e6}, 3: {Rows: 9, Bytes: 2500}} {
		page, err := firstPage(t, "a\n"+strings.Repeat(strings.Repeat("x", 1000)+"\n", 9), nil, limit, "a")
		if err != nil || page.Rows.Len() != want || page.Last {
			t.Errorf("%+v gave %d rows, %v", limit, page.Rows.Len(), err)
		}
	}
}

func TestAPageHasTheColumnsAskedForAndAFaultyRowsText(t *testing.T) {
	page, err := firstPage(t, "a,b,c\n1,2,3\n4,\"5\"\r\n", nil, roomy, "c", "a")
	if must(t, err); fmt.Sprint(page.Rows.Row(0), page.Rows.Row(1)) != "[3 1] [NULL NULL]" || page.Faults[1].Text != `4,"5"` {
		t.Errorf("got %+v", page)
	}
}

// Positions are kept in checkpoints, and so must mean the same to a later Sluice.
func TestAPositionIsAnOffsetInTheTextAndALine(t *testing.T) {
	for _, content := range []string{"a\né\nz\n", "\ufeffa\né\nz\n", utf16("a\né\nz\n")} {
		page, err := firstPage(t, content, nil, roomy, "a")
		if must(t, err); !slices.Equal(page.After(0), record.Encode(nil, record.NewInt(5), record.NewInt(3))) {
			t.Errorf("%q gave %x", content, page.After(0))
		}
	}
	if _, err := firstPage(t, "a\n", connector.Position{0}, roomy, "a"); !errors.Is(err, record.ErrCorrupt) {
		t.Errorf("a damaged position gave %v", err)
	}
}
