package definition

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// ByFile is the net change that reads each of an entity's files once.
const ByFile = "file"

// QuoteNone is the quote of CSV files whose fields are never quoted.
const QuoteNone = "none"

// The values of merged_numbers.
const (
	MergedFirst  = "first"
	MergedRepeat = "repeat"
)

var fileFormats = []string{"csv", "json", "jsonl", "parquet", "xlsx"}

// validateFiles checks the keys that describe files, and returns the one at fault with the error.
func (c Connection) validateFiles() (string, error) {
	switch separator := c.SeparatorByte(); {
	case c.Format == "tsv":
		return "format", errors.New("write format: csv, which reads tabs too, and separator: tab to write them")
	case c.Format != "" && !slices.Contains(fileFormats, c.Format):
		return "format", fmt.Errorf("format must be one of %s, not %q%s", strings.Join(fileFormats, ", "), c.Format, spelling.Hint(c.Format, fileFormats))
	case c.Separator != "" && (separator == 0 || strings.IndexByte("\"\r\n ", separator) >= 0):
		return "separator", errors.New(`separator must be one character such as ";", or tab`)
	case c.Decimal != "" && c.Decimal != "." && c.Decimal != ",":
		return "decimal", errors.New(`decimal must be "." or ","`)
	case c.Quote != "" && c.Quote != QuoteNone && c.Quote != `"`:
		return "quote", fmt.Errorf(`quote must be none or '"', not %q`, c.Quote)
	case c.MergedNumbers != "" && c.MergedNumbers != MergedFirst && c.MergedNumbers != MergedRepeat:
		return "merged_numbers", fmt.Errorf("merged_numbers must be first or repeat, not %q", c.MergedNumbers)
	case c.Header != nil && !*c.Header && c.HeaderRow > 0:
		return "header_row", errors.New("header_row contradicts header: false; remove one of them")
	case c.FooterRows != nil && (*c.FooterRows < 0 || *c.FooterRows > mostFooterRows):
		return "footer_rows", fmt.Errorf("footer_rows must be from 0 to %d", mostFooterRows)
	}
	if err := record.CheckDateFormat(c.DateFormat); err != nil && c.DateFormat != "" {
		return "date_format", fmt.Errorf("date_format %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		switch _, err := path.Match(c.Files[name], ""); {
		case err != nil || c.Files[name] == "":
			return "files/" + name, fmt.Errorf(`files gives %s a glob such as "prices_*.csv", and %q is none`, name, c.Files[name])
		case strings.Contains(c.Files[name], "/"):
			return "files/" + name, fmt.Errorf("the glob %q may not name a folder: put that in url", c.Files[name])
		}
	}
	return "", nil
}

const mostFooterRows = 100

// SeparatorByte returns the separator, or 0 if there is none.
func (c Connection) SeparatorByte() byte {
	switch {
	case c.Separator == "tab" || c.Separator == `\t`:
		return '\t'
	case len(c.Separator) == 1:
		return c.Separator[0]
	default:
		return 0
	}
}
