package replication

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// Seal is Seals for one entity.
func (j *Job) Seal(ctx context.Context, task step.Task) (report step.Report, err error) {
	err = j.Seals(ctx, []step.Task{task}, func(_ int, r step.Report, _ error) { report = r })
	return report, err
}

// Seals makes sure that no earlier attempt at the entities can write any more, and tells sealed what they did.
func (j *Job) Seals(ctx context.Context, tasks []step.Task, sealed func(task int, report step.Report, err error)) error {
	target, err := j.openTarget(ctx, connector.ReadWrite, tagOf(tasks[0]))
	if err != nil {
		return err
	}
	defer target.Close()
	grant, isHeld, err := step.FindGrant(ctx, target, tasks[0].Attempt)
	if err != nil {
		return err
	}
	oldTag := tagOf(tasks[0])
	tasks = applyGrant(grant, tasks)
	if !isHeld {
		return readReports(ctx, target, tasks, sealed)
	}
	if err := step.Retag(ctx, oldTag, tagOf(tasks[0]), target); err != nil {
		return err
	}
	if err := target.Evict(ctx); err != nil {
		return err
	}
	for i, task := range tasks {
		journal, err := step.Open[state](ctx, target, task.Attempt)
		if err != nil {
			return err
		}
		report := reportOf(journal)
		if report.Untouched = journal.Last.Run != task.Run; j.files != nil {
			if report.Done, err = j.sealExport(task, journal.Last); err != nil {
				return err
			}
		}
		sealed(i, report, nil)
	}
	return nil
}

func readReports(
	ctx context.Context, ledger connector.Ledger, tasks []step.Task, sealed func(int, step.Report, error),
) error {
	for i, task := range tasks {
		report, err := step.ReadReport(ctx, ledger, task.Attempt)
		if err != nil {
			return err
		}
		sealed(i, report, nil)
	}
	return nil
}
