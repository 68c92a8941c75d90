package jsonfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector/file/format"
)

// layout is where a file has its records.
type layout struct {
	form form
	// start is before the first record, and after any bracket that opens their list.
	start format.Place
	notes []string
}

type form uint8

const (
	// byLine is one record to a line, and inSeries one after another, however they are spread.
	byLine form = iota
	inSeries
	// inArrays is an array or several, as appended pages are. inMember is an array within the file's one object.
	inArrays
	inMember
)

// Whole is the setting records for a file whose one object is its one record.
const Whole = "."

func (l layout) open(f format.File, from format.Place) (entries, error) {
	text, err := f.Text(from.Offset)
	switch {
	case err != nil:
		return nil, err
	case l.form == byLine:
		return newLines(text, from), nil
	case l.form == inSeries:
		return newValues(text, from, l.form), nil
	case from == l.start:
		return newValues(text, from, l.form, "["), nil
	default:
		return newValues(text, from, l.form, "[", "null"), nil
	}
}

// isSpread reports whether a file that is named as JSON Lines is really an array, or has indented records.
func isSpread(f format.File) (bool, error) {
	text, err := f.Text(0)
	if err != nil {
		return false, err
	}
	start, err := bufio.NewReader(text).Peek(256)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	return bytes.HasPrefix(first, []byte("[")) || string(bytes.TrimSpace(first)) == "{", err
}

func findLayout(ctx context.Context, f format.File, records string) (layout, error) {
	series := layout{form: inSeries, start: format.Place{Line: 1}}
	text, err := f.Text(0)
	if err != nil {
		return series, err
	}
	w := wrapper{values: newValues(text, series.start, inSeries)}
	switch kind := w.decoder.PeekKind(); {
	case kind == '[':
		err := w.skipToken()
		return layout{form: inArrays, start: w.here()}, err
	case kind != '{' || records == Whole:
		return series, nil
	}
	if err := w.walk(ctx, nil); err != nil {
		return series, err
	}
	_, err = w.decoder.ReadToken()
	switch alone := errors.Is(err, io.EOF); {
	case !alone && records != "" && w.find(records) >= 0:
		return series, fmt.Errorf("line %d: more follows the object that holds %s", w.here().Line, records)
	case !alone:
		return series, nil
	default:
		return w.choose(records, series)
	}
}

// wrapper is the first object of a file, which may be a record or hold the list of them.
type wrapper struct {
	*values
	lists []list
	// others counts the members that are no such list.
	others int
}

// list is an array that could be of records.
type list struct {
	path  string
	start format.Place
}

// deepestList is how far in a list of records is looked for.
const deepestList = 8

func (w *wrapper) walk(ctx context.Context, path []string) (err error) {
	switch kind := w.decoder.PeekKind(); {
	case kind == '{' && len(path) < deepestList:
		for err = w.skipToken(); err == nil && w.decoder.PeekKind() != '}'; {
			name, readErr := w.decoder.ReadToken()
			if readErr != nil {
				return w.explain(readErr)
			}
			err = w.walk(ctx, append(path, name.String()))
		}
	case kind == '[':
		err = w.skipToken()
		if start, first := w.here(), w.decoder.PeekKind(); (first == '{' || first == ']') && len(w.lists) < format.MaxColumns {
			w.lists = append(w.lists, list{path: strings.Join(path, "."), start: start})
		} else {
			w.others++
		}
		for err == nil && w.decoder.PeekKind() != ']' {
			err = w.skipValue(ctx)
		}
	default:
		w.others++
		return w.skipValue(ctx)
	}
	if err != nil {
		return err
	}
	return w.skipToken()
}

func (w *wrapper) find(path string) int {
	return slices.IndexFunc(w.lists, func(l list) bool { return l.path == path })
}

func (w *wrapper) choose(records string, whole layout) (layout, error) {
	switch at := w.find(records); {
	case at >= 0 && records != "":
		return layout{form: inMember, start: w.lists[at].start}, nil
	case records != "":
		return whole, fmt.Errorf("records names %q, and the file has no list of objects there", records)
	case len(w.lists) == 0:
		return whole, nil
	case len(w.lists) == 1 && w.others == 0:
		return layout{form: inMember, start: w.lists[0].start, notes: []string{fmt.Sprintf("the records were taken from the list %.100q", w.lists[0].path)}}, nil
	default:
		return whole, fmt.Errorf("line %d: the file is one object with a list in it: set records: %.100q on the connection to read that list, or records: %q to read the object as one record",
			w.lists[0].start.Line, w.lists[0].path, Whole)
	}
}
