package formula

import (
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluice/sluice/internal/record"
)

// identity returns a key that equal values share: 1 and 1.0, or objects with their fields in different orders.
func identity(v Value) string { return string(Encode(nil, canonical(v))) }

func canonical(v Value) Value {
	if opened, err := v.open(); err == nil {
		v = opened
	}
	var d apd.Decimal
	switch class := v.class(); {
	case v.IsNil():
		return Value{}
	case texts.has(class):
		return text(v.raw())
	case numbers.has(class) && setDecimal(&d, v.scalar) == nil:
		d.Reduce(&d)
		return Of(record.NewDecimal(decimalText(&d)))
	case class == lists:
		items := make([]Value, v.width())
		for i := range items {
			items[i] = canonical(v.at(i))
		}
		return ListOf(items)
	case class == objects:
		var sorted builder
		for _, name := range slices.Sorted(slices.Values(v.nest.names)) {
			if member := v.at(v.nest.place(name)); !member.Absent() {
				sorted.set(name, canonical(member))
			}
		}
		return sorted.object()
	default:
		return v
	}
}
