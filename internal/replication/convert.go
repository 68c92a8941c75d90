package replication

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

var errNullKey = errors.New("a key cannot be NULL")

// parcel is a page of the source, with its values in the target's types.
type parcel struct {
	connector.Page
	// failed holds, by row, the records that cannot be written.
	failed map[int]failure
	// next is the first row that no operation has taken yet.
	next int
}

type failure struct {
	step.Failure
	// keyed says that the row's key is sound, so that its old version can be spared from deletion.
	keyed bool
}

// converter turns pages into parcels.
type converter struct {
	plan  *plan
	names []string
	// work lists the fields that need converting or checking, the key's first. With none, rows stay packed.
	work []conversion
}

type conversion struct {
	at    int
	types []record.Type
	isKey bool
	// literal says that text among the bytes of a SQLite column is not to be read as hexadecimal.
	literal bool
	// validatesText is true if the source can return text that is not UTF-8.
	validatesText bool
}

func newConverter(p *plan) *converter {
	c := &converter{plan: p, names: connector.Names(p.sourceColumns())}
	for i, f := range p.fields {
		work := conversion{at: i, types: f.conversions(), isKey: slices.Contains(p.key, i)}
		work.literal = work.types != nil && work.types[0].Kind == record.Bytes && f.from.Type.MayHoldBytes()
		work.validatesText = f.from.UnvalidatedText
		switch {
		case work.types == nil && !work.validatesText && (!work.isKey || f.from.NotNull):
		case work.isKey:
			c.work = slices.Insert(c.work, 0, work)
		default:
			c.work = append(c.work, work)
		}
	}
	return c
}

func (c *converter) convert(page connector.Page) *parcel {
	c.plan.removeExcludedPaths(&page)
	p := &parcel{Page: page, failed: map[int]failure{}}
	for row, fault := range page.Faults {
		f := c.failure(p, row, page.Rows.Row(row), fault.Reason)
		if fault.Text != "" {
			f.Key, f.Columns, f.Values = "", []string{"text"}, record.Encode(nil, record.NewText(fault.Text))
		}
		p.failed[row] = failure{Failure: f}
	}
	if len(c.work) == 0 {
		return p
	}
	p.Rows = page.Rows.Unpacked()
	original := make([]record.Value, len(c.names))
	for row := range p.Rows.Len() {
		if _, faulty := page.Faults[row]; faulty {
			continue
		}
		values := p.Rows.Row(row)
		copy(original, values)
		if work, err := c.convertRow(values); err != nil {
			p.failed[row] = failure{Failure: c.failure(p, row, original, c.names[work.at]+": "+err.Error()), keyed: !work.isKey}
		}
	}
	return p
}

// convertRow converts in place, and returns the conversion that failed, if one did.
func (c *converter) convertRow(values []record.Value) (work *conversion, err error) {
	for i := range c.work {
		work = &c.work[i]
		if work.isKey && values[work.at].IsNull() {
			return work, errNullKey
		}
		if work.validatesText {
			if err := record.ValidateText(values[work.at]); err != nil {
				return work, err
			}
		}
		if work.literal {
			values[work.at] = record.TextAsBytes(values[work.at])
		}
		notation := c.plan.source.Notation
		for t := range work.types {
			if values[work.at], err = record.Convert(values[work.at], &work.types[t], notation); err != nil {
				return work, err
			}
			notation = record.Notation{}
		}
	}
	return nil, nil //nolint:nilnil // no conversion failed
}

func (c *converter) failure(p *parcel, row int, values []record.Value, reason string) step.Failure {
	f := step.Failure{Reason: reason, Columns: c.names, Values: record.Encode(nil, values...)}
	if p != nil && p.Lines != nil {
		f.Line = p.Lines[row]
	}
	if p != nil && p.Files != nil {
		f.File = p.Files[row]
	}
	var key []string
	for _, at := range c.plan.key {
		key = append(key, fmt.Sprintf("%s=%.100s", c.names[at], values[at]))
	}
	f.Key = strings.Join(key, ", ")
	return f
}

// sound returns the rows from lo up to hi that have not failed.
func (p *parcel) sound(lo, hi int) record.Batch {
	rows := p.Rows.Slice(lo, hi)
	if len(p.failed) == 0 {
		return rows
	}
	return rows.Pick(func(i int) bool {
		_, failed := p.failed[lo+i]
		return !failed
	})
}

// soundAmong returns those of the rows that have not failed, in the order given.
func (p *parcel) soundAmong(rows []int) record.Batch {
	return p.Rows.Arrange(slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		_, failed := p.failed[row]
		return failed
	}))
}

// keyed returns the rows from lo up to hi whose key is known, or only the failed ones among them.
func (p *parcel) keyed(lo, hi int, onlyFailed bool) record.Batch {
	return p.Rows.Slice(lo, hi).Pick(func(i int) bool {
		f, failed := p.failed[lo+i]
		return f.keyed || (!failed && !onlyFailed)
	})
}
