package replication

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// aligned reports whether the source and the target are sure to sort the key as compareKeys does, each by an index.
// Text is not: its order belongs to a collation, and to the version of the library behind that.
func (p *plan) aligned() bool {
	key := p.targetKey()
	indexed := slices.ContainsFunc(p.target.Unique, func(index []string) bool { return slices.Equal(index, connector.Names(key)) })
	return p.strict() && indexed && p.target.Identifies(key) && !slices.ContainsFunc(p.key, func(at int) bool {
		f := p.fields[at]
		from, to := f.from.Type, f.to.Type
		plain := from.Kind == record.Int || (from.Kind == record.UUID && from.System == "postgres" && from == to) // MariaDB reorders a UUID's parts
		return !plain || to.Kind != from.Kind || !to.Covers(from) || f.declared != nil || f.from.Candidates != nil || f.to.Candidates != nil
	})
}

func compareKeys(ours record.Batch, row int, theirs record.Batch, other int, key []int) int {
	for _, at := range key {
		if a, b := ours.Cell(row, at), theirs.Cell(other, at); a != b {
			return cmp.Or(cmp.Compare(a.Int(), b.Int()), strings.Compare(a.Raw(), b.Raw()))
		}
	}
	return 0
}

// walk reads the target's rows in a portion's range of keys, and merges them with the sheet's. It returns choose's held.
// With sweeps it notes the keys that are gone, and ends the portion early if there are too many to hold.
func (l *lane) walk(ctx context.Context, from *sheet, p *portion, sweeps bool) ([]bool, error) {
	const fewestGone = 1000
	q := connector.Query{
		Entity: l.plan.target, Columns: l.plan.targetColumns(), Key: connector.Names(l.plan.targetKey()),
		After: l.at.After, Until: l.at.Until, Most: (p.hi-p.lo)*9/8 + fewestGone,
	}
	if !from.Last || p.hi < from.Rows.Len() {
		q.Until = from.After(p.hi - 1)
	}
	if l.thin {
		q.Columns = l.plan.targetKey()
	}
	columns := q.Columns
	mark, marks := l.plan.mark()
	if marks {
		q.Columns = append(slices.Clip(columns), mark)
	}
	theirs, err := step.ReadPage(ctx, l.target, q, 2*step.OperationBytes)
	if err != nil {
		return nil, err
	}

	held, row := make([]bool, p.hi-p.lo), p.lo
	same := sameness(from.Rows.Slice(p.lo, p.hi), theirs.Rows, columns)
	var gone []int
	for other := 0; other < theirs.Rows.Len(); {
		order, identical := 1, row < p.hi && same(row-p.lo, other)
		if identical {
			order = 0
		} else if row < p.hi {
			order = compareKeys(from.Rows, row, theirs.Rows, other, from.key)
		}
		switch live := !marks || theirs.Rows.Cell(other, len(columns)).IsNull(); {
		case order < 0:
			row++
		case order == 0:
			held[row-p.lo] = live && (l.thin || identical)
			row, other = row+1, other+1
		case sweeps && (live || l.plan.deletes != definition.Soft):
			gone, p.before, other = append(gone, other), append(p.before, row), other+1
		default:
			other++
		}
	}
	if p.gone = pick(theirs.Rows, gone).Project(from.key); sweeps && !theirs.Last {
		p.hi, p.until = row, theirs.After(theirs.Rows.Len()-1)
	}
	return held, nil
}

// sameness returns a test that two rows are surely the same in the columns, which are the first of theirs.
func sameness(ours, theirs record.Batch, columns []connector.Column) func(row, other int) bool {
	sent, isSent := ours.Packed().(record.Wire)
	stored, isStored := theirs.Packed().(record.Wire)
	if isSent && isStored { // whole rows stay packed only where no type differs
		return func(row, other int) bool {
			return bytes.HasPrefix(stored.Bytes(theirs.Origin(other)), sent.Bytes(ours.Origin(row)))
		}
	}
	if theirs = theirs.Unpacked(); ours.Packed() != nil {
		ours = ours.Project(sequence(0, len(columns)))
	}
	return func(row, other int) bool {
		for i, v := range ours.Row(row) {
			if has := theirs.Cell(other, i); has != v && (has.Kind() == v.Kind() || !spells(has, v, &columns[i].Type)) {
				return false
			}
		}
		return true
	}
}

// spells reports whether a stored value is how a system that lacks a type writes a value of it.
func spells(stored, v record.Value, t *record.Type) bool {
	if v.Kind() == record.Bool {
		return stored == record.NewInt(v.Int())
	}
	if v.Kind() == record.Decimal && (stored.Kind() == record.Int || stored.Kind() == record.Float) {
		decimal, ok := record.Reads(stored, t, record.Notation{})
		return ok && decimal == v
	}
	return stored.Kind() == record.Text && t.Kind == v.Kind() && v.Kind() != record.Bytes && stored.Raw() == v.String()
}
