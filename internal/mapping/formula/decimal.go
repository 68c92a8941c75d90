package formula

import (
	"cmp"
	"fmt"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluice/sluice/internal/record"
)

// setDecimal reads a number. A Float is its shortest decimal text.
func setDecimal(d *apd.Decimal, v record.Value) error {
	if v.Kind() == record.Int {
		d.SetInt64(v.Int())
		return nil
	}
	s := v.String()
	if coefficient, exponent, ok := smallDecimal(s); ok {
		d.SetFinite(coefficient, exponent)
		return nil
	}
	parsed, _, err := apd.NewFromString(s)
	if err != nil {
		return errDigits
	}
	d.Set(parsed)
	return nil
}

// smallDecimal reads the common case, digits that fit 64 bits, without allocating.
func smallDecimal(s string) (coefficient int64, exponent int32, ok bool) {
	if len(s) > 18 {
		return 0, 0, false
	}
	sign := int64(1)
	for i := range len(s) {
		switch c := s[i]; {
		case c >= '0' && c <= '9':
			coefficient = coefficient*10 + int64(c-'0')
		case c == '.':
			exponent = int32(i + 1 - len(s))
		case c == '-':
			sign = -1
		default:
			return 0, 0, false
		}
	}
	return sign * coefficient, exponent, true
}

// setFinite reads a number that arithmetic can use.
func setFinite(d *apd.Decimal, v Value) error {
	if err := setDecimal(d, v.scalar); err != nil {
		return err
	}
	if d.Form != apd.Finite {
		return fmt.Errorf("%s is not a finite number", v)
	}
	return checkDigits(d)
}

// written returns the digits of a number without an exponent.
func written(d *apd.Decimal) int64 {
	if d.Exponent >= 0 {
		return d.NumDigits() + int64(d.Exponent)
	}
	return max(d.NumDigits(), -int64(d.Exponent))
}

func checkDigits(d *apd.Decimal) error {
	if written(d) > maxDigits {
		return errDigits
	}
	return nil
}

func decimalText(d *apd.Decimal) string {
	if d.IsZero() {
		d.Negative, d.Exponent = false, min(d.Exponent, 0)
	}
	var buffer [48]byte
	return string(d.Append(buffer[:0], 'f'))
}

// number returns a result. A whole one is a bigint if it fits.
func number(d *apd.Decimal, whole bool) (Value, error) {
	if err := checkDigits(d); err != nil {
		return Value{}, err
	}
	if whole {
		return narrow(decimalText(d)), nil
	}
	return Of(record.NewDecimal(decimalText(d))), nil
}

// narrow returns canonical text as a bigint if it is written as one that fits, and otherwise as a decimal.
func narrow(canonical string) Value { return Of(record.NewNumber(canonical)) }

// compareNumbers follows PostgreSQL, where NaN equals itself and is above all else.
func compareNumbers(a, b record.Value) (int, error) {
	if a.Kind() == record.Int && b.Kind() == record.Int {
		return cmp.Compare(a.Int(), b.Int()), nil
	}
	var x, y apd.Decimal
	if err := cmp.Or(setDecimal(&x, a), setDecimal(&y, b)); err != nil {
		return 0, err
	}
	if x.Form == apd.NaN || y.Form == apd.NaN {
		return cmp.Compare(x.Form, y.Form), nil
	}
	return x.Cmp(&y), nil
}

// numberType is the type of a result that is whole if its operands are.
func numberType(args []term) Type {
	for _, arg := range args {
		if arg.typ.kind != record.Int {
			return Scalar(record.Decimal)
		}
	}
	return Scalar(record.Int)
}
