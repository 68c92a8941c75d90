// Package jsonfile reads and writes tables as JSON and as JSON Lines.
package jsonfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/file/format"
)

// table is what is known of one file.
type table struct {
	layout
	names    []string
	encoding string
}

// entry is one record of a file.
type entry struct {
	// text is valid, trimmed JSON unless there is a fault.
	text  string
	fault error
	line  int
	end   format.Place
}

// entries yields a file's records, and then io.EOF.
type entries interface{ next() (entry, error) }

// Inspect reads a JSON file for its fields and their types.
func Inspect(ctx context.Context, f format.File, settings format.Settings) (*format.Table, error) {
	l, err := findLayout(ctx, f, settings.Records)
	if err != nil {
		return nil, err
	}
	return l.inspect(ctx, f, settings)
}

// InspectLines is Inspect for JSON Lines, where a line that is not valid fails alone.
func InspectLines(ctx context.Context, f format.File, settings format.Settings) (*format.Table, error) {
	switch spread, err := isSpread(f); {
	case err != nil:
		return nil, err
	case spread:
		return Inspect(ctx, f, settings)
	default:
		return layout{form: byLine, start: format.Place{Line: 1}}.inspect(ctx, f, settings)
	}
}

func (l layout) inspect(ctx context.Context, f format.File, settings format.Settings) (*format.Table, error) {
	records, err := l.open(f, l.start)
	if err != nil {
		return nil, err
	}
	var fields document.Fields
	var first entry
	found := &format.Table{Notes: l.notes, JSON: true}
	for ; ctx.Err() == nil; found.Rows++ {
		e, err := records.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if found.Rows == 0 {
			first = e
		}
		if err == nil && e.fault == nil {
			if err = fields.Learn(e.text, settings.Notation); err != nil {
				err = fmt.Errorf("line %d: %w", e.line, err)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case fields.Len() == 0 && first.fault != nil:
		return nil, fmt.Errorf("line %d: %w", first.line, first.fault)
	case fields.Len() == 0 && found.Rows > 0:
		return nil, fmt.Errorf("line %d: a record must be a JSON object with some field, and this is %.40s", first.line, first.text)
	}
	found.Columns, found.Scan = fields.Columns(), (&table{layout: l, names: fields.Names(), encoding: settings.Encoding}).scan
	return found, nil
}

// checkText refuses the whole file, since its other lines may be misread without showing it.
func checkText(text []byte, line int) error {
	if !utf8.Valid(text) {
		return fmt.Errorf("line %d is not UTF-8 text: set encoding on the connection, such as windows-1252", line)
	}
	return nil
}

func errTooLong(line int) error {
	return fmt.Errorf("line %d: the record is larger than the limit of %d MB", line, format.MaxRowSize>>20)
}
