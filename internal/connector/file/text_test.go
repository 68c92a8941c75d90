package file

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice/sluice/internal/connector"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func saveAs(t *testing.T, dir, name, content string) string {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	setFileAge(t, filepath.Join(dir, name), time.Hour) // a recent file without a final line end would be waited for
	return filepath.Join(dir, name)
}

func TestAGzipFileReadsAsItsContentOrNotAtAll(t *testing.T) {
	whole := gzipped("a,b\n1,2\n3,4\n")
	for content, want := range map[string]string{
		whole:                                    "2 rows",
		gzipped(utf16("a,b\n1,2\n")):             "1 rows",
		gzipped("a,b\n1,") + gzipped("2\n3,4\n"): "2 rows",
		"":                                       "0 rows",
		whole[:len(whole)-4]:                     "cut short",
		whole[:len(whole)/2]:                     "cut short",
		whole[:5]:                                "cut short",
		whole[:len(whole)-8] + "12345678":        "not a sound gzip file",
		"a,b\n1,2\n3,4\n":                        "not a sound gzip file",
	} {
		_, rows, err := scan(t.Context(), saveAs(t, t.TempDir(), "T.CSV.GZ", content), settings{}, nil, roomy)
		got := fmt.Sprint(len(rows), " rows")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", content, got, want)
		}
	}
}

func TestAGzipBombIsRefused(t *testing.T) {
	path := saveAs(t, t.TempDir(), "t.csv.gz", gzipped("a,b\n")+strings.Repeat(gzipped(strings.Repeat("1,1\n", 1<<20)), 5000))
	if _, _, err := scan(t.Context(), path, settings{}, nil, roomy); !strings.Contains(fmt.Sprint(err), "unpacks to more than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestTheNextActivityGoesOnInTheSameStream(t *testing.T) {
	const rows = 3 * keptChunks * chunkSize / 1000
	var text strings.Builder
	for row := range rows + 1 {
		fmt.Fprintf(&text, "%0999d\n", row)
	}
	path := saveAs(t, t.TempDir(), "t.csv.gz", gzipped(text.String()))
	s, streams := session(t, path, settings{HasHeader: true}), map[*stream]bool{}
	e, err := s.Describe(t.Context(), "t")
	must(t, err)
	var after connector.Position
	for row := 1; row+200 < rows; row += 100 {
		c, err := s.Scan(t.Context(), connector.Query{Entity: e, Columns: e.Columns, After: after})
		must(t, err)
		page, err := c.Next(t.Context(), connector.Limit{Rows: 200, Bytes: 1 << 20})
		if must(t, err); page.Rows.Cell(0, 0).Raw() != fmt.Sprintf("%0999d", row) {
			t.Fatalf("row %d is wrong", row)
		}
		streams[c.(*cursor).file.stream], after = true, page.After(99)
		must(t, c.Close())
	}
	if len(streams) != 1 {
		t.Errorf("the file was unpacked %d times", len(streams))
	}
}
