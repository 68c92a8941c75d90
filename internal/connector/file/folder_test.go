package file

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

func dropFolder(t *testing.T, dir string, settle *time.Duration) *Session {
	t.Helper()
	s, err := Open(connector.Config{URL: "file:" + dir, Arrivals: connector.Arrivals{Globs: map[string]string{"p": "p_*"}, Settle: settle}})
	must(t, err)
	return s
}

func TestManyFilesReadAsOneInAnyPagesAndFromEveryPosition(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"P_0.CSV": "Id,Unit Price\n1,a\n2,b\n", "p_1.csv": "", "p_2.csv.gz": gzipped("unit_price;ID\nc;3\nd\n"), "p_3.csv": "id\n",
		"p_4.tsv": "id\tmore\n5\tx\n", "p_5.csv.part": "id\n9\n", "p_6.csv": "id\n", "other.csv": "id\n9\n",
	} {
		saveAs(t, dir, name, content)
	}
	s := dropFolder(t, dir, new(time.Duration))
	e, err := s.Describe(t.Context(), "p")
	must(t, err)
	if names, _ := s.Entities(t.Context()); fmt.Sprint(names, connector.Names(e.Columns)) != "[other p] [Id Unit Price more]" {
		t.Fatalf("got %v and %+v", names, e)
	}
	if notes := strings.Join(e.Notes, "; "); notes != "p_4.tsv has no column Unit Price; P_0.CSV and 1 more have no column more; p_1.csv: the file is empty" {
		t.Errorf("the notes are %q", notes)
	}
	want := []string{
		"P_0.CSV:2 [1 a NULL] 0", "P_0.CSV:3 [2 b NULL] 1", "p_2.csv.gz:2 [3 c NULL] 2", "p_2.csv.gz:3 [NULL NULL NULL] 3 the row has", "p_4.tsv:2 [5 NULL x] 5",
	}
	for size := 1; size <= 6; size++ {
		var after connector.Position
		for from := range len(want) + 1 {
			c, err := s.Scan(t.Context(), connector.Query{Entity: e, Columns: e.Columns, After: after})
			must(t, err)
			var got []string
			for page := (connector.Page{}); !page.Last; {
				page, err = c.Next(t.Context(), connector.Limit{Rows: size, Bytes: 1 << 20})
				must(t, err)
				for i := range page.Rows.Len() {
					place, err := connector.PlaceOf(page.After(i))
					if must(t, err); len(got) == 0 {
						after = page.After(i)
					}
					got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d %v %d %.11s", page.Files[i], page.Lines[i], page.Rows.Row(i), place.Passed(e.Files), page.Faults[i].Reason)))
				}
			}
			if must(t, c.Close()); !slices.Equal(got, want[from:]) {
				t.Fatalf("in pages of %d from row %d: got %q", size, from, got)
			}
		}
	}
}

func TestByDefaultAYoungFileIsWaitedForAndAGrowingOneLeft(t *testing.T) {
	dir := t.TempDir()
	nearly := time.Now().Add(300*time.Millisecond - defaultSettle)
	must(t, os.Chtimes(saveAs(t, dir, "p_1.csv", "id\n1\n"), nearly, nearly))
	must(t, os.Chtimes(saveAs(t, dir, "p_2.csv", "id\n2"), nearly, nearly))
	s := dropFolder(t, dir, nil)
	cutoff, err := s.cutOff(t.Context(), "p")
	if must(t, err); time.Since(nearly) < defaultSettle-time.Millisecond {
		t.Error("the files were taken before they had settled")
	}
	saveAs(t, dir, "p_2.csv", "id\n22\n")
	l, err := s.List(t.Context(), "p", &cutoff)
	if must(t, err); len(l.Ready) != 1 || l.Ready[0].Name != "p_1.csv" || len(l.Late) != 1 {
		t.Errorf("got %+v", l)
	}
}

func TestAFileThatGrowsAtAnyByteGivesEachRowOnce(t *testing.T) {
	const rows = "{\"id\": 1}\r\n{\"id\": 1}\r\n\r\n{\"id\": 22, \"s\": \"x\"}\r\n{\"id\": 3}"
	first := gzipped("id\n1\n1\n")
	for name, content := range map[string]string{
		"p_1.csv": "id,s\r\n1,\r\n1,\r\n\r\n22,\"x\ny\"\r\n3,zz", "p_1.jsonl": rows, "p_1.json": rows, "p_1.csv.gz": first + gzipped("22\n3\n"),
	} {
		for size := range len(content) {
			dir := t.TempDir()
			s := dropFolder(t, dir, new(time.Duration))
			path := saveAs(t, dir, name, content[:size])
			e, before, err := scan(t.Context(), path, settings{}, nil, roomy)
			if err != nil {
				continue // a run would fail, and leave no receipt
			}
			saveAs(t, dir, name, content)
			rest, err := s.Grown(t.Context(), connector.File{Name: name}, connector.Place{Fingerprint: e.Fingerprint})
			if must(t, err); rest == nil {
				rest = &connector.Rest{}
			}
			_, after, err := scan(t.Context(), path, settings{}, rest.After, roomy)
			if must(t, err); rest.Cut > 0 {
				before = before[:len(before)-1]
			}
			var ids []string
			for _, row := range slices.Concat(before, after) {
				if row.fault.Reason == "" {
					ids = append(ids, row.values[0].String())
				}
			}
			if strings.Join(ids, " ") != "1 1 22 3" {
				t.Errorf("%s, first read as %q, gives %v and %+v", name, content[:size], ids, rest)
			}
		}
	}
}
