package formula

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

func equality(want bool) *function {
	return &function{takes: takes(aValue, aValue), check: checkComparable, gives: aBoolResult, run: func(args []Value) (Value, error) {
		same, err := equal(args[0], args[1])
		return boolean(same == want), err
	}}
}

func ordering(holds func(order int) bool) *function {
	return &function{
		takes: takes(orNil(anOrdered), orNil(anOrdered)), check: checkComparable, gives: aBoolResult,
		run: falseForNil(func(args []Value) (Value, error) {
			order, err := compare(args[0], args[1])
			return boolean(holds(order)), err
		}),
	}
}

// checkComparable also reads a text literal as the date, time or UUID that it is compared with.
func checkComparable(args []term) error {
	for i := range 2 {
		other := args[1-i].typ
		if _, ok := args[i].literalText(); ok && (temporal | 1<<record.UUID).has(other.class()) {
			v, err := readLike(args[i].value, other.kind)
			if err != nil {
				return err
			}
			args[i] = literal(args[i].node, v)
		}
	}
	return checkFamilies(args[0].typ.class(), args[1].typ.class())
}

func checkFamilies(a, b class) error {
	if a.family()&b != 0 {
		return nil
	}
	advice := a.advice(b)
	if texts.has(b) || a == booleans {
		advice = b.advice(a)
	}
	return fmt.Errorf("cannot compare %s with %s%s", a, b, advice)
}

// readLike reads text so that it can be compared with a value of the kind.
func readLike(v Value, kind record.Kind) (Value, error) {
	if kind == record.UUID {
		return convert(v, kind)
	}
	return readTemporal(v, kind)
}

// compare orders two scalars that are not nil. Text is ordered by code point.
func compare(a, b Value) (order int, err error) {
	switch x, y := a.class(), b.class(); {
	case numbers.has(x | y):
		return compareNumbers(a.scalar, b.scalar)
	case texts.has(x|y) && x != y: // one is a UUID, which has no case
		return strings.Compare(strings.ToLower(a.raw()), strings.ToLower(b.raw())), nil
	case x == y && (texts | binaries).has(x):
		return strings.Compare(a.raw(), b.raw()), nil
	case x == y && (temporal | booleans).has(x):
		return cmp.Or(cmp.Compare(a.scalar.Int(), b.scalar.Int()), cmp.Compare(a.scalar.Nanos(), b.scalar.Nanos())), nil
	case x == days && y == timestamps:
		a, err = convert(a, record.Timestamp)
	case texts.has(x) && temporal.has(y): // JSON has only text for dates
		a, err = readLike(a, b.scalar.Kind())
	case (x == timestamps && y == days) || (temporal.has(x) && texts.has(y)):
		order, err = compare(b, a)
		return -order, err
	default:
		return 0, cmp.Or(checkFamilies(x, y), fmt.Errorf("%s has no order", x))
	}
	if err != nil {
		return 0, err
	}
	return compare(a, b)
}

// equal fails for values that cannot be compared, since 1 == "1" is more likely a mistake than false.
func equal(a, b Value) (same bool, err error) {
	if a, err = a.open(); err == nil {
		b, err = b.open()
	}
	switch {
	case err != nil:
		return false, err
	case a.IsNil() || b.IsNil():
		return a.IsNil() == b.IsNil(), nil
	case a.form() == scalarForm || a.form() != b.form():
		order, err := compare(a, b)
		return err == nil && order == 0, err
	default:
		return identity(a) == identity(b), nil
	}
}

func checkIn(args []term) error {
	list := &args[1]
	if !list.constant || list.value.form() != listForm {
		if list.typ.element == nil {
			return nil
		}
		return checkFamilies(args[0].typ.class(), list.typ.element.class())
	}
	if args[0].constant {
		return nil // it is evaluated at once
	}
	items := make([]Value, list.value.width())
	for i, v := range list.value.loadItems() {
		pair := []term{args[0], constant(list.node, typeOf(v), v)}
		if err := checkComparable(pair); err != nil {
			return err
		}
		items[i] = pair[1].value
	}
	*list = constant(list.node, list.typ, ListOf(items))
	return nil
}

func typeOf(v Value) Type { return Scalar(v.Record().Kind()) }

// in fails only if no item at all can be compared with the value.
func in(args []Value) (Value, error) {
	wanted, within := args[0], args[1]
	if within.IsNil() {
		return boolean(false), nil
	}
	if within.form() == objectForm {
		member, err := within.Member(wanted.String())
		return boolean(!wanted.IsNil() && !member.Absent()), err
	}
	var failure error
	compared := false
	for item := range within.iterateItems() {
		same, err := equal(wanted, item)
		if same {
			return boolean(true), nil
		}
		failure, compared = cmp.Or(failure, err), compared || (err == nil && !item.IsNil())
	}
	if compared {
		failure = nil
	}
	return boolean(false), failure
}
