package formula

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/sluice/sluice/internal/record"
)

func randomNumber(random *rand.Rand) record.Value {
	switch random.IntN(4) {
	case 0:
		return record.NewInt([]int64{0, 1, -1, math.MaxInt64, math.MinInt64, 1 << 32, -1 << 31}[random.IntN(7)])
	case 1:
		return record.NewInt(int64(random.Uint64()) >> random.IntN(64))
	case 2:
		return record.NewFloat(random.NormFloat64() * math.Pow10(random.IntN(40)-20))
	default:
		digits := []byte{"+-"[random.IntN(2)]}
		for range 1 + random.IntN(38) {
			digits = strconv.AppendInt(digits, random.Int64N(10), 10)
		}
		v, _ := convert(text(string(digits)+"e-"+strconv.Itoa(random.IntN(19))), record.Decimal)
		return v.scalar
	}
}

func rational(s string) *big.Rat {
	r, _ := new(big.Rat).SetString(s)
	return r
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	scope := Scope{Variables: []Variable{{"a", 0, dynamic}, {"b", 1, dynamic}}}
	floor := func(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }
	for source, oracle := range map[string]func(z, a, b *big.Rat) *big.Rat{
		"a + b":                       (*big.Rat).Add,
		"a - b":                       (*big.Rat).Sub,
		"a * b":                       (*big.Rat).Mul,
		"a / b":                       (*big.Rat).Quo,
		"a ** 3":                      func(z, a, _ *big.Rat) *big.Rat { return z.Mul(a, z.Mul(a, a)) },
		"floor(a)":                    func(_, a, _ *big.Rat) *big.Rat { return floor(a) },
		"ceil(a)":                     func(z, a, _ *big.Rat) *big.Rat { return z.Neg(floor(z.Neg(a))) },
		"round(a, 3)":                 func(_, a, _ *big.Rat) *big.Rat { return rational(a.FloatString(3)) },
		"a < b ? -1 : a == b ? 0 : 1": func(z, a, b *big.Rat) *big.Rat { return z.SetInt64(int64(a.Cmp(b))) },
		"a % b": func(z, a, b *big.Rat) *big.Rat {
			z.Quo(a, b)
			return z.Sub(a, z.Mul(b, z.SetInt(new(big.Int).Quo(z.Num(), z.Denom()))))
		},
	} {
		f, err := Compile(source, scope)
		if err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(3, 4))
		for range 3000 {
			a, b := randomNumber(random), randomNumber(random)
			if rational(b.String()).Sign() == 0 {
				continue
			}
			got, err := f.Eval([]Value{Of(a), Of(b)})
			if err != nil {
				t.Fatal(err)
			}
			want, allowed := oracle(new(big.Rat), rational(a.String()), rational(b.String())), new(big.Rat)
			if source == "a / b" {
				allowed.Abs(allowed.Mul(want, rational("5e-38")))
			}
			miss := new(big.Rat).Sub(rational(got.String()), want)
			canonical, _ := convert(text(got.String()), record.Decimal)
			if miss.Abs(miss).Cmp(allowed) > 0 || canonical.String() != got.String() {
				t.Fatalf("%s with %s and %s = %s; want %s", source, a, b, got, want.FloatString(60))
			}
		}
	}
}
