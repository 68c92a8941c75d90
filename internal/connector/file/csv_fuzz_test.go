package file

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
)

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{
		"a,b\r\n1,\"x\r\n\"\"y\"\r\n,\n3,4,5", "sep=;\nOrders\n\nid;amount\n1;1,50\n2;2,00\nTotal;3,50\n", "\"a\"\t\"b\"\r\"\"\t\"2\"\r", "id, name\n1, \"x\" y\n", utf16("a|é\n1|2\n"),
		",e\n, ", "a,n\n,kg\nx,1\ny,2\nx Total,3\n\nb,c\n1,2\n",
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, content string, headerRow uint8) {
		path, given := save(t, content), settings{HeaderRow: int(headerRow % 4), NoHeader: headerRow%8 == 4, NoQuotes: headerRow&8 != 0}
		e, rows, err := scan(t.Context(), path, given, nil, roomy)
		if err != nil {
			if text := err.Error(); !strings.Contains(text, "line ") && !strings.Contains(text, "on the connection") {
				t.Fatalf("the error names neither a line nor a setting: %v", err)
			}
			return
		}
		if !slices.IsSortedFunc(rows, func(a, b scanned) int { return a.line - b.line }) || (e.Rows == 0) != (len(rows) == 0) {
			t.Fatalf("the estimate is %d rows, and they are %v", e.Rows, rows)
		}
		if len(rows) == 0 {
			return
		}
		half := len(rows) / 2
		_, rest, err := scan(t.Context(), path, given, rows[half].after, connector.Limit{Rows: 1, Bytes: 1})
		if err != nil || !slices.EqualFunc(rest, rows[half+1:], func(a, b scanned) bool {
			return slices.Equal(a.values, b.values) && a.line == b.line && a.fault == b.fault
		}) {
			t.Fatalf("a resume reads %v, and not %v: %v", rest, rows[half+1:], err)
		}
	})
}
