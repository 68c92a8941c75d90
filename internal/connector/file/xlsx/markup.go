package xlsx

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/connector/file/format"
)

var errRowSize = fmt.Errorf("a row is larger than the limit of %d MB", format.MaxRowSize>>20)

// markup steps through the XML of a sheet or of the shared texts. Excelize cannot do that for Sluice: it loads the
// packed file whole, and its row reader gives neither a cell's type nor its format, and ends in silence on damaged XML.
type markup struct {
	decoder *xml.Decoder
	token   xml.Token
	// tokenStart is the offset of the token that is being read.
	tokenStart int64
	// err is io.EOF after the last token.
	err error
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(b []byte) (int, error) { return f(b) }

func (b *book) markup(ctx context.Context, part string) (*markup, error) {
	source, err := b.parts.open(part)
	if err != nil {
		return nil, err
	}
	m := new(markup)
	m.decoder = newDecoder(readFunc(func(b []byte) (int, error) {
		if m.err = ctx.Err(); m.decoder.InputOffset()-m.tokenStart > format.MaxRowSize {
			m.err = errRowSize
		}
		if m.err != nil {
			return 0, m.err
		}
		return source.Read(b)
	}))
	return m, nil
}

func (m *markup) next() bool {
	if m.err != nil {
		return false
	}
	var err error
	m.tokenStart = m.decoder.InputOffset()
	switch m.token, err = m.decoder.RawToken(); {
	case err == nil, m.err != nil:
	case errors.Is(err, io.EOF):
		m.err = err
	default:
		m.err = damaged("%w", err)
	}
	return m.err == nil
}

// opens reports whether the token begins an element of that name.
func (m *markup) opens(name string) bool {
	start, ok := m.token.(xml.StartElement)
	return ok && start.Name.Local == name
}

// attribute returns one of the element just opened, or "".
func (m *markup) attribute(name string) string {
	for _, a := range m.token.(xml.StartElement).Attr {
		if a.Name == (xml.Name{Local: name}) {
			return a.Value
		}
	}
	return ""
}

// within moves to the next token, and reports false once that ends the named element.
func (m *markup) within(name string) bool {
	if m.next() {
		end, ok := m.token.(xml.EndElement)
		return !ok || end.Name.Local != name
	}
	if errors.Is(m.err, io.EOF) {
		m.err = damaged("an element <%s> does not end", name)
	}
	return false
}

// content appends the text of the element just opened, without its phonetic guides.
func (m *markup) content(text []byte, element string) []byte {
	for m.within(element) {
		switch data, ok := m.token.(xml.CharData); {
		case len(text) > format.MaxRowSize:
			m.err = errRowSize
		case ok && (element == "t" || element == "v"):
			text = append(text, data...)
		case m.opens("t") && element != "t":
			text = m.content(text, "t")
		case m.opens("rPh"):
			for m.within("rPh") {
			}
		}
	}
	return text
}

// failure is err, unless the XML has only ended.
func (m *markup) failure() error {
	if errors.Is(m.err, io.EOF) {
		return nil
	}
	return m.err
}
