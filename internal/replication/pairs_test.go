package replication_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// allPairs has every system as the source of every system, with those that need no server last.
func allPairs() (pairs []pair) {
	systems := slices.Sorted(maps.Keys(testenv.Systems))
	for _, from := range systems {
		for _, to := range systems {
			pairs = append(pairs, pair{from, to})
		}
	}
	return pairs
}

func pairsWith(keep func(pair) bool) []pair {
	return slices.DeleteFunc(allPairs(), func(p pair) bool { return !keep(p) })
}

func eachSystem() []pair { return pairsWith(func(p pair) bool { return p.from == p.to }) }

func from(system string) []pair { return pairsWith(func(p pair) bool { return p.from == system }) }

// once runs a case to which stops make no difference.
func once(t *testing.T, pairs []pair, test func(w *world)) {
	t.Parallel()
	eachWay(t, pairs, []way{straight}, test)
}

// in returns the one of the three that is for the database's system.
func in[T any](db *testenv.DB, postgres, mysql, sqlite T) T {
	switch {
	case db.IsPostgres():
		return postgres
	case db.IsMySQL():
		return mysql
	default:
		return sqlite
	}
}
