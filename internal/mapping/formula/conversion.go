package formula

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluice/sluice/internal/record"
)

// convert changes a value's kind, if that loses nothing.
func convert(v Value, kind record.Kind) (Value, error) {
	to := record.Type{Kind: kind}
	if kind.IsClock() {
		to.Scale = 9
	}
	converted, err := record.Convert(v.Record(), &to, record.Notation{})
	if err != nil {
		return Value{}, fmt.Errorf("%s is not a valid %s", v.quoted(), kind)
	}
	return Of(converted), nil
}

func converter(kind record.Kind) func([]Value) (Value, error) {
	return func(args []Value) (Value, error) { return convert(args[0], kind) }
}

// toText gives a JSON string without its quotes, and any other document as it is written.
func toText(args []Value) (Value, error) {
	if v, err := args[0].open(); err == nil && (v.IsNil() || texts.has(v.class())) {
		return convert(v, record.Text)
	}
	return convert(args[0], record.Text)
}

func toInt(args []Value) (Value, error) {
	if n, err := convert(args[0], record.Int); err == nil {
		return n, nil
	}
	v, err := convert(args[0], record.Decimal)
	if err != nil {
		return Value{}, err
	}
	var d apd.Decimal
	if err := setRounded(&d, v, 0, apd.RoundDown); err != nil {
		return Value{}, err
	}
	return convert(text(decimalText(&d)), record.Int)
}

// toFloat takes the nearest float, which a conversion never does unasked.
func toFloat(args []Value) (Value, error) {
	v, err := convert(args[0], record.Decimal)
	if err != nil {
		return Value{}, err
	}
	f, err := strconv.ParseFloat(v.raw(), 64)
	if err != nil {
		return Value{}, errors.New("it is too large for a float")
	}
	return Of(record.NewFloat(f)), nil
}

func checkPoint(point string) error {
	if point != "." && point != "," {
		return fmt.Errorf(`the decimal mark is "." or ",", not %q`, shorten(point))
	}
	return nil
}

func parseNumber(args []Value) (Value, error) {
	point := textOr(args, 1, ".")
	if err := checkPoint(point); err != nil {
		return Value{}, err
	}
	v, err := readNumber(args[0].raw(), record.Notation{Point: point[0]})
	if err != nil {
		return Value{}, err
	}
	return convert(v, record.Decimal)
}

func typeName(args []Value) (Value, error) {
	v, err := args[0].open()
	switch v.form() {
	case listForm:
		return text("list"), err
	case objectForm:
		return text("object"), err
	default:
		return text(Scalar(v.scalar.Kind()).String()), err
	}
}

func toJSON(args []Value) (Value, error) { return text(string(appendJSON(nil, args[0]))), nil }

func fromJSON(args []Value) (Value, error) {
	document, err := validJSON(args[0].raw())
	if err != nil {
		return Value{}, err
	}
	return jsonValue(document), nil
}

func nullIf(args []Value) (Value, error) {
	if same, err := equal(args[0], args[1]); err != nil || (same && !args[0].IsNil()) {
		return Value{}, err
	}
	return args[0], nil
}
