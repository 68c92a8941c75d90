package csv

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

const chunkSize = 256 << 10

// syntax is how one file spells its rows.
type syntax struct {
	separator, lineEnd byte
	// padded is true if spaces around a field are for the eye only, as in "id, name".
	padded bool
	// noQuotes makes a quotation mark an ordinary character.
	noQuotes bool
}

// row is valid until the tokenizer's next call.
type row struct {
	fields []record.Value
	text   string
	line   int
	// bare counts the fields that are not in quotes.
	bare int
	// lineCount is more than 1 if a field contains a line break.
	lineCount int
	// fault says why the row could not be split.
	fault string
}

// blank reports whether the row has only separators and white space.
func (r row) blank() bool {
	hasText := func(field record.Value) bool { return strings.TrimSpace(field.Raw()) != "" }
	return !slices.ContainsFunc(r.fields, hasText) && r.bare == len(r.fields)
}

// tokenizer splits CSV. encoding/csv, which the other Go libraries wrap or copy, would change values: it reads "" and
// an empty field alike, and rewrites a quoted CRLF. It also knows no bare CR as a line end, and no limit on a row's size.
type tokenizer struct {
	syntax
	source io.Reader
	at     format.Place
	// columnCount, if not 0, has a row refused if each of its lines could be a row with that many fields.
	columnCount int

	rest   string // read but not yet split; fields are slices of it
	ended  bool
	buffer []byte
	fields []record.Value
}

// next returns io.EOF after the last row.
func (t *tokenizer) next() (row, error) {
	for {
		if t.rest == "" && t.ended {
			return row{}, io.EOF
		}
		r, size, lines := t.split()
		switch {
		case len(r.fields) > format.MaxColumns:
			return row{}, fmt.Errorf("line %d: the row has more than the limit of %d fields", t.at.Line, format.MaxColumns)
		case size == 0 && t.ended:
			return row{}, fmt.Errorf("line %d: a quote is never closed%s", t.at.Line, quoteRemedy)
		case size == 0 && len(t.rest) > format.MaxRowSize:
			return row{}, fmt.Errorf("line %d: the row is longer than the limit of %d MB, or a quote is never closed%s",
				t.at.Line, format.MaxRowSize>>20, quoteRemedy)
		case size == 0:
			if err := t.fill(); err != nil {
				return row{}, err
			}
			continue
		case r.fault != "" && lines > 1:
			return row{}, fmt.Errorf("line %d: a quote is not closed, so the rows after it cannot be told apart%s",
				t.at.Line, quoteRemedy)
		case lines > 1 && t.mayBeUnquotedRows(r.text):
			return row{}, fmt.Errorf(`lines %d to %d are one row if " encloses fields, and several if not: `+
				`set quote: none or quote: '"' on the connection`, t.at.Line, t.at.Line+lines-1)
		case !utf8.ValidString(r.text):
			return row{}, fmt.Errorf("line %d: the text is not UTF-8: set encoding on the connection, such as windows-1252", t.at.Line)
		}
		r.line, r.lineCount, t.fields = t.at.Line, lines, r.fields
		t.rest, t.at = t.rest[size:], format.Place{Offset: t.at.Offset + int64(size), Line: t.at.Line + lines}
		return r, nil
	}
}

// fill at least doubles what is held, so that a long row is not split again and again. It begins small, as many files are.
func (t *tokenizer) fill() error {
	size := min(max(min(4*len(t.buffer), chunkSize), 4<<10, len(t.rest)), format.MaxRowSize+1-len(t.rest))
	t.buffer = slices.Grow(t.buffer[:0], size)[:size]
	n, err := io.ReadFull(t.source, t.buffer)
	t.rest += string(t.buffer[:n])
	if t.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); t.ended {
		return nil
	}
	return err
}

// lineAt returns the end of the line that holds from, without and with its line break. It is 0, 0 if more text is needed.
func (t *tokenizer) lineAt(from int) (end, next int) {
	end = from + strings.IndexByte(t.rest[from:], t.lineEnd)
	switch {
	case end >= from:
		next = end + 1
	case t.ended:
		end, next = len(t.rest), len(t.rest)
	default:
		return 0, 0
	}
	for end > from && t.rest[end-1] == '\r' {
		end--
	}
	return end, next
}

// split takes the first row of rest. Its size is 0 if the row goes on past what has been read.
func (t *tokenizer) split() (r row, size, lines int) {
	s := t.rest
	end, size := t.lineAt(0)
	r.fields, lines = t.fields[:0], 1
	for at := 0; size > 0 && len(r.fields) <= format.MaxColumns; at++ {
		at = t.skipPadding(at, end)
		if at < end && s[at] == '"' && !t.noQuotes {
			value, closed := unquote(s, at)
			if closed < 0 {
				return r, 0, 0
			}
			if closed > end {
				lines += strings.Count(s[at:closed], string(t.lineEnd))
				if end, size = t.lineAt(closed); size == 0 {
					break
				}
			}
			r.fields = append(r.fields, record.NewText(value))
			if at = t.skipPadding(closed, end); at < end && s[at] != t.separator {
				r.fault, at = "text follows a closing quote"+quoteRemedy, end
			}
		} else {
			field := s[at:end]
			if width := strings.IndexByte(field, t.separator); width >= 0 {
				field = field[:width]
			}
			if at += len(field); t.padded {
				field = strings.TrimRight(field, " ")
			}
			var value record.Value
			if field != "" {
				value = record.NewText(field)
			}
			r.fields, r.bare = append(r.fields, value), r.bare+1
		}
		if at >= end {
			r.text = s[:end]
			break
		}
	}
	return r, size, lines
}

func (t *tokenizer) skipPadding(at, end int) int {
	for t.padded && at < end && t.rest[at] == ' ' {
		at++
	}
	return at
}

// unquote reads the field whose quote is at open. It returns the place after the closing quote, or -1.
func unquote(s string, open int) (string, int) {
	doubled := false
	for at := open + 1; ; at += 2 {
		width := strings.IndexByte(s[at:], '"')
		if width < 0 {
			return "", -1
		}
		if at += width; at+1 < len(s) && s[at+1] == '"' {
			doubled = true
			continue
		}
		if doubled {
			return strings.ReplaceAll(s[open+1:at], `""`, `"`), at + 1
		}
		return s[open+1 : at], at + 1
	}
}
