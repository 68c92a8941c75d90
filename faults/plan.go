package main

import (
	"iter"
	"math/rand/v2"
	"slices"
	"time"
)

// longestGap is twice the mean time between two faults.
const longestGap = 2400 * time.Millisecond

// fault is one entry of a round's plan.
type fault struct {
	kind *kind
	// gap is the time since the one before, and length how long it lasts, if it does.
	gap, length time.Duration
	// pick chooses its victim.
	pick int
}

// Long faults leave runs waiting for much of the time. So half of the rounds have only brief ones, which meet more writes in flight.
const brief = 8 * time.Second

func isBrisk(round int) bool { return (round-1)%4 >= 2 }

// plan never ends, and is the same for the same seed and round. It deals from a deck, so that no kind is left out for long.
func plan(seed uint64, round int) iter.Seq[fault] {
	return func(yield func(fault) bool) {
		random := rand.New(rand.NewPCG(seed, uint64(round)))
		var deck []*kind
		for i := range kinds {
			if kinds[i].longest <= brief || !isBrisk(round) {
				deck = append(deck, slices.Repeat([]*kind{&kinds[i]}, kinds[i].cards)...)
			}
		}
		for {
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
			for _, k := range deck {
				gap, length := random.Int64N(int64(longestGap)), random.Int64N(int64(k.longest-k.shortest)+1)
				if !yield(fault{kind: k, gap: time.Duration(gap), length: k.shortest + time.Duration(length), pick: random.IntN(1 << 20)}) {
					return
				}
			}
		}
	}
}

// inTurn gives each of the victims, beginning with the fault's own.
func inTurn[T any](f fault, victims []T) []T {
	if len(victims) == 0 {
		return nil
	}
	first := f.pick % len(victims)
	return slices.Concat(victims[first:], victims[:first])
}
