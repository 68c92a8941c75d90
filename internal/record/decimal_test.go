package record

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAFloatBecomesTheSameDecimalByTheQuickWayAsByItsText(t *testing.T) {
	random, quick := rand.New(rand.NewPCG(1, 2)), 0
	for range 50_000 {
		to := Type{Kind: Decimal, Size: 1 + random.IntN(20)}
		to.Scale = random.IntN(to.Size + 1)
		f := math.Round(random.NormFloat64()*math.Pow10(random.IntN(18))) / math.Pow10(random.IntN(11))
		if random.IntN(10) == 0 {
			f = math.Nextafter(f, 0)
		}
		if _, ok := shortDecimal(NewFloat(f), &to); ok {
			quick++
		}
		got, err := convert(NewFloat(f), &to, Notation{})
		want, wantErr := convert(NewText(NewFloat(f).String()), &to, Notation{})
		if (err == nil) != (wantErr == nil) || (err == nil && got != want) {
			t.Fatalf("%v as %s is %s (%v), want %s (%v)", f, to, got, err, want, wantErr)
		}
	}
	if quick < 1000 {
		t.Errorf("only %d took the quick way", quick)
	}
}
