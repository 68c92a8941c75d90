package csv

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// An exact file has no row that is not data. It says so by putting one name in quotes without need,
// which no spreadsheet does, and which makes no difference to any other reader.

// Ambiguous implements format.Format's.
func Ambiguous(columns []connector.Field, row []record.Value) bool {
	var text [64]byte
	isName := func(v record.Value, column connector.Field) bool {
		return v.Raw() == column.Name || (v.Raw() == "" && string(v.AppendText(text[:0])) == column.Name)
	}
	return !slices.ContainsFunc(row, func(v record.Value) bool { return !v.IsNull() }) || (len(row) > 1 && slices.EqualFunc(row, columns, isName))
}

// mark returns the place of that name, or -1. It avoids one with a space, which some programs always quote.
func (w *writer) mark() int {
	isBare := func(name string) bool {
		spelt, _ := w.appendText(nil, name)
		return !strings.HasPrefix(string(spelt), `"`)
	}
	if at := slices.IndexFunc(w.names, func(name string) bool { return isBare(name) && !strings.Contains(name, " ") }); at >= 0 {
		return at
	}
	return slices.IndexFunc(w.names, isBare)
}

// saysExact reports whether a header and the first row below it are just as Sluice would write those of an exact file.
// A program that quotes all text does so in that row too.
func saysExact(header, firstRow row, names []string, separator byte) bool {
	output := format.Output{Text: format.Settings{Separator: separator}, Exact: true}
	for _, name := range names {
		output.Columns = append(output.Columns, connector.Column{Name: name})
	}
	w, err := newWriter(output)
	if err != nil || w.marked < 0 || (header.bare == 0 && len(names) > 1) || string(w.appendHeader(nil)) != header.text {
		return false
	}
	if w.marked >= len(firstRow.fields) {
		return true
	}
	value := firstRow.fields[w.marked].Raw()
	written, _ := w.appendText(nil, value) // the tokenizer has checked that it is UTF-8
	return strings.HasPrefix(string(written), `"`) || !strings.Contains(firstRow.text, `"`+value+`"`)
}
