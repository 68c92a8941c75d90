package publish

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// encoded is an Appender whose text is stored in an encoding other than UTF-8.
type encoded struct {
	plain      format.Appender
	name       string
	encoder    *encoding.Encoder
	begin, end []byte
	text       []byte
}

const byteOrderMark = "\ufeff"

func encode(plain format.Appender, name string) (_ format.Appender, err error) {
	found, err := format.Encoding(name)
	if err != nil {
		return nil, err
	}
	canonical, _ := htmlindex.Name(found)
	if canonical == "utf-8" {
		return plain, nil
	}
	e := &encoded{plain: plain, name: name, encoder: found.NewEncoder()}
	begin := strings.TrimPrefix(string(plain.Begin(nil)), byteOrderMark)
	if strings.HasPrefix(canonical, "utf-16") {
		begin = byteOrderMark + begin
	}
	if e.begin, err = e.appendEncoded(nil, []byte(begin)); err != nil {
		return nil, fmt.Errorf("the names of the columns: %w", err)
	}
	e.end, err = e.appendEncoded(nil, plain.End(nil))
	return e, err
}

func (e *encoded) Begin(b []byte) []byte { return append(b, e.begin...) }
func (e *encoded) End(b []byte) []byte   { return append(b, e.end...) }

func (e *encoded) Append(b []byte, row []record.Value, first bool) ([]byte, error) {
	text, err := e.plain.Append(e.text[:0], row, first)
	if err != nil {
		return nil, err
	}
	e.text = text
	return e.appendEncoded(b, text)
}

func (e *encoded) appendEncoded(b, text []byte) ([]byte, error) {
	b, done, err := transform.Append(e.encoder, b, text)
	if err != nil {
		character, _ := utf8.DecodeRune(text[done:])
		return nil, fmt.Errorf("the encoding %s has no %q", e.name, character)
	}
	return b, nil
}
