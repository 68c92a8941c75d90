package mapping

import "github.com/sluice/sluice/internal/step"

// ration is how many things to ask for at once, where only the answer shows their size. It starts with one.
type ration int

func (r ration) size() int { return max(int(r), 1) }

// observe learns from how much of the budget some things took.
func (r *ration) observe(things, took, budget int) {
	if things > 0 {
		*r = ration(min(max(r.size(), things*step.Growth), things*budget/max(took, 1)))
	}
}
