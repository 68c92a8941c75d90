package xlsx

import (
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// kinds is a set.
type kinds uint16

const (
	numbers kinds = 1<<record.Int | 1<<record.Decimal | 1<<record.Float
	dates   kinds = 1<<record.Date | 1<<record.Timestamp
)

func only(k record.Kind) kinds { return 1 << k }

// family returns the kinds that a cell may have in a column of kind k.
func family(k record.Kind) kinds {
	for _, set := range []kinds{numbers, dates} {
		if set&only(k) != 0 {
			return set
		}
	}
	return only(k)
}

// column is what the cells under one name have shown.
type column struct {
	seen kinds
	// filled says that a cell of it shows something, if only an error.
	filled bool
	nanos  bool
	// hint is the type that Sluice wrote it from, as long as every cell is as Sluice would have written it.
	hint *record.Type

	as record.Type
	// mixed says that its cells keep their own kinds, and leave its type to be found from them.
	mixed bool
}

func (c *column) add(v record.Value) {
	if isUnusable(v) {
		c.filled = true
		return
	}
	if c.hint != nil && !c.fitsHint(v) {
		c.hint = nil
	}
	if !isBlank(v) {
		c.seen, c.filled, c.nanos = c.seen|only(v.Kind()), true, c.nanos || v.Nanos()%1000 != 0
	}
}

func (c *column) fitsHint(v record.Value) bool {
	if v.Kind() == c.hint.Kind && c.hint.Size == 0 {
		return true
	}
	typed, ok := record.Reads(v, c.hint, record.Notation{})
	if v.Kind() == record.Text {
		c.nanos = c.nanos || typed.Nanos()%1000 != 0
		return ok && typed.String() == v.Raw()
	}
	return ok && family(c.hint.Kind)&only(v.Kind()) != 0 && (v.Kind() != record.Float || c.hint.Kind == record.Float)
}

// settle decides its type, once it has seen every cell. Text is only text, unless a notation says how it spells numbers or dates.
func (c *column) settle(name string, notation record.Notation) connector.Column {
	c.mixed = true
	for _, kind := range []record.Kind{record.Text, record.Int, record.Decimal, record.Bool, record.Date, record.Timestamp, record.Time, record.Instant} {
		holds := only(kind)
		if kind == record.Decimal || kind == record.Timestamp {
			holds = family(kind)
		}
		if c.seen != 0 && c.seen&^holds == 0 {
			c.as, c.mixed = record.Type{Kind: kind}, kind == record.Text && notation != record.Notation{}
			break
		}
	}
	if c.hint != nil {
		c.as, c.mixed = *c.hint, false
	}
	if c.as.Kind.IsClock() {
		if c.as.Scale = record.Microseconds; c.nanos {
			c.as.Scale = 9
		}
	}
	if c.mixed {
		return format.Untyped(name)
	}
	return connector.Column{Name: name, Type: c.as}
}

// value returns a cell as a value of the column.
func (c *column) value(v record.Value) record.Value {
	switch {
	case v.Kind() == c.as.Kind && c.as.Size == 0:
		return v
	case isBlank(v):
		return record.Value{}
	case v.Kind() == record.Float && c.as.Kind != record.Float:
		v = decimal(v)
	}
	switch {
	case !c.mixed:
		if typed, ok := record.Reads(v, &c.as, record.Notation{}); ok { // only a doubtful row's cell may not be
			return typed
		}
	case v.Kind() == record.Bool: // or among numbers it would become one
		return record.NewText(v.String())
	}
	return v
}
