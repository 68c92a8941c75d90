package record

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

const trials = 5000

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomDigits favours 0 and 9, where trimming and carrying go wrong.
func randomDigits(r *rand.Rand, most int) string {
	digits := make([]byte, 1+r.IntN(most))
	for i := range digits {
		digits[i] = pick(r, '0', '0', '9', byte('0'+r.IntN(10)))
	}
	return string(digits)
}

func randomInt(r *rand.Rand) int64 {
	return pick(r, int64(r.Uint64())>>r.IntN(64), int64(1)<<r.IntN(64)-r.Int64N(2))
}

func randomValue(r *rand.Rand) Value {
	raw := make([]byte, r.IntN(200))
	for i := range raw {
		raw[i] = byte(r.Uint32())
	}
	seconds, nanos := pick(r, r.Int64N(1<<44)-1<<43, r.Int64N(1<<33)-1<<32), pick(r, 0, r.Int32N(1000)*1e6, r.Int32N(1e9))
	float := math.Float64frombits(r.Uint64())
	if math.IsNaN(float) {
		float = math.NaN()
	}
	return pick(r,
		NewBool(r.IntN(2) == 0), NewInt(randomInt(r)), NewText(string([]rune(string(raw)))), NewBytes(raw),
		NewFloat(pick(r, float, r.NormFloat64(), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN())),
		NewDecimal(pick(r, "0."+randomDigits(r, 40), "-7"+randomDigits(r, 40), "NaN", "-Infinity")),
		NewDate(seconds/secondsPerDay), NewClock(Time, r.Int64N(secondsPerDay), nanos),
		NewClock(Timestamp, seconds, nanos), NewClock(Instant, seconds, nanos),
		NewClock(pick(r, Date, Timestamp, Instant), pick[int64](r, Infinity, NegativeInfinity), 0),
		NewJSON(`{"n": 1`+randomDigits(r, 30)+`}`), NewUUID("0a1b2c3d-0000-4000-8000-00000000000"+randomDigits(r, 1)),
	)
}

func TestAValuesTextConvertsBackToIt(t *testing.T) {
	r := seeded()
	for range 4 * trials {
		v := randomValue(r)
		to := Type{Kind: v.Kind()}
		if v.Kind().IsClock() {
			to.Scale = 9
		}
		if back, err := Convert(NewText(v.String()), &to, Notation{}); err != nil || back != v {
			t.Fatalf("the %s %q came back as %q, %v", v.Kind(), v, back, err)
		}
	}
}

func TestValuesAreSpeltAsPostgreSQLSpellsThem(t *testing.T) {
	ides := time.Date(-43, time.March, 15, 12, 0, 0, 0, time.UTC).Unix()
	for want, v := range map[string]Value{
		"NULL": {}, "true": NewBool(true), `\x00ff`: NewBytes([]byte{0, 255}),
		"0.1": NewFloat32(0.1), "100000000000000": NewFloat(1e14), "1e+15": NewFloat(1e15), "-Infinity": NewFloat(math.Inf(-1)),
		"1969-12-31": NewDate(-1), "infinity": NewDate(Infinity), "24:00:00": NewClock(Time, secondsPerDay, 0),
		"1969-12-31 23:59:59.05":       NewClock(Timestamp, -1, 50e6),
		"0044-03-15 12:00:00+00:00 BC": NewClock(Instant, ides, 0),
	} {
		if got := v.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
