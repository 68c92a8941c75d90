package workflows

import (
	"fmt"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

// status answers the status query.
func (r *run) status() (wire.Run, error) {
	run := r.Run
	run.Sum()
	if run.Result != wire.InProgress {
		return run, nil
	}
	switch {
	case r.Stopping:
		run.Status = wire.Stopping
	case r.queued, len(run.Steps) == 0 && r.waitingFor == "":
		run.Status = wire.Queued
	default:
		run.Status = wire.Running
	}
	if r.waitingFor != "" {
		run.Details = "Waiting for " + r.waitingFor + "."
	}
	return run, nil
}

// readProgress brings the status up to date in the middle of an activity.
func (r *run) readProgress(task wire.Task) {
	progress, err := keep[wire.Progress](r.ctx, wire.ReadProgress, "Read the progress", task)
	if err != nil {
		return
	}
	r.waitingFor, r.queued = progress.Doing, progress.Queued
	for i := range r.Run.Steps {
		if step := &r.Run.Steps[i]; step.Name == task.Step && progress.Processed > step.Processed {
			step.Counts = progress.Counts
		}
	}
	for _, begun := range progress.Steps {
		if step := r.entry(begun.Name); step.Result == wire.InProgress && begun.Processed >= step.Processed {
			*step = begun
		}
	}
	r.show()
}

var codeSpan = strings.NewReplacer("`", "'", "\n", " ", "\r", " ")

// show sets the details that Temporal's Web UI shows, in Markdown. Users' text goes in code spans.
func (r *run) show() {
	run, _ := r.status()
	lines := []string{fmt.Sprintf("**%s**: %d records, %d failed\n", run.Phase(), run.Processed, run.Failed)}
	if run.Details != "" {
		lines = append(lines, "`"+codeSpan.Replace(run.Details)+"`\n")
	}
	if run.StoppedBy != "" {
		lines = append(lines, "Stop requested by `"+codeSpan.Replace(run.StoppedBy)+"`\n")
	}
	const latest = 20
	for _, step := range run.Steps[max(len(run.Steps)-latest, 0):] {
		lines = append(lines, fmt.Sprintf("- `%s`: %s, %d records, %d failed", codeSpan.Replace(step.Name), step.Result, step.Processed, step.Failed))
	}
	workflow.SetCurrentDetails(r.ctx, strings.Join(lines, "\n"))
}
