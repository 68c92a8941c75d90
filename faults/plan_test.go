package main

import (
	"slices"
	"testing"
)

func deal(seed uint64, round int) (faults []fault) {
	for f := range plan(seed, round) {
		if faults = append(faults, f); len(faults) == 200 {
			break
		}
	}
	return faults
}

func TestAPlanFollowsFromItsSeedAndRoundAndHasEveryKind(t *testing.T) {
	faults := deal(7, 1)
	if !slices.Equal(faults, deal(7, 1)) || slices.Equal(faults, deal(8, 1)) || slices.Equal(faults, deal(7, 2)) {
		t.Error("the plan does not follow from the seed and the round")
	}
	for _, k := range kinds {
		if !slices.ContainsFunc(faults, func(f fault) bool { return f.kind.name == k.name && f.length >= k.shortest && f.length <= k.longest }) {
			t.Errorf("the plan does not %s", k.name)
		}
	}
}
