package formula

import (
	"cmp"
	"errors"
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluice/sluice/internal/record"
)

// quotientDigits is the fewest significant digits of a result that cannot be exact.
const quotientDigits = 38

var errZero = errors.New("division by zero")

// operation is one of arithmetic. It is not a func, through which the operands would escape to the heap.
type operation uint8

const (
	addition operation = iota
	subtraction
	multiplication
	remainder
	division
	exponentiation
)

func (op operation) run(args []Value) (Value, error) { return op.apply(args[0], args[1]) }

func (op operation) apply(a, b Value) (Value, error) {
	whole := a.scalar.Kind() == record.Int && b.scalar.Kind() == record.Int
	if whole {
		if n, ok := op.onInts(a.scalar.Int(), b.scalar.Int()); ok {
			return Of(record.NewInt(n)), nil
		}
	}
	var d, x, y apd.Decimal
	if err := cmp.Or(setFinite(&x, a), setFinite(&y, b)); err != nil {
		return Value{}, err
	}
	if err := op.onDecimals(&d, &x, &y); err != nil {
		return Value{}, err
	}
	return number(&d, whole && op < division)
}

// onInts fails where the result would not be an exact int64.
func (op operation) onInts(a, b int64) (int64, bool) {
	switch {
	case op == addition:
		return a + b, (a+b > a) == (b > 0)
	case op == subtraction:
		return a - b, (a-b < a) == (b > 0)
	case op == multiplication:
		return a * b, b == 0 || (a*b/b == a && (a != math.MinInt64 || b != -1))
	case op == remainder && b != 0:
		return a % b, true
	default:
		return 0, false
	}
}

func (op operation) onDecimals(d, x, y *apd.Decimal) (err error) {
	exact := apd.BaseContext
	switch {
	case op == addition:
		_, err = exact.Add(d, x, y)
	case op == subtraction:
		_, err = exact.Sub(d, x, y)
	case op == multiplication:
		_, err = exact.Mul(d, x, y)
	case op == exponentiation:
		err = power(d, x, y)
	case y.IsZero():
		err = errZero
	case op == remainder:
		exact.Precision = 2 * maxDigits
		_, err = exact.Rem(d, x, y)
	default:
		err = divide(d, x, y)
	}
	return err
}

func roundedTo(digits int64) apd.Context {
	context := apd.BaseContext
	context.Precision, context.Rounding = uint32(digits), apd.RoundHalfEven
	return context
}

// divide keeps at least the digits that the operands have together, so that dividing by 1 or 100 loses none.
func divide(d, x, y *apd.Decimal) error {
	context := roundedTo(max(quotientDigits, x.NumDigits()+y.NumDigits()))
	_, err := context.Quo(d, x, y)
	d.Reduce(d)
	return err
}

func power(d, x, y *apd.Decimal) error {
	if x.IsZero() && y.Sign() < 0 {
		return errZero
	}
	var whole, fraction apd.Decimal
	if y.Modf(&whole, &fraction); !fraction.IsZero() {
		return root(d, x, y)
	}
	n, err := whole.Int64()
	if err != nil || n < math.MinInt32 || n > math.MaxInt32 {
		return errDigits
	}
	count := max(n, -n)
	if int64(x.Coeff.BitLen()-1)*count > 4*maxDigits || int64(max(x.Exponent, -x.Exponent))*count > maxDigits {
		return errDigits
	}
	var product apd.Decimal
	product.Coeff.Exp(&x.Coeff, apd.NewBigInt(count), nil)
	product.Exponent, product.Negative = x.Exponent*int32(count), x.Negative && count%2 == 1
	if n < 0 {
		return divide(d, apd.New(1, 0), &product)
	}
	d.Set(&product)
	return nil
}

// root raises to a power that is not whole. It works on copies, so that only these escape to the heap.
func root(d, x, y *apd.Decimal) error {
	if x.Sign() < 0 {
		return errors.New("a negative number has only whole powers")
	}
	working, final := roundedTo(quotientDigits+10), roundedTo(quotientDigits)
	var result, base, exponent apd.Decimal
	_, errBase := working.Round(&base, x)
	_, errExponent := working.Round(&exponent, y)
	_, errPower := working.Pow(&result, &base, &exponent)
	_, errResult := final.Round(d, &result)
	if cmp.Or(errBase, errExponent, errPower, errResult) != nil {
		return errDigits
	}
	d.Reduce(d)
	return nil
}

func negate(args []Value) (Value, error) { return subtraction.apply(integer(0), args[0]) }

func abs(args []Value) (Value, error) {
	if order, err := compare(args[0], integer(0)); err != nil || order < 0 {
		return negate(args)
	}
	return args[0], nil
}
