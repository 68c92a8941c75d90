package document

import (
	"github.com/sluice/sluice/internal/record"
)

// moments are the types that a string may turn out to be. A string of digits stays text, since JSON has numbers of its own.
var moments = []record.Type{
	{Kind: record.Date}, {Kind: record.Timestamp, Scale: record.Microseconds}, {Kind: record.Instant, Scale: record.Microseconds},
}

// inferred is every type that a field may get, narrowest first.
var inferred = []record.Type{
	{Kind: record.Int}, {Kind: record.Decimal}, {Kind: record.Bool}, moments[0], moments[1], moments[2], {Kind: record.Text}, {Kind: record.JSON},
}

// admit widens a field's type, if need be, to hold one more value.
func admit(t *record.Type, v record.Value, notation record.Notation) {
	if v.Kind() != record.Text {
		if v.Kind() != t.Kind {
			*t = Union(*t, record.Type{Kind: v.Kind()})
		}
		return
	}
	if (t.Kind == record.Date || t.Kind.IsClock()) && record.Spells(v, t, notation) {
		return
	}
	for i := range moments {
		if record.Spells(v, &moments[i], notation) {
			*t = Union(*t, moments[i])
			return
		}
	}
	*t = Union(*t, record.Type{Kind: record.Text})
}

// Union returns the type of a field that has values of both types. The zero Type has none.
func Union(a, b record.Type) record.Type {
	switch {
	case a.Kind == record.Null:
		return b
	case b.Kind == record.Null:
		return a
	case a.Kind == record.JSON || b.Kind == record.JSON:
		return record.Type{Kind: record.JSON}
	case a.Covers(b):
		return a
	case b.Covers(a):
		return b
	default:
		return record.Type{Kind: record.Text}
	}
}
