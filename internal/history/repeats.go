package history

import (
	"slices"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// ListRepeatedMaps returns the names of the Maps whose creates a run from the start would repeat after an unfinished run.
func ListRepeatedMaps(unfinished store.Run, solution definition.Solution) []string {
	isResume := unfinished.Origin != unfinished.ID // its Steps omit those that only the earlier runs began
	var names []string
	for _, m := range solution.Maps {
		hasBegun := slices.ContainsFunc(unfinished.Steps, func(step wire.Step) bool { return step.Name == m.Name })
		if (hasBegun || isResume) && solution.Repeats(m) {
			names = append(names, m.Name)
		}
	}
	return names
}
