package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

var errSameTable = errors.New("the source and the target are the same table: name another with into")

func (l *link) newOwnership(installation step.Installation) *step.Ownership {
	return &step.Ownership{
		Installation: installation, Solution: l.solution.Name, Source: l.source, Target: l.target,
		MatchesSource: l.matchesSource,
	}
}

// matchesSource implements step.Ownership's. One entity is enough, since the others may have gained columns.
// The shape of a file does not depend on its address, so it proves nothing.
func (l *link) matchesSource(ctx context.Context, storeID string) (bool, error) {
	names, err := l.selected(ctx)
	if err != nil {
		return false, err
	}
	hasMismatch := false
	for _, name := range names {
		key := connector.CheckpointKey{Store: storeID, Solution: l.solution.Name, Step: name}
		last, err := step.Peek[state](ctx, l.target, key)
		if err != nil {
			return false, err
		}
		if last.State.Shape == "" {
			continue
		}
		p, err := l.draftResume(ctx, key, last)
		switch {
		case connector.IsPassing(err):
			return false, err
		case err != nil: // the entity's own step reports this
		case p.source.IsFile() || p.shape(l.source) == last.State.Shape:
			return true, nil
		default:
			hasMismatch = true
		}
	}
	return !hasMismatch, nil
}

// checkOwnership refuses a run that would overwrite its own source, or what another installation loads from another
// source. It writes nothing.
func (l *link) checkOwnership(ctx context.Context, installation step.Installation, names []string) error {
	if l.files != nil {
		return nil
	}
	ownership := l.newOwnership(installation)
	if err := l.checkSameTables(ctx, ownership, names); err != nil || installation.TakeOver {
		return err
	}
	if _, err := ownership.FindCheckpoints(ctx); err != nil {
		return err
	}
	reversed, err := ownership.CheckDirection(ctx)
	if err != nil {
		return err
	}
	foreign, err := ownership.ListForeignReplications(ctx)
	if err != nil || len(reversed)+len(foreign) == 0 {
		return err
	}
	for _, name := range names {
		spec, _ := l.solution.Entity(name)
		if err := l.checkFirstWrite(ctx, ownership, spec, reversed, foreign); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (l *link) checkSameTables(ctx context.Context, ownership *step.Ownership, names []string) error {
	isStandby, err := ownership.IsSourceStandbyOfTarget(ctx)
	if err != nil || (!isStandby && !connector.IsSameSchema(l.source, l.target)) {
		return err
	}
	for _, name := range names {
		if spec, _ := l.solution.Entity(name); l.target.Fold(spec.Name) == l.target.Fold(spec.Into) {
			return fmt.Errorf("%s: %w", name, errSameTable)
		}
	}
	return nil
}

// checkFirstWrite checks a table that has rows and that this Solution has never written to.
func (l *link) checkFirstWrite(
	ctx context.Context, ownership *step.Ownership, spec definition.Entity,
	reversed []string, foreign map[string]string,
) error {
	table, claims, err := l.findClaims(ctx, spec.Into)
	isOwn := func(claim connector.Claim) bool { return claim.Solution == l.solution.Name }
	if err != nil || table == nil || slices.ContainsFunc(claims, isOwn) {
		return err
	}
	isEmpty, err := l.target.IsEmpty(ctx, table)
	if err != nil || isEmpty {
		return err
	}
	if creator := findCreator(claims, foreign); creator != "" && spec.Deletes != definition.Keep {
		return fmt.Errorf("%w: another installation loads the table %s from another source (%s), as the Solution %s: "+
			"correct the connections, share the table with deletes: keep, or run with --take-over",
			step.ErrOwnership, spec.Into, foreign[creator], creator)
	}
	if len(reversed) == 0 {
		return nil
	}
	sourceClaims, err := l.source.(connector.Ledger).Claims(ctx, spec.Name)
	for _, claim := range sourceClaims {
		if slices.Contains(reversed, claim.Solution) {
			return ownership.RefuseDirection(claim.Solution)
		}
	}
	return step.IgnoreAccessError(ctx, err)
}

// findClaims returns a nil table if the target has none of that name.
func (l *link) findClaims(ctx context.Context, name string) (*connector.Entity, []connector.Claim, error) {
	table, err := l.target.Describe(ctx, name)
	if errors.Is(err, connector.ErrNoEntity) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	claims, err := l.target.Claims(ctx, table.Name)
	return table, claims, err
}

// findCreator returns the Solution that created the table if it is a key of solutions, and otherwise "".
func findCreator(claims []connector.Claim, solutions map[string]string) string {
	for _, claim := range claims {
		if _, isListed := solutions[claim.Solution]; isListed && claim.Created {
			return claim.Solution
		}
	}
	return ""
}

// acquireLease returns tasks with the key and fence of the Solution's checkpoints, and fences out earlier attempts.
func (j *Job) acquireLease(ctx context.Context, l *link, tasks []step.Task) ([]step.Task, error) {
	first := tasks[0]
	ownership := l.newOwnership(first.GetInstallation())
	grant, err := ownership.AcquireLease(ctx, step.LeaseRequest{
		Attempt: first.Attempt, Target: j.target, CheckFirstRun: func() error { return l.checkPlans(tasks) },
	})
	if err != nil {
		return nil, err
	}
	l.sourceAddress, tasks = grant.SourceAddress, applyGrant(grant, tasks)
	if err := step.Retag(ctx, tagOf(first), tagOf(tasks[0]), l.source, l.target); err != nil {
		return nil, err
	}
	if err := l.target.Evict(ctx); err != nil {
		return nil, fmt.Errorf("end earlier sessions: %w", err)
	}
	if err := grant.FencePreviousHolder(ctx, l.target); err != nil || !first.TakeOver {
		return tasks, err
	}
	return tasks, l.takeOverTables(ctx, ownership, tasks)
}

// planErrors has the error of each task, where none can be planned.
type planErrors []error

func (e planErrors) Error() string { return errors.Join(e...).Error() }

// checkPlans returns planErrors unless some task needs a checkpoint, so that a refused run creates no ledger.
func (l *link) checkPlans(tasks []step.Task) error {
	var errs planErrors
	for _, task := range tasks {
		if _, isAPI := l.source.(connector.API); isAPI || l.intake(task.Key, nil).Applies() {
			return nil // its plan depends on its checkpoint
		}
		task.Supervisor.Doing("the set-up of " + task.Key.Step)
		_, err := l.draft(task.Supervisor.Halted(), task.Key.Step, nil)
		switch {
		case err == nil, errors.Is(err, step.ErrNoColumns):
			return nil
		case connector.IsPassing(err), errors.Is(err, context.Canceled):
			return err
		}
		errs = append(errs, err)
	}
	return errs
}

// reportPlanErrors gives each task its own error if err is planErrors, and otherwise returns err.
func reportPlanErrors(err error, ended func(task int, report step.Report, err error)) error {
	errs, isPlanErrors := errors.AsType[planErrors](err)
	if !isPlanErrors {
		return err
	}
	for i, taskErr := range errs {
		ended(i, step.Report{}, taskErr)
	}
	return nil
}

func applyGrant(grant step.Grant, tasks []step.Task) []step.Task {
	tasks = slices.Clone(tasks)
	for i := range tasks {
		tasks[i].Attempt = grant.Apply(tasks[i].Attempt)
	}
	return tasks
}

// takeOverTables becomes the creator of the tables that another installation loads under another Solution's name.
func (l *link) takeOverTables(ctx context.Context, ownership *step.Ownership, tasks []step.Task) error {
	foreign, err := ownership.ListForeignReplications(ctx)
	if err != nil || len(foreign) == 0 || l.files != nil {
		return err
	}
	for _, task := range tasks {
		spec, _ := l.solution.Entity(task.Key.Step)
		table, claims, err := l.findClaims(ctx, spec.Into)
		if err == nil && findCreator(claims, foreign) != "" {
			claim := connector.Claim{Solution: l.solution.Name, Created: true}
			err = l.target.Transact(ctx, func() error { return l.target.Claim(ctx, table.Name, claim) })
		}
		if err != nil {
			return fmt.Errorf("take over the table %s: %w", spec.Into, err)
		}
	}
	return nil
}
