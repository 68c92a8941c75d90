package compare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Kind is the way in which a row differs.
type Kind string

// The kinds, as they are of the target.
const (
	Missing   Kind = "missing"
	Extra     Kind = "extra"
	Different Kind = "different"
)

// Row is one difference.
type Row struct {
	Kind Kind `json:"kind"`
	// Key is the whole row where there is no key.
	Key []Field `json:"key"`
	// Times is how many rows of that Key differ so.
	Times int64 `json:"times"`
	// Columns are those that differ in a Different row.
	Columns []Change `json:"columns,omitempty"`
	// Line is the row's line in a file, and Reason says why that cannot be read, if it cannot.
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Field is a value with its column's name.
type Field struct {
	Column string       `json:"column"`
	Value  record.Value `json:"value"`
}

// Change is a column's value on each side.
type Change struct {
	Column string       `json:"column"`
	Source record.Value `json:"source"`
	Target record.Value `json:"target"`
}

// sample is a row in a bounded size: its values as they are shown, and digests of them as they are compared.
type sample struct {
	shown   []record.Value
	digests []uint64
	line    int
	reason  string
}

var errFoundAll = errors.New("every wanted row has been found")

// list reads each side again, as far as the last of its rows among the findings.
func (t *Tables) list(ctx context.Context, findings []finding, source, target *digester) ([]Row, error) {
	inSource, inTarget := map[identity]*sample{}, map[identity]*sample{}
	for _, f := range findings {
		if f.kind != Extra {
			inSource[f.source.identity] = nil
		}
		if f.kind != Missing {
			inTarget[f.target.identity] = nil
		}
	}
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return source.collect(ctx, inSource) })
	both.Go(func() error { return target.collect(ctx, inTarget) })
	if err := both.Wait(); err != nil {
		return nil, err
	}
	rows := []Row{}
	for _, f := range findings {
		first, second := inSource[f.source.identity], inTarget[f.target.identity]
		if f.kind == Extra {
			first = second
		}
		if first != nil && (second != nil || f.kind == Missing) {
			rows = append(rows, t.row(f, first, second))
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return slices.CompareFunc(a.Key, b.Key, compareFields) })
	return rows, nil
}

func compareFields(a, b Field) int {
	x, y := a.Value, b.Value
	return cmp.Or(cmp.Compare(x.Kind(), y.Kind()), cmp.Compare(x.Int(), y.Int()), cmp.Compare(x.Raw(), y.Raw()))
}

func (t *Tables) row(f finding, first, second *sample) Row {
	row := Row{Kind: f.kind, Key: []Field{}, Times: f.times, Line: first.line, Reason: first.reason}
	for at, v := range first.shown {
		if len(t.Key) == 0 || slices.Contains(t.Key, at) {
			row.Key = append(row.Key, Field{t.Columns[at].name, v})
		}
		if f.kind == Different && first.digests[at] != second.digests[at] {
			row.Columns = append(row.Columns, Change{t.Columns[at].name, v, second.shown[at]})
		}
	}
	return row
}

// collect fills in the wanted rows.
func (d *digester) collect(ctx context.Context, wanted map[identity]*sample) error {
	left := len(wanted)
	if left == 0 {
		return nil
	}
	err := d.each(ctx, func(e entry, page *connector.Page, row int) error {
		if found, ok := wanted[e.identity]; !ok || found != nil {
			return nil
		}
		wanted[e.identity] = d.sample(page, row)
		if left--; left == 0 {
			return errFoundAll
		}
		return nil
	})
	if errors.Is(err, errFoundAll) {
		return nil
	}
	return err
}

func (d *digester) sample(page *connector.Page, row int) *sample {
	s := &sample{}
	if page.Lines != nil {
		s.line = page.Lines[row]
	}
	if fault, faulty := page.Faults[row]; faulty {
		if s.reason = fault.Reason; page.Lines != nil {
			return s
		}
	}
	cells := page.Rows.Row(row)
	for at := range d.columns {
		s.shown = append(s.shown, shown(d.stored(cells, at)))
		s.digests = append(s.digests, maphash.Bytes(d.seeds[0], record.Encode(nil, d.value(cells, at))))
	}
	return s
}

// shown returns a value that holds on to no page. A long one becomes its start, its size and a digest of all of it.
func shown(v record.Value) record.Value {
	const longest = 500
	if len(v.Raw()) <= longest {
		copied, _ := record.Decode(record.Encode(nil, v))
		return copied[0]
	}
	start := strings.ToValidUTF8(v.Raw()[:longest/2], "")
	if v.Kind() == record.Bytes {
		start = record.NewBytes([]byte(v.Raw()[:longest/4])).String()
	}
	sum := sha256.Sum256([]byte(v.Raw()))
	return record.NewText(fmt.Sprintf("%s… (%d bytes, SHA-256 %x…)", start, len(v.Raw()), sum[:4]))
}
