// Package history holds the rules of the execution history: how a run begins, how it ends, and who is told.
package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

var (
	// ErrNothingToResume says that a Solution's last run did not leave off anywhere.
	ErrNothingToResume = errors.New("there is nothing to resume")
	// ErrDefinitionChanged says that a run cannot go on under the definition as it now is.
	ErrDefinitionChanged = errors.New("the definition changed since that run began")
)

// Resumable returns the run that a resume of the Solution would go on from.
func Resumable(ctx context.Context, s *store.Store, solution definition.Solution) (store.Run, error) {
	last, err := s.LastPass(ctx, solution.Name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return last, fmt.Errorf("%w: %s has never run", ErrNothingToResume, solution.Name)
	case err != nil:
		return last, err
	case last.Result != wire.Stopped && last.Result != wire.FatalError:
		return last, fmt.Errorf("%w: the last run of %s is %s", ErrNothingToResume, solution.Name, last.Result)
	}
	return last, SameDefinition(last, solution)
}

// SameDefinition returns ErrDefinitionChanged unless the run could go on under the definition.
func SameDefinition(run store.Run, solution definition.Solution) error {
	then, err := definition.Decode(run.Definition)
	if err == nil && then.Hash() != solution.Hash() {
		return fmt.Errorf("cannot go on with the last run of %s: %w", solution.Name, ErrDefinitionChanged)
	}
	return err
}

const (
	workflowLost = "Its workflow was terminated or lost, so the counts may lack the last operations."
	keptRecords  = "Records kept in a Wait"
)

// Abandon ends a run whose workflow has gone without ending it.
func Abandon(ctx context.Context, s *store.Store, id string) error {
	_, err := End(ctx, s, wire.Run{ID: id, Result: wire.FatalError, Details: workflowLost})
	return err
}

// End enters a run's result, once, and queues the stop mail, once. Calling it again only answers a stop that came since.
func End(ctx context.Context, s *store.Store, outcome wire.Run) (store.Run, error) {
	run, err := s.RunAlone(ctx, outcome.ID)
	if err != nil {
		return run, err
	}
	stored, err := s.Solution(ctx, run.Solution)
	if err != nil {
		return run, err
	}
	solution, err := definition.Decode(run.Definition)
	if err != nil {
		return run, err
	}
	userNames, err := filterUsers(ctx, s, run.StoppedBy, run.ForcedBy)
	if err != nil {
		return run, err
	}
	kept, err := s.CountWaiting(ctx, run.Solution)
	if err != nil {
		return run, err
	}
	if kept > 0 {
		outcome.Details = strings.TrimSpace(fmt.Sprintf("%s %s: %d. The next run finishes them first.", outcome.Details, keptRecords, kept))
	}
	return s.AmendRun(ctx, outcome.ID, func(run *store.Run) []store.Mail {
		if run.Result == wire.InProgress {
			settle(run, outcome)
		}
		if run.StopRequestedAt.IsZero() || run.StopAnswered {
			return nil
		}
		run.StopAnswered = true
		if cameLate(*run) {
			run.Details = strings.TrimSpace(run.Details + " The stop came late: the run had reached its end.")
		}
		recipients := listRecipients(*run, userNames, solution.Owner)
		if len(recipients) == 0 {
			run.Details += " Nobody could be mailed: the stop gave no email address, and the Solution has no owner."
			return nil
		}
		return buildStopMails(*run, outcome.Details, recipients, next(*run, solution, stored.ResumeCommand))
	})
}

// cameLate reports whether a run's work ended by itself, before its stop could end it.
func cameLate(run store.Run) bool {
	return run.Result != wire.Stopped && !strings.Contains(run.Details, workflowLost)
}

// settle joins the workflow's results and counts with the Agent's words, which never pass through the workflow.
func settle(run *store.Run, outcome wire.Run) {
	run.Result, run.EndedAt = outcome.Result, wire.Time{Time: time.Now().Truncate(time.Millisecond)}
	for _, final := range outcome.Steps {
		at := slices.IndexFunc(run.Steps, func(s wire.Step) bool { return s.Name == final.Name })
		if at < 0 {
			at, run.Steps, run.Progress = len(run.Steps), append(run.Steps, final), append(run.Progress, store.Progress{})
		}
		if run.Steps[at].Result = final.Result; final.Processed >= run.Steps[at].Processed {
			run.Steps[at].Counts = final.Counts
		}
	}
	run.Sum()

	var sentences []string
	if run.Result == wire.Stopped {
		sentences = append(sentences,
			fmt.Sprintf("Stopped at %s, at the request of %s.", run.EndedAt.Text(), formatRequester(run.StoppedBy)))
	}
	if !run.ForcedAt.IsZero() {
		sentences = append(sentences, fmt.Sprintf("Forced at %s by %s.", run.ForcedAt.Text(), formatRequester(run.ForcedBy)))
	}
	if run.Fault != "" {
		sentences = append(sentences, run.Fault+".")
	}
	for i := range run.Steps {
		step := &run.Steps[i]
		if step.Result == wire.InProgress {
			step.Result = run.Result
		}
		if step.Result == wire.FatalError && step.Details != "" {
			sentences = append(sentences, step.Name+": "+step.Details+".")
		}
	}
	if run.Failed > 0 {
		sentences = append(sentences, fmt.Sprintf("'sluice failed %s' lists the failed records.", run.Solution))
	}
	run.Details = strings.TrimSpace(strings.Join(append(sentences, outcome.Details), " "))
}
