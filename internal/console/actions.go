package console

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

func (c *Console) start(v *visit) error  { return c.begin(v, false, "Started %s.") }
func (c *Console) resume(v *visit) error { return c.begin(v, true, "Resumed %s.") }

func (c *Console) begin(v *visit, resume bool, words string) error {
	run, err := c.startRun(v, wire.Start{Solution: v.name(), Resume: resume, By: v.caller.Email})
	if err == nil && strings.HasPrefix(v.back(), "/runs/") { // that page is of the run before
		return v.redirect("/runs/" + run.ID)
	}
	return v.done(err, words, v.name())
}

// startRun rejects a form whose page showed an earlier run as the last one.
func (c *Console) startRun(v *visit, start wire.Start) (wire.Run, error) {
	if v.PostForm.Has("run") {
		return c.Control.StartAfter(v.ctx, v.PostForm.Get("run"), start)
	}
	return c.Control.Start(v.ctx, start)
}

func (c *Console) stop(v *visit) error  { return c.sendStop(v, false) }
func (c *Console) force(v *visit) error { return c.sendStop(v, true) }

func (c *Console) sendStop(v *visit, force bool) error {
	const longestReason = 2000
	stop := wire.Stop{By: v.caller.Email, Reason: v.PostForm.Get("reason"), Force: force}
	if utf8.RuneCountInString(stop.Reason) > longestReason {
		return control.Refuse(control.Invalid, "a reason may have up to %d characters", longestReason)
	}
	run, err := c.Control.Stop(v.ctx, v.name(), v.PostForm.Get("run"), stop)
	switch {
	case force && run.ForcedBy != "" && run.ForcedBy != stop.By:
		return v.done(err, "%s had already forced the stop of %s.", run.ForcedBy, v.name())
	case force:
		return v.done(err, "Forced the stop of %s.", v.name())
	case run.StoppedBy != "" && run.StoppedBy != stop.By:
		return v.done(err, "%s had already asked %s to stop.", run.StoppedBy, v.name())
	default:
		return v.done(err, "Asked %s to stop. You get an email once it has.", v.name())
	}
}

func (c *Console) pause(v *visit) error {
	_, err := c.Control.SetPaused(v.ctx, v.name(), true)
	return v.done(err, "Paused %s.", v.name())
}

func (c *Console) unpause(v *visit) error {
	_, err := c.Control.SetPaused(v.ctx, v.name(), false)
	return v.done(err, "Unpaused %s.", v.name())
}

func (c *Console) remove(v *visit) error {
	if _, err := c.Control.Remove(v.ctx, v.name()); err != nil {
		return err
	}
	if strings.HasPrefix(v.back(), "/packages/") {
		return v.redirect("/packages")
	}
	return v.redirect(home)
}
