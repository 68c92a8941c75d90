package main

import "testing"

func TestEveryRemovalStillFitsTheSource(t *testing.T) {
	for name, removed := range removals {
		for _, e := range removed.edits {
			if _, err := e.apply(); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
