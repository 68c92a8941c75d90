package activities

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/platform"
	"github.com/sluice/sluice/internal/replication"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// Job is a Solution of either type, in one Agent's environment.
type Job interface {
	// TargetDigest is the same for two Jobs only if they would write to the same places.
	TargetDigest() string
	// Order checks the definition against its connections, and returns its steps. It writes nothing.
	// It returns step.ErrOwnership if installation may not write to a target.
	Order(ctx context.Context, installation step.Installation) ([]string, error)
	// CheckResume returns step.ErrChanged if the run that began as origin cannot go on. It writes nothing.
	CheckResume(ctx context.Context, storeID, origin string) error
	Step(ctx context.Context, task step.Task) (step.Report, error)
	Seal(ctx context.Context, task step.Task) (step.Report, error)
}

// crewed is a Job whose activities can each take up many steps. It tells ended of each that it took up, by its place.
type crewed interface {
	Together() int
	Steps(ctx context.Context, tasks []step.Task, ended func(task int, report step.Report, err error)) error
	Seals(ctx context.Context, tasks []step.Task, ended func(task int, report step.Report, err error)) error
}

// NewJob resolves a Solution's connections, without connecting.
func NewJob(solution definition.Solution, env systems.Environment, ledger string) (Job, error) {
	if solution.Type == definition.TypeIntegration {
		return mapping.NewJob(solution, env, ledger)
	}
	return replication.NewJob(solution, env, ledger)
}

// plan lists a run's steps.
func plan(ctx context.Context, st *store.Store, run store.Run, job Job, takeOver bool) (report wire.Report, err error) {
	solution, err := definition.Decode(run.Definition)
	if err == nil {
		err = solution.CheckEffects()
	}
	if err != nil {
		return report, err
	}
	if run.Origin != run.ID && !run.Reprocess {
		if err := job.CheckResume(ctx, st.ID(), run.Origin); err != nil {
			return report, err
		}
	}
	steps, err := job.Order(ctx, step.Installation{StoreID: st.ID(), TakeOver: takeOver})
	if err != nil {
		return report, err
	}
	if run.Reprocess {
		failed, err := st.FailedSteps(ctx, run.Solution)
		if run.Choice != "" {
			failed, err = st.ChosenSteps(ctx, run.Choice)
		}
		if err != nil {
			return report, connector.Passing(err)
		}
		if at := slices.IndexFunc(failed, func(name string) bool { return !slices.Contains(steps, name) }); at >= 0 {
			return report, definition.PartErrorf("", "%q has failed records, and is no longer in the definition: put it back, or drop them with: %s",
				failed[at], platform.Command("sluice", "dismiss", run.Solution, "--step", failed[at]))
		}
		steps = slices.DeleteFunc(steps, func(name string) bool { return !slices.Contains(failed, name) })
	}
	var kept []string
	if _, report.Maps = job.(*mapping.Job); report.Maps {
		if kept, err = st.WaitingSteps(ctx, run.Solution); err != nil {
			return report, connector.Passing(err)
		}
	}
	if crew, ok := job.(crewed); ok {
		report.Together = crew.Together()
	}
	report.Planned, report.Steps, report.Kept = true, steps, kept
	return report, nil
}
