package format

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Encoding returns the one that a connection names.
func Encoding(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("encoding %q is not known: try windows-1252, utf-16le or shift_jis", name)
	}
	return found, nil
}

// CheckDecoded fails a row in which U+FFFD stands for bytes that were lost, since the named encoding cannot spell that.
func CheckDecoded(text, encoding string) error {
	if encoding != "" && strings.ContainsRune(text, utf8.RuneError) && !strings.Contains(strings.ToLower(encoding), "utf") {
		return fmt.Errorf("the row is not %s text: check encoding on the connection", encoding)
	}
	return nil
}

// Place is an offset in a file's text, and its line. Lines count from 1.
type Place struct {
	Offset int64
	Line   int
}

// Position encodes the Place.
func (p Place) Position() connector.Position {
	return record.Encode(nil, record.NewInt(p.Offset), record.NewInt(int64(p.Line)))
}

// PlaceOf decodes a Place. Nil gives the start.
func PlaceOf(at connector.Position, start Place) (Place, error) {
	if at == nil {
		return start, nil
	}
	values, err := record.Decode(at)
	if err != nil || len(values) != 2 {
		return start, fmt.Errorf("read the position: %w", record.ErrCorrupt)
	}
	return Place{Offset: values[0].Int(), Line: int(values[1].Int())}, nil
}
