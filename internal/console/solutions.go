package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

const rowsOnPage = 50

// results are in the order in which an operator cares about them.
var results = []wire.Result{wire.InProgress, wire.FatalError, wire.CompletedWithErrors, wire.Stopped, wire.CompletedSuccessfully}

// solution is one as a viewer sees it, with what they may do to it.
type solution struct {
	control.Glance
	IsOperator bool
}

func (s solution) IsPackage() bool { return s.Type == definition.TypePackage }
func (s solution) IsBusy() bool    { return s.Status != wire.Idle }

// Path is that of its page.
func (s solution) Path() string { return pathOf(s.Solution) }

func pathOf(s control.Solution) string {
	if s.Type == definition.TypePackage {
		return "/packages/" + s.Name
	}
	return "/solutions/" + s.Name
}

// Ended returns the last run that has, or nil.
func (s solution) Ended() *store.Outcome {
	for _, outcome := range slices.Backward(s.Recent) {
		if outcome.Result != wire.InProgress {
			return &outcome
		}
	}
	return nil
}

// Took is how long its last run has taken.
func (s solution) Took() time.Duration { return took(*s.LastRun) }

// action is a button that posts to a Solution.
type action struct {
	Label, Verb string
	// Hindrance says why it cannot be used now, and is empty if it can.
	Hindrance string
	// Confirmation, if set, is the question to ask first. ResumePath, if set, is the alternative to offer with it.
	Confirmation, ResumePath string
}

// StartsRun reports whether the action runs the saved revision.
func (a action) StartsRun() bool { return a.Verb == "start" || a.Verb == "resume" }

func (s solution) action(label, verb string, possible bool, otherwise string) action {
	switch {
	case !s.IsOperator:
		otherwise = "This needs the role operator."
	case possible:
		otherwise = ""
	}
	return action{Label: label, Verb: verb, Hindrance: otherwise}
}

func (s solution) Run() action {
	if s.Revision == 0 {
		return s.action("Run", "start", false, "It has only run in the foreground. Apply its file to run it from here.")
	}
	run := s.action("Run", "start", !s.IsBusy(), "It is already running.")
	if len(s.RepeatedMaps) == 0 {
		return run
	}
	run.Confirmation = fmt.Sprintf("The last run of %s did not finish. A run from the start repeats the creates of %s.",
		s.Name, strings.Join(s.RepeatedMaps, ", "))
	if s.Resumable {
		run.Confirmation += " Resume continues from where it ended."
		run.ResumePath = s.Path() + "/resume"
	}
	return run
}

func (s solution) Stop() action {
	if s.Status == wire.Stopping {
		return s.action("Stop", "stop", false, "It has been asked to stop.")
	}
	return s.action("Stop", "stop", s.IsBusy(), "It is not running.")
}

func (s solution) Force() action {
	if s.Status != wire.Stopping {
		return s.action("Force stop", "force", false, "It is not stopping.")
	}
	return s.action("Force stop", "force", !s.LastRun.Forced, "The stop has been forced.")
}

func (s solution) Resume() action {
	return s.action("Resume", "resume", s.Resumable, "There is no stopped or failed run of this definition to go on from.")
}

func (s solution) Pause() action {
	what := " schedule"
	if s.IsPackage() {
		what = " services"
	}
	if s.Paused {
		return s.action("Unpause"+what, "unpause", true, "")
	}
	return s.action("Pause"+what, "pause", s.Schedule != "" || s.IsPackage(), "It has no schedule.")
}

// Main is the one button that turns from Run into Stop.
func (s solution) Main() action {
	if s.IsBusy() {
		return s.Stop()
	}
	return s.Run()
}

// Gear is the actions at the top of its menu. All are always there, so that none moves under the pointer.
func (s solution) Gear() []action { return []action{s.Run(), s.Stop(), s.Force(), s.Resume()} }

func (c *Console) solutionsPage(v *visit) error {
	search := control.Search{Words: v.Form.Get("q"), Result: wire.Result(v.Form.Get("result"))}
	found, err := c.Control.Search(v.ctx, search, v.page(rowsOnPage))
	if err != nil {
		return err
	}
	view := struct {
		frame
		control.Found
		Rows    []solution
		Filters []link
	}{frame: v.frame("Solutions", home, calm), Found: found}
	for _, glance := range found.Items {
		row := solution{glance, view.IsOperator()}
		if view.Rows = append(view.Rows, row); row.IsBusy() {
			view.Pace = 2 * brisk // this page costs the most
		}
	}
	filter := func(label string, result wire.Result, count int) {
		view.Filters = append(view.Filters, link{label, view.With("result", string(result)), figure(float64(count)), search.Result == result})
	}
	filter("All", "", found.Matching)
	for _, result := range results {
		filter(label(result), result, found.ByResult[result])
	}
	return v.show("solutions", view)
}

// subject is the head of every tab of a Solution or a package.
type subject struct {
	solution
	Tabs []link
	// Failed counts its failed records, up to mostCounted.
	Failed int64
}

const mostCounted = 1000

// FailedText writes Failed.
func (s subject) FailedText() string {
	if s.Failed > mostCounted {
		return figure(mostCounted) + "+"
	}
	return figure(float64(s.Failed))
}

// subject returns the Solution or package in the path, with the frame of one of its tabs.
func (c *Console) subject(v *visit, tab string) (*subject, frame, error) {
	glance, err := c.Control.Glance(v.ctx, v.name())
	if err != nil {
		return nil, frame{}, err
	}
	f := v.frame(glance.Name, home, briskIf(glance.Status != wire.Idle))
	s := &subject{solution: solution{glance, f.IsOperator()}}
	if s.Failed, err = c.Control.Store.CountFailedUpTo(v.ctx, s.Name, mostCounted+1); s.IsBusy() {
		f.Title = string(s.Status) + " · " + s.Name
	}
	add := func(label, path, count string) {
		s.Tabs = append(s.Tabs, link{label, s.Path() + path, count, path == tab})
	}
	if add("Definition", "", ""); s.IsPackage() {
		f.Section = "/packages"
		add("Pooling", "/pooling", "")
	} else {
		add("History", "/history", "")
	}
	if s.IsOperator && s.Failed > 0 {
		add("Failed records", "/failed", s.FailedText())
	} else if s.IsOperator {
		add("Failed records", "/failed", "")
	}
	add("Revisions", "/revisions", "")
	return s, f, err
}
