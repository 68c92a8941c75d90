package jsonfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// appender writes each row as an object, on a line of its own.
type appender struct {
	names []string
	// labels are the names as JSON, each with its colon.
	labels  []string
	inArray bool
}

// NewAppender returns the writer of a JSON file, which is one array.
func NewAppender(out format.Output) (format.Appender, error) { return newAppender(out, true) }

// NewLinesAppender returns the writer of a JSON Lines file.
func NewLinesAppender(out format.Output) (format.Appender, error) { return newAppender(out, false) }

func newAppender(out format.Output, inArray bool) (format.Appender, error) {
	if encoding := strings.ToLower(out.Text.Encoding); encoding != "" && encoding != "utf-8" && encoding != "utf8" {
		return nil, errors.New("JSON is written in UTF-8: leave encoding out")
	}
	a := &appender{inArray: inArray}
	for _, column := range out.Columns {
		a.names, a.labels = append(a.names, column.Name), append(a.labels, string(record.NewText(column.Name).AppendJSON(nil))+":")
	}
	return a, nil
}

func (a *appender) Begin(b []byte) []byte {
	if a.inArray {
		return append(b, '[')
	}
	return b
}

func (a *appender) End(b []byte) []byte {
	if a.inArray {
		return append(b, "\n]\n"...)
	}
	return b
}

func (a *appender) Append(b []byte, row []record.Value, first bool) ([]byte, error) {
	switch {
	case a.inArray && first:
		b = append(b, '\n')
	case a.inArray:
		b = append(b, ",\n"...)
	}
	b = append(b, '{')
	start := len(b)
	for i, v := range row {
		switch {
		case v.IsAbsent():
			continue
		case (v.Kind() == record.Text || v.Kind() == record.JSON) && !utf8.ValidString(v.Raw()):
			return b, fmt.Errorf("%s: it is not UTF-8 text", a.names[i])
		case len(b) > start:
			b = append(b, ',')
		}
		b = v.AppendExportedJSON(append(b, a.labels[i]...))
	}
	if b = append(b, '}'); !a.inArray {
		b = append(b, '\n')
	}
	return b, nil
}
