package formula

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/record"
)

var listLiteral = function{takes: takes(aValue), gives: listOf(likeAny), run: func(args []Value) (Value, error) {
	return ListOf(slices.Clone(args)), nil
}}

func span(args []Value) (Value, error) {
	from, to := args[0].scalar.Int(), args[1].scalar.Int()
	if to < from {
		return ListOf(nil), nil
	}
	if uint64(to-from) >= maxTurns {
		return Value{}, errTurns
	}
	items := make([]Value, to-from+1)
	for i := range items {
		items[i] = Of(record.NewInt(from + int64(i)))
	}
	return ListOf(items), nil
}

func size(args []Value) (Value, error)  { return integer(length(args[0])), nil }
func first(args []Value) (Value, error) { return item(args[0], 0), nil }
func last(args []Value) (Value, error)  { return item(args[0], -1), nil }

func take(args []Value) (Value, error) {
	count := intOr(args, 1, 0)
	if count < 0 {
		return Value{}, errNegative
	}
	return cut(args[0], 0, min(count, length(args[0]))), nil
}

func reverse(args []Value) (Value, error) {
	items := slices.Clone(args[0].loadItems())
	slices.Reverse(items)
	return ListOf(items), nil
}

func uniq(args []Value) (Value, error) {
	var distinct builder
	for v := range args[0].iterateItems() {
		key := identity(v)
		if _, seen := distinct.places[key]; !seen {
			distinct.set(key, v)
		}
	}
	return ListOf(distinct.items), nil
}

func flatten(args []Value) (Value, error) { return ListOf(appendFlat(nil, args[0])), nil }

func appendFlat(flat []Value, v Value) []Value {
	list, err := v.open()
	if err != nil || list.form() != listForm {
		return append(flat, v)
	}
	for item := range list.iterateItems() {
		flat = appendFlat(flat, item)
	}
	return flat
}

func concatType(args []term) Type {
	var seen class
	for _, arg := range args {
		if !arg.typ.isOpen() {
			seen |= arg.typ.class()
		}
	}
	switch seen {
	case 0:
		return dynamic
	case lists:
		return List(candidateType(args))
	default:
		return Scalar(record.Text)
	}
}

// concat joins lists into a list, and anything else into text.
func concat(args []Value) (Value, error) {
	var seen class
	total := 0
	for _, arg := range args {
		if !arg.IsNil() {
			seen, total = seen|arg.class(), total+arg.size()
		}
	}
	switch {
	case seen&lists == 0:
		return joined(args, "")
	case seen != lists:
		return Value{}, errors.New("a list can be joined only to lists; use join(x) for text")
	case total > maxSize:
		return Value{}, errSize
	default:
		return ListOf(candidates(args)), nil
	}
}

// candidates returns the arguments that are not nil, with each list replaced by its items.
func candidates(args []Value) (items []Value) {
	for _, arg := range args {
		if arg.form() == listForm {
			items = append(items, arg.loadItems()...)
		} else if !arg.IsNil() {
			items = append(items, arg)
		}
	}
	return items
}

func candidateType(args []term) (t Type) {
	for i := range args {
		if args[i].typ.kind != record.Null {
			t = either(t, likeItem(args[i:]))
		}
	}
	return t
}

// extreme returns min for a sign of -1, and max for 1.
func extreme(sign int) *function {
	check := func(args []term) (err error) {
		for i := 1; i < len(args) && err == nil; i++ {
			err = checkFamilies(likeItem(args[i-1:]).class(), likeItem(args[i:]).class())
		}
		return err
	}
	return &function{takes: takes(aCandidate), variadic: true, check: check, gives: candidateType, run: func(args []Value) (best Value, err error) {
		for _, v := range candidates(args) {
			order := sign
			if !best.IsNil() && !v.IsNil() {
				if order, err = compare(v, best); err != nil {
					return Value{}, err
				}
			}
			if !v.IsNil() && order*sign > 0 {
				best = v
			}
		}
		return best, nil
	}}
}

// addNumber returns sum + v, or an error if v is not a number.
func addNumber(sum, v Value) (Value, error) {
	if !numbers.has(v.class()) {
		return Value{}, mismatch(v.quoted(), v.class(), numbers)
	}
	return addition.apply(sum, v)
}

// total adds the items that are not nil, and counts them.
func total(items []Value) (sum Value, count int, err error) {
	sum = integer(0)
	for _, v := range items {
		if v.IsNil() {
			continue
		}
		if sum, err = addNumber(sum, v); err != nil {
			return Value{}, 0, err
		}
		count++
	}
	return sum, count, nil
}

func mean(args []Value) (Value, error) {
	sum, count, err := total(args[0].loadItems())
	if count == 0 {
		return Value{}, err
	}
	return division.apply(sum, integer(count))
}

var directions = choices[int]{"order", map[string]int{"asc": 1, "desc": -1}}

func sortList(args []Value) (Value, error) {
	items := args[0].loadItems()
	return sorted(items, items, textOr(args, 1, "asc"))
}

// sorted orders items by their keys. It is stable, and puts nil last.
func sorted(items, keys []Value, direction string) (Value, error) {
	sign, failure := directions.get(direction)
	places := make([]int, len(items))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int {
		a, b := keys[i], keys[j]
		if a.IsNil() || b.IsNil() {
			a, b = boolean(a.IsNil()), boolean(b.IsNil())
			return cmp.Compare(a.scalar.Int(), b.scalar.Int())
		}
		order, err := compare(a, b)
		failure = cmp.Or(failure, err)
		return sign * order
	})
	result := make([]Value, len(items))
	for i, at := range places {
		result[i] = items[at]
	}
	return ListOf(result), failure
}
