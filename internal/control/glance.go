package control

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// RecentRuns is how many runs a Glance has at most.
const RecentRuns = 12

// Glance is a Solution with what an operator looks at beside its status.
type Glance struct {
	Solution
	// Recent are its last runs, oldest first.
	Recent []store.Outcome
	// Step names the one under way, if any is, and Progress is that step's.
	Step     string
	Progress store.Progress
	// Resumable says that a resume would be accepted.
	Resumable bool
	// RepeatedMaps are the Maps of a stopped or failed run whose creates a run from the start would repeat.
	RepeatedMaps []string
}

// Search selects Solutions.
type Search struct {
	// Words must each be part of the Solution's name or its Agent's.
	Words string
	// Result, unless empty, is that of the last run.
	Result wire.Result
}

// Found is a page of a Search.
type Found struct {
	List[Glance]
	// Total counts the Solutions, Matching those that have the Words, and ByResult those by their last run's result.
	Total, Matching int
	ByResult        map[wire.Result]int
}

// Search lists Solutions by name.
func (c *Control) Search(ctx context.Context, search Search, page Page) (Found, error) {
	standings, err := c.Store.Standings(ctx)
	if err != nil {
		return Found{}, err
	}
	found, words := Found{Total: len(standings), ByResult: map[wire.Result]int{}}, strings.Fields(strings.ToLower(search.Words))
	var names []string
	for _, s := range standings {
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(s.Name, word) && !strings.Contains(s.Agent, word) }) {
			continue
		}
		found.Matching++
		if found.ByResult[s.Result]++; search.Result == "" || search.Result == s.Result {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names) // as the cursor is compared, whatever the database's collation
	stored, err := paged(page, func(s store.Solution) string { return s.Name }, func(after string, most int) ([]store.Solution, error) {
		from, _ := slices.BinarySearch(names, after+"\x00")
		stored, err := c.Store.SolutionsNamed(ctx, append([]string{}, names[from:min(from+most, len(names))]...))
		slices.SortFunc(stored, func(a, b store.Solution) int { return strings.Compare(a.Name, b.Name) })
		return stored, err
	})
	if err == nil {
		found.Next = stored.Next
		found.Items, err = c.glances(ctx, stored.Items...)
	}
	return found, err
}

// Glance returns that of one Solution.
func (c *Control) Glance(ctx context.Context, name string) (Glance, error) {
	stored, err := c.present(ctx, name)
	if err != nil {
		return Glance{}, err
	}
	glances, err := c.glances(ctx, stored)
	if err != nil {
		return Glance{}, err
	}
	return glances[0], nil
}

func (c *Control) glances(ctx context.Context, stored ...store.Solution) ([]Glance, error) {
	solutions, err := c.describe(ctx, stored...)
	if err != nil {
		return nil, err
	}
	recent, err := c.Store.Outcomes(ctx, namesOf(stored), RecentRuns)
	glances := make([]Glance, len(solutions))
	for i := 0; i < len(solutions) && err == nil; i++ {
		g := &glances[i]
		g.Solution, g.Recent = solutions[i], recent[solutions[i].Name]
		switch last := g.LastRun; {
		case last == nil:
		case last.Result == wire.InProgress:
			g.Step, g.Progress, err = c.underWay(ctx, last.ID)
		case stored[i].IsApplied() && (last.Reprocess || last.Result == wire.Stopped || last.Result == wire.FatalError):
			g.Resumable, g.RepeatedMaps, err = c.inspectUnfinishedRun(ctx, stored[i])
		}
	}
	return glances, err
}

func (c *Control) underWay(ctx context.Context, id string) (string, store.Progress, error) {
	run, err := c.Store.Run(ctx, id)
	for i, step := range slices.Backward(run.Steps) {
		if step.Result == wire.InProgress {
			return step.Name, run.Progress[i], nil
		}
	}
	return "", store.Progress{}, err
}

// inspectUnfinishedRun returns a Glance's Resumable and RepeatedMaps.
func (c *Control) inspectUnfinishedRun(ctx context.Context, stored store.Solution) (bool, []string, error) {
	solution, err := definition.Decode(stored.Applied.Definition)
	if err != nil {
		return false, nil, err
	}
	last, err := history.Resumable(ctx, c.Store, solution)
	switch {
	case err == nil, errors.Is(err, history.ErrDefinitionChanged):
		return err == nil, history.ListRepeatedMaps(last, solution), nil
	case errors.Is(err, history.ErrNothingToResume):
		return false, nil, nil
	default:
		return false, nil, err
	}
}
