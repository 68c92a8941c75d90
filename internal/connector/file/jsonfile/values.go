package jsonfile

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/file/format"
)

// values reads the records of a JSON file. After a fault of syntax nothing shows where the next one starts, so that ends it.
type values struct {
	form    form
	decoder *jsontext.Decoder
	text    io.Reader
	// base turns the decoder's offsets into the file's, and read is the offset that it has read up to.
	base, read int64
	// breaks are the offsets of the line breaks that it has read, from the one that ends line.
	breaks []int64
	line   int
}

// newValues begins in the middle of a document, after tokens that stand for what came before.
func newValues(text io.Reader, from format.Place, form form, before ...string) *values {
	prefix := strings.Join(before, "")
	v := &values{form: form, text: text, base: from.Offset - int64(len(prefix)), read: from.Offset, line: from.Line}
	v.decoder = jsontext.NewDecoder(io.MultiReader(strings.NewReader(prefix), v), document.Lenient...)
	for range before {
		_, _ = v.decoder.ReadToken() // they are valid
	}
	return v
}

const mostAhead = 64 << 10

// Read feeds the decoder, which knows neither lines nor a limit.
func (v *values) Read(p []byte) (int, error) {
	if at := v.here(); v.read-at.Offset > format.MaxRowSize {
		return 0, errTooLong(at.Line)
	}
	n, err := v.text.Read(p[:min(len(p), mostAhead)])
	for at := 0; ; at++ {
		i := bytes.IndexByte(p[at:n], '\n')
		if at += i; i < 0 {
			break
		}
		v.breaks = append(v.breaks, v.read+int64(at))
	}
	v.read += int64(n)
	return n, err
}

// lineAt takes offsets in rising order.
func (v *values) lineAt(offset int64) int {
	for len(v.breaks) > 0 && v.breaks[0] < offset {
		v.breaks, v.line = v.breaks[1:], v.line+1
	}
	return v.line
}

// here is the place after the last token or value.
func (v *values) here() format.Place {
	offset := v.base + v.decoder.InputOffset()
	return format.Place{Offset: offset, Line: v.lineAt(offset)}
}

func (v *values) next() (e entry, err error) {
	for v.form != inSeries && v.decoder.PeekKind() == ']' {
		if err := v.nextArray(); err != nil {
			return e, err
		}
	}
	value, err := v.decoder.ReadValue()
	if err != nil {
		return e, v.explain(err)
	}
	e.line = v.lineAt(v.base + v.decoder.InputOffset() - int64(len(value)))
	e.text, e.end = string(value), v.here()
	return e, checkText(value, e.line)
}

func (v *values) nextArray() error {
	if v.form == inMember {
		return io.EOF
	}
	if err := v.skipToken(); err != nil {
		return err
	}
	token, err := v.decoder.ReadToken()
	if err == nil && token.Kind() != '[' {
		return fmt.Errorf("line %d: more follows the list of records", v.here().Line)
	}
	return v.explain(err)
}

func (v *values) skipToken() error {
	_, err := v.decoder.ReadToken()
	return v.explain(err)
}

func (v *values) skipValue(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return v.explain(v.decoder.SkipValue())
}

func (v *values) explain(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the file ends in the middle of its JSON: it may be cut short", v.lineAt(v.read-1))
	case isSyntax:
		return fmt.Errorf("line %d: %w", v.lineAt(v.base+syntax.ByteOffset), document.Explain(err))
	case errors.Unwrap(err) != nil:
		return errors.Unwrap(err) // the reader's own
	default:
		return err
	}
}
