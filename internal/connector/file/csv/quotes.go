package csv

import (
	"strings"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// quoteRemedy ends each message about a misplaced quotation mark.
const quoteRemedy = ` (within quotes, write " as ""; if fields are never quoted, set quote: none on the connection)`

// mayBeUnquotedRows reports whether text, one row of several lines, is as plausible as one row per line.
// That happens where a value begins with a quotation mark and a later one ends with another, as 12" does.
func (t *tokenizer) mayBeUnquotedRows(text string) bool {
	if t.columnCount < 2 || strings.Count(text, string(t.separator)) < 2*(t.columnCount-1) {
		return false
	}
	var rows []format.Row
	for line := range strings.SplitSeq(text, string(t.lineEnd)) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if strings.Count(line, string(t.separator)) != t.columnCount-1 {
			return false
		}
		if len(rows) < format.SampleRows {
			var cells []record.Value
			for field := range strings.SplitSeq(line, string(t.separator)) {
				cells = append(cells, record.NewText(strings.Trim(field, `"`)))
			}
			rows = append(rows, format.Row{Cells: cells})
		}
	}
	// Prose has commas and semicolons, as in an address, so they need a column's type as further evidence.
	return t.separator == '\t' || t.separator == '|' || format.HasTypedColumn(rows)
}
