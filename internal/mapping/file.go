package mapping

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// file is what has been learnt of one version of a file, which each activity would otherwise read again.
type file struct {
	version string
	columns []connector.Column

	mu sync.Mutex
	// rows are loaded for the first lookup, and indexes holds their numbers by the columns matched and their values.
	rows    [][]record.Value
	indexes map[string]map[string][]int
}

// files keeps one version of each, by address.
var files sync.Map

func surveyFile(ctx context.Context, session systems.Source, entity *connector.Entity) (*file, error) {
	address, version := session.Address()+"\x00"+entity.Name, fmt.Sprint(entity.Fingerprint, entity.Notation, connector.Names(entity.Columns))
	if known, ok := files.Load(address); ok && known.(*file).version == version {
		return known.(*file), nil
	}
	// A Parquet column has its type, and no candidates.
	untyped := slices.DeleteFunc(slices.Clone(entity.Columns), func(c connector.Column) bool { return c.Candidates == nil })
	types, err := step.Survey(ctx, session, connector.Query{Entity: entity, Columns: untyped})
	if err != nil {
		return nil, err
	}
	f := &file{version: version, columns: slices.Clone(entity.Columns)}
	for i, t := range types {
		f.columns[connector.Index(f.columns, untyped[i].Name)].Type = cmp.Or(t, record.Type{Kind: record.Any})
	}
	files.Store(address, f)
	return f, nil
}

// lookUpInFile is connector.Finder for a file, which it holds in memory.
func (t *table) lookUpInFile(ctx context.Context, l connector.Lookup) (found connector.Found, err error) {
	f, err := surveyFile(ctx, t.link, t.entity)
	if err != nil {
		return found, err
	}
	match := connector.Indexes(t.columns, connector.Names(l.Match))
	index, err := f.index(ctx, t, match)
	if err != nil {
		return found, err
	}
	var cells []record.Value
	wanted := connector.Indexes(t.columns, connector.Names(l.Columns))
	for i := range l.Values.Len() {
		numbers := index[string(exactKey(l.Values.Row(i)))]
		if l.OrderBy != nil {
			numbers = slices.SortedStableFunc(slices.Values(numbers), func(a, b int) int { return t.compare(l.OrderBy, f.rows[a], f.rows[b]) })
		}
		for _, number := range numbers[:min(len(numbers), cmp.Or(l.Most, len(numbers)))] {
			found.For = append(found.For, i)
			for _, at := range wanted {
				cells = append(cells, f.rows[number][at])
			}
		}
	}
	found.Rows = record.NewCountedBatch(len(wanted), len(found.For), cells)
	return found, nil
}

// exactKey is equal for equal values. A number's trailing zeros are no part of it.
func exactKey(values []record.Value) (key []byte) {
	for _, v := range values {
		if v.Kind() == record.Decimal {
			if number, ok := new(big.Rat).SetString(v.Raw()); ok {
				v = record.NewText(number.String())
			}
		}
		key = record.Encode(key, v)
	}
	return key
}

func (f *file) index(ctx context.Context, t *table, match []int) (map[string][]int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.indexes == nil {
		if err := f.load(ctx, t); err != nil {
			return nil, err
		}
	}
	name := fmt.Sprint(match)
	if f.indexes[name] == nil {
		index, values := map[string][]int{}, make([]record.Value, len(match))
		for number, row := range f.rows {
			for i, at := range match {
				values[i] = row[at]
			}
			key := string(exactKey(values))
			index[key] = append(index[key], number)
		}
		f.indexes[name] = index
	}
	return f.indexes[name], nil
}

// load refuses a file with a row that cannot be read, since that might be the one that a lookup is after.
func (f *file) load(ctx context.Context, t *table) (fault error) {
	f.rows = nil
	err := step.EachPage(ctx, t.link, connector.Query{Entity: t.entity, Columns: t.entity.Columns}, func(page connector.Page) {
		for i := range page.Rows.Len() {
			if cause, faulty := page.Faults[i]; faulty && fault == nil {
				fault = fmt.Errorf("%s: line %d: %s", t.name, page.Lines[i], cause.Reason)
			}
			row := page.Rows.Row(i)
			for at, v := range row {
				row[at] = t.typed(at, v)
			}
			f.rows = append(f.rows, row)
		}
	})
	if err = cmp.Or(err, fault); err == nil {
		f.indexes = map[string]map[string][]int{}
	}
	return err
}

// compare orders a file's rows as connector.Order says.
func (t *table) compare(order []connector.Order, a, b []record.Value) int {
	for _, by := range order {
		at := connector.Index(t.columns, by.Column)
		x, y := a[at], b[at]
		result := cmp.Or(cmp.Compare(x.Int(), y.Int()), cmp.Compare(x.Nanos(), y.Nanos()), cmp.Compare(x.Raw(), y.Raw()))
		switch {
		case x.IsNull() != y.IsNull():
			return cmp.Compare(y.Kind(), x.Kind())
		case x.Kind() == record.Decimal:
			p, _ := new(big.Rat).SetString(x.Raw()) // a survey admits only plain decimals
			q, _ := new(big.Rat).SetString(y.Raw())
			result = p.Cmp(q)
		}
		if by.Descending {
			result = -result
		}
		if result != 0 {
			return result
		}
	}
	return 0
}
