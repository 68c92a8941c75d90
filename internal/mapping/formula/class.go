package formula

import (
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// class is a set of the kinds of value, with lists and objects as kinds of their own.
// The same sets check types before a run and values during it.
type class uint32

const (
	booleans   class = 1 << record.Bool
	numbers    class = 1<<record.Int | 1<<record.Float | 1<<record.Decimal
	texts      class = 1<<record.Text | 1<<record.UUID
	binaries   class = 1 << record.Bytes
	days       class = 1 << record.Date
	times      class = 1 << record.Time
	timestamps class = 1 << record.Timestamp
	instants   class = 1 << record.Instant
	documents  class = 1 << record.JSON
	lists      class = 1 << 30
	objects    class = 1 << 31

	dated    = days | timestamps | instants
	temporal = dated | times
	ordered  = numbers | texts | binaries | temporal | booleans
	anything = ^class(0)
)

func (c class) has(other class) bool { return c&other == other }

func (c class) String() string {
	var names []string
	for _, family := range []struct {
		class
		name string
	}{
		{numbers, "a number"}, {texts, "text"}, {binaries, "bytes"}, {booleans, "a boolean"}, {days, "a date"}, {times, "a time"},
		{timestamps, "a timestamp"}, {instants, "a timestamptz"}, {lists, "a list"}, {objects, "an object"}, {documents, "JSON"},
	} {
		if c&family.class != 0 {
			names = append(names, family.name)
		}
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// advice says how to turn a value of the class into one that is wanted.
func (c class) advice(want class) string {
	switch {
	case c == instants && want&(days|timestamps) != 0:
		return `; use toZone(x, "UTC") or another zone`
	case (days | timestamps).has(c) && want&instants != 0:
		return `; use fromZone(x, "UTC") or another zone`
	case texts.has(c) && want&temporal != 0:
		return "; use date(x), timestamp(x) or timestamptz(x)"
	case texts.has(c) && want&numbers != 0:
		return "; use decimal(x) or int(x)"
	case texts.has(c) && want&(lists|objects) != 0:
		return "; use fromJSON(x)"
	case temporal.has(c) && want&numbers != 0:
		return "; use dateAdd or dateDiff"
	case want&texts != 0:
		return "; use text(x)"
	case want == booleans:
		return "; use bool(x) or a comparison"
	default:
		return ""
	}
}

// family returns everything that can be compared with a value of the class.
func (c class) family() class {
	for _, family := range [...]class{numbers, texts, days | timestamps} {
		if family.has(c) {
			return family
		}
	}
	return c
}

// class returns what a value of the type may be.
func (t Type) class() class {
	switch {
	case t.object != nil:
		return objects
	case t.element != nil:
		return lists
	case t.isOpen():
		return anything
	default:
		return 1 << t.kind
	}
}

func (v Value) class() class {
	switch v.form() {
	case objectForm:
		return objects
	case listForm:
		return lists
	default:
		return 1 << v.scalar.Kind()
	}
}
