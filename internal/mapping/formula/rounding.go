package formula

import (
	"errors"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluice/sluice/internal/record"
)

// rounding returns a function that rounds to a whole number, or to the given places.
func rounding(mode apd.Rounder) *function {
	return &function{takes: takes(aNumber, aWhole), optional: 1, gives: roundedType, run: func(args []Value) (Value, error) {
		places := intOr(args, 1, 0)
		whole := args[0].scalar.Kind() == record.Int
		if whole && places >= 0 {
			return args[0], nil
		}
		var d apd.Decimal
		if err := setRounded(&d, args[0], places, mode); err != nil {
			return Value{}, err
		}
		return number(&d, whole || len(args) == 1)
	}}
}

func roundedType(args []term) Type {
	if len(args) == 1 {
		return Scalar(record.Int)
	}
	return numberType(args[:1])
}

// setRounded gives d exactly the places. apd's Quantize ignores the mode for numbers far below the last place.
func setRounded(d *apd.Decimal, v Value, places int, mode apd.Rounder) error {
	if places < -maxDigits || places > maxDigits {
		return errDigits
	}
	if err := setFinite(d, v); err != nil {
		return err
	}
	var unit, rest apd.BigInt
	shift := int(d.Exponent) + places
	setPowerOfTen(&unit, max(shift, -shift))
	d.Exponent = int32(-places)
	if shift >= 0 {
		d.Coeff.Mul(&d.Coeff, &unit)
		return nil
	}
	d.Coeff.QuoRem(&d.Coeff, &unit, &rest)
	if rest.Sign() != 0 && mode.ShouldAddOne(&d.Coeff, d.Negative, rest.Add(&rest, &rest).Cmp(&unit)) {
		d.Coeff.Add(&d.Coeff, unit.SetInt64(1))
	}
	return nil
}

func setPowerOfTen(z *apd.BigInt, n int) {
	if n > 18 {
		z.Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
		return
	}
	power := int64(1)
	for range n {
		power *= 10
	}
	z.SetInt64(power)
}

func formatNumber(args []Value) (Value, error) {
	var d apd.Decimal
	if err := setRounded(&d, args[0], intOr(args, 1, 0), apd.RoundHalfUp); err != nil {
		return Value{}, err
	}
	point, group := textOr(args, 2, "."), textOr(args, 3, "")
	if point == group || len(point) > 4 || len(group) > 4 {
		return Value{}, errors.New("the decimal mark and the group mark are two different characters")
	}
	whole, fraction, _ := strings.Cut(decimalText(&d), ".")
	var out strings.Builder
	for i := range len(whole) {
		out.WriteByte(whole[i])
		if left := len(whole) - i - 1; left > 0 && left%3 == 0 && whole[i] != '-' {
			out.WriteString(group)
		}
	}
	if fraction != "" {
		out.WriteString(point + fraction)
	}
	return text(out.String()), nil
}
