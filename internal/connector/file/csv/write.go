package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// writer implements format.Appender. encoding/csv will not do: it writes NULL and empty text alike.
type writer struct {
	names     []string
	separator byte
	lineEnd   string
	settings  format.Settings
	// special has a 1 for each byte with which text needs quotes or a closer look.
	special [256]uint8
	// spelt says that a number or a date may have the separator in it, or is not to be in its canonical text.
	spelt bool
	// marked is the place of the name that is put in quotes to say that the file is exact, or -1.
	marked int
}

// NewAppender returns a writer of RFC 4180's syntax, in which NULL is an empty field and empty text is "".
func NewAppender(o format.Output) (format.Appender, error) { return newWriter(o) }

func newWriter(o format.Output) (*writer, error) {
	w := &writer{separator: cmp.Or(o.Text.Separator, ','), lineEnd: "\n", settings: o.Text, marked: -1}
	if o.Text.Spreadsheet {
		w.lineEnd = "\r\n"
	}
	w.spelt = o.Text.Spreadsheet || o.Text.Notation != record.Notation{} || strings.IndexByte(usualSeparators, w.separator) < 0
	for c := range w.special {
		// With the other separators in quotes too, no reader has to guess which is the file's.
		if c < ' ' || c >= utf8.RuneSelf || c == '"' || byte(c) == w.separator || strings.IndexByte(usualSeparators, byte(c)) >= 0 {
			w.special[c] = 1
		}
	}
	for _, column := range o.Columns {
		if w.names = append(w.names, column.Name); !utf8.ValidString(column.Name) {
			return nil, fmt.Errorf("the name of the column %q is not UTF-8 text", column.Name)
		}
	}
	if o.Exact {
		w.marked = w.mark()
	}
	return w, nil
}

const usualSeparators = ",;\t|"

func (w *writer) Begin(b []byte) []byte {
	if w.settings.Spreadsheet {
		b = append(b, "\ufeff"...) // without it Excel assumes a legacy encoding
	}
	return append(w.appendHeader(b), w.lineEnd...)
}

func (w *writer) appendHeader(b []byte) []byte {
	for i, name := range w.names {
		if i > 0 {
			b = append(b, w.separator)
		}
		start := len(b)
		if b, _ = w.appendText(b, name); i == w.marked { // NewAppender has checked it
			b = appendQuoted(b[:start], string(b[start:]))
		}
	}
	return b
}

func (w *writer) End(b []byte) []byte { return b }

func (w *writer) Append(b []byte, row []record.Value, _ bool) (_ []byte, err error) {
	for i := range row {
		if i > 0 {
			b = append(b, w.separator)
		}
		switch v := &row[i]; v.Kind() {
		case record.Null:
		case record.Text, record.JSON:
			if b, err = w.appendText(b, v.Raw()); err != nil {
				return nil, fmt.Errorf("%s: %w", w.names[i], err)
			}
		default:
			if w.spelt {
				b = w.appendSpelt(b, *v)
			} else {
				b = v.AppendText(b)
			}
		}
	}
	return append(b, w.lineEnd...), nil
}

func (w *writer) appendSpelt(b []byte, v record.Value) []byte {
	start := len(b)
	if b = w.settings.Notation.AppendText(b, v); w.settings.Spreadsheet && outdoesSpreadsheet(v.Kind(), b[start:]) {
		b = append(b[:start], shield(string(b[start:]))...)
	}
	if bytes.IndexByte(b[start:], w.separator) >= 0 {
		return appendQuoted(b[:start], string(b[start:]))
	}
	return b
}

var errNotText = errors.New("it is not UTF-8 text")

func (w *writer) appendText(b []byte, s string) ([]byte, error) {
	if w.settings.Spreadsheet {
		s = shielded(s, w.separator)
	}
	quotes := s == "" || s[0] == ' ' || s[len(s)-1] == ' ' || s == `\.` // which ends PostgreSQL's COPY
	if w.hasSpecial(s) {
		if !utf8.ValidString(s) {
			return nil, errNotText
		}
		quotes = quotes || w.needsQuotes(s)
	}
	if quotes {
		return appendQuoted(b, s), nil
	}
	return append(b, s...), nil
}

// hasSpecial sees every byte of a file's text, so it does not branch on each.
func (w *writer) hasSpecial(s string) bool {
	t, found := &w.special, uint8(0)
	for ; len(s) >= 8; s = s[8:] {
		found |= t[s[0]] | t[s[1]] | t[s[2]] | t[s[3]] | t[s[4]] | t[s[5]] | t[s[6]] | t[s[7]]
	}
	for i := range len(s) {
		found |= t[s[i]]
	}
	return found != 0
}

func (w *writer) needsQuotes(s string) bool {
	for i := range len(s) {
		if s[i] < utf8.RuneSelf && w.special[s[i]] != 0 {
			return true
		}
	}
	return len(strings.TrimSpace(s)) < len(s) || strings.HasPrefix(s, "\ufeff")
}

func appendQuoted(b []byte, s string) []byte {
	b = append(b, '"')
	for at := strings.IndexByte(s, '"'); at >= 0; at = strings.IndexByte(s, '"') {
		b, s = append(append(b, s[:at+1]...), '"'), s[at+1:]
	}
	return append(append(b, s...), '"')
}
