package connector

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// table writes row by row up to a bad one, so that only Try keeps a rejected write from leaving rows behind.
type table struct {
	Transactor
	bad               func(row int) error
	written, rejected []int
	writes            int
}

func (t *table) Try(_ context.Context, do func() error) error {
	before := len(t.written)
	err := do()
	if err != nil {
		t.written = t.written[:before]
	}
	return err
}

func (t *table) sieve() Sieve {
	return Sieve{
		Within: t,
		Write: func(lo, hi int) error {
			t.writes++
			for row := lo; row < hi; row++ {
				if err := t.bad(row); err != nil {
					return err
				}
				t.written = append(t.written, row)
			}
			return nil
		},
		Reject: func(row int, _ error) error {
			t.rejected = append(t.rejected, row)
			return nil
		},
	}
}

var errCheck = Rejected(errors.New("a check failed"))

func failing(errs map[int]error) *table { return &table{bad: func(row int) error { return errs[row] }} }

func TestEachRowIsWrittenOnceOrRejectedOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		lo, hi, odds, errs := r.IntN(5), 5+r.IntN(200), 1+r.IntN(1<<r.IntN(8)), map[int]error{}
		var good, bad []int
		for row := lo; row < hi; row++ {
			if r.IntN(odds) == 0 {
				bad, errs[row] = append(bad, row), errCheck
			} else {
				good = append(good, row)
			}
		}
		target := failing(errs)
		sieve := target.sieve()
		if r.IntN(2) == 0 {
			sieve.Deadline = time.Unix(1, 0)
		}
		for at := lo; at < hi; {
			next, err := sieve.Sift(t.Context(), at, hi)
			if err != nil || next <= at || (next < hi && sieve.Deadline.IsZero()) {
				t.Fatalf("from %d it got to %d of %d, %v", at, next, hi, err)
			}
			at = next
		}
		if !slices.Equal(target.written, good) || !slices.Equal(target.rejected, bad) {
			t.Fatalf("with %v bad, it wrote %v and rejected %v", bad, target.written, target.rejected)
		}
	}
}

func TestFewBadRowsCostFewWrites(t *testing.T) {
	for most, errs := range map[int]map[int]error{1: nil, 60: {55555: errCheck}} {
		target := failing(errs)
		if _, err := target.sieve().Sift(t.Context(), 0, 100000); err != nil || target.writes > most {
			t.Errorf("%d bad rows took %d writes, %v", len(errs), target.writes, err)
		}
	}
}

func TestPastItsDeadlineASieveSettlesForItsFirstProgress(t *testing.T) {
	sieve := failing(map[int]error{6: errCheck}).sieve()
	sieve.Deadline = time.Unix(1, 0)
	if at, err := sieve.Sift(t.Context(), 0, 8); at != 4 || err != nil {
		t.Errorf("got to %d, %v", at, err)
	}
}

func TestAFaultOfTheTargetIsNotBlamedOnARow(t *testing.T) {
	lost := Passing(errors.New("the connection is lost"))
	target := failing(map[int]error{3: lost})
	if at, err := target.sieve().Sift(t.Context(), 0, 8); at != 0 || !errors.Is(err, lost) || target.rejected != nil {
		t.Errorf("got to %d, %v, and rejected %v", at, err, target.rejected)
	}
}

func TestRejectCanEndTheSifting(t *testing.T) {
	sieve := failing(map[int]error{3: errCheck}).sieve()
	sieve.Reject = func(_ int, cause error) error { return cause }
	if at, err := sieve.Sift(t.Context(), 0, 8); at != 3 || !errors.Is(err, errCheck) {
		t.Errorf("got to %d, %v", at, err)
	}
}
