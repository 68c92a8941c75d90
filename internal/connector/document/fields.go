// Package document turns JSON objects into rows, for files and APIs alike.
//
// Each member of an object is a column. Numbers keep every digit, objects and arrays stay JSON,
// and a member that an object lacks is record.Absent.
package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// MostFields is how many different names the objects of one entity may have.
const MostFields = 16384

// ErrTooManyFields ends a reading, where any other error of Fields is one record's alone.
var ErrTooManyFields = fmt.Errorf("the records have more than %d different fields", MostFields)

// Fields is the names that objects have had, in the order first met, and the types of their values. The zero Fields has none.
type Fields struct {
	names  []string
	places map[string]int
	types  []record.Type
}

// NewFields returns Fields that begin with these names.
func NewFields(names []string) *Fields {
	f := &Fields{}
	for _, name := range names {
		f.add(name)
	}
	return f
}

func (f *Fields) add(name string) int {
	if f.places == nil {
		f.places = map[string]int{}
	}
	name = strings.Clone(name) // or it would keep its whole document alive
	f.places[name], f.names, f.types = len(f.names), append(f.names, name), append(f.types, record.Type{})
	return len(f.names) - 1
}

// place tries first where a name would be if objects kept their order, as most do.
func (f *Fields) place(name string, expected int) (int, bool) {
	if expected < len(f.names) && f.names[expected] == name {
		return expected, true
	}
	at, ok := f.places[name]
	return at, ok
}

// Names returns the fields' names, which the caller must not change.
func (f *Fields) Names() []string { return f.names }

// Len returns the number of fields.
func (f *Fields) Len() int { return len(f.names) }

var errNotObject = errors.New("a record must be a JSON object")

// Learn takes note of the names and types of a record, which must be valid, trimmed JSON. Its only error is ErrTooManyFields.
func (f *Fields) Learn(object string, notation record.Notation) error {
	if object[0] != '{' {
		return nil
	}
	at := -1
	for name, member := range record.JSONMembers(object) {
		var known bool
		if at, known = f.place(name, at+1); !known {
			if len(f.names) == MostFields {
				return ErrTooManyFields
			}
			at = f.add(name)
		}
		if t := &f.types[at]; t.Kind != record.Text || member[0] != '"' {
			if v := record.FromJSON(member); !v.IsNull() && !isUnreadable(v) {
				admit(t, v, notation)
			}
		}
	}
	return nil
}

// Row fills a row, which has a cell for each field, from a record that is valid, trimmed JSON. Other names are left out.
func (f *Fields) Row(object string, row []record.Value) error {
	for i := range row {
		row[i] = record.Absent()
	}
	if object[0] != '{' {
		return errNotObject
	}
	next := 0
	for name, member := range record.JSONMembers(object) {
		at, wanted := f.place(name, next)
		if !wanted {
			continue
		}
		if !row[at].IsAbsent() {
			return fmt.Errorf("the field %.100q is given twice", name)
		}
		if row[at], next = record.FromJSON(member), at+1; isUnreadable(row[at]) {
			return fmt.Errorf("%.100s: %.80s is neither Unicode text nor a number of a usable size", name, member)
		}
		if row[at].Kind() == record.JSON && strings.ContainsAny(member, " \t\r\n") { // indentation is no part of a value
			row[at] = record.NewJSON(string(row[at].AppendJSON(nil)))
		}
	}
	return nil
}

func isUnreadable(v record.Value) bool {
	return v.Kind() == record.JSON && v.Raw()[0] != '{' && v.Raw()[0] != '['
}

// Columns returns the fields as Learn has found them.
func (f *Fields) Columns() []connector.Column {
	columns := make([]connector.Column, len(f.names))
	for i, name := range f.names {
		columns[i] = Column(name, f.types[i])
	}
	return columns
}

// Column returns a field whose values have all been of a type, which is the zero Type if there were none.
func Column(name string, holds record.Type) connector.Column {
	// No target has this type, so every value is converted on its way there.
	column := connector.Column{Name: name, Type: record.Type{Kind: record.Text, System: "json"}, Holds: holds}
	column.Candidates = slices.DeleteFunc(slices.Clone(inferred), func(t record.Type) bool { return !t.Covers(holds) && t.Kind != record.Text })
	if holds.Kind == record.JSON {
		slices.Reverse(column.Candidates)
	}
	return column
}
