package cli

import (
	"context"
	"errors"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/step"
)

// dryRun needs no Temporal, and leaves nothing in the history.
func (a *app) dryRun(ctx context.Context, r request, limit int) error {
	if r.file.Type != definition.TypeIntegration {
		return a.check(ctx, []string{r.file.Path})
	}
	if err := a.open(ctx); err != nil {
		return err
	}
	job, err := mapping.NewJob(r.file.Solution, environment(r.dir), a.settings.LedgerURL())
	if err != nil {
		return placed(r.file, err)
	}
	shelf := func(name string) step.Shelf { return a.store.Shelf(r.file.Name, name, "") }
	rehearsals, err := job.DryRun(ctx, a.store.ID(), shelf, limit)
	if errors.As(err, new(*definition.PartError)) {
		return placed(r.file, err)
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(append([]mapping.Rehearsal{}, rehearsals...))
	}
	for _, rehearsal := range rehearsals {
		t := a.table(rehearsal.Map + ": " + which(rehearsal.Key, rehearsal.Line))
		for _, act := range rehearsal.Blocks {
			t.row("  "+act.Block, act.Does)
		}
		if err := t.flush(); err != nil {
			return err
		}
	}
	if len(rehearsals) == 0 {
		sayTo(a.stdout, "No record would be taken: the queries give none that net change has not handled.")
	}
	sayTo(a.stdout, "Dry run of %s. Nothing was changed.", records(int64(len(rehearsals))))
	return nil
}
