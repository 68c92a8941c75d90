package document

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Lenient leaves repeated names and broken escapes to Fields.Row, which fails only the record that has them.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Parse returns a whole document as valid, trimmed JSON.
func Parse(body []byte) (string, error) {
	if !utf8.Valid(body) {
		return "", errors.New("it is not UTF-8 text")
	}
	if err := Check(body); err != nil {
		return "", err
	}
	return record.TrimJSON(string(body)), nil
}

// Check says why text is not one JSON value. The library refuses one that is nested more than 10,000 deep.
func Check(text []byte) error {
	if jsontext.Value(text).IsValid(Lenient...) {
		return nil
	}
	_, err := jsontext.AppendFormat(nil, text, Lenient...)
	return Explain(err)
}

// Explain words a decoder's error without its path, which may be as long as the document.
func Explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("it is not valid JSON: %w", syntax.Err)
	}
	return err
}

// At returns what a path such as data.items or results.0.rows leads to in a valid, trimmed document.
// A name may hold dots itself, as @odata.nextLink does. The empty path leads to the document.
func At(document, path string) (string, bool) {
	if path == "" {
		return document, true
	}
	if document[0] != '{' && document[0] != '[' {
		return "", false
	}
	index := 0
	for name, member := range record.JSONMembers(document) {
		if document[0] == '[' {
			name, index = strconv.Itoa(index), index+1
		}
		if name == path {
			return member, true
		}
		if rest, ok := strings.CutPrefix(path, name+"."); ok {
			if found, ok := At(member, rest); ok {
				return found, true
			}
		}
	}
	return "", false
}

// Items returns the items of a valid, trimmed array.
func Items(array string) []string {
	var items []string
	for _, item := range record.JSONMembers(array) {
		items = append(items, item)
	}
	return items
}

// Page returns records as rows of these fields. One that cannot be a row is among its Faults.
func (f *Fields) Page(records []string) connector.Page {
	width := f.Len()
	cells, faults := make([]record.Value, width*len(records)), map[int]connector.Fault{}
	for i, object := range records {
		if err := f.Row(object, cells[i*width:][:width]); err != nil {
			faults[i] = connector.Fault{Reason: err.Error(), Text: object}
		}
	}
	return connector.Page{Rows: record.NewCountedBatch(width, len(records), cells), Faults: faults}
}
