package console

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/pool"
)

func (c *Console) packagesPage(v *visit) error {
	pools, err := c.Control.PoolsNow(v.ctx)
	if err != nil {
		return err
	}
	return v.show("packages", struct {
		frame
		Pools []control.Pool
	}{v.frame("Service packages", "/packages", calm), pools})
}

// limit writes one of a pool's counts.
func limit(n int) string {
	if n == pool.Unlimited {
		return "no limit"
	}
	return figure(float64(n))
}

// field is one of a pool's limits in its form.
type field struct{ Key, Label, Hint, Value, Problem string }

type limitFields struct{ Idle, Active, Wait field }

func (f *limitFields) All() []*field { return []*field{&f.Idle, &f.Active, &f.Wait} }

func newLimitFields(idle, active, wait string) *limitFields {
	return &limitFields{
		Idle:   field{Key: "max_idle", Label: "Maximum idle requestors", Value: idle, Hint: "Kept warm in each process. No more than the maximum active; -1 for no limit."},
		Active: field{Key: "max_active", Label: "Maximum active requestors", Value: active, Hint: "In use at once, across all processes. -1 for no limit, so that nobody waits."},
		Wait:   field{Key: "max_wait", Label: "Maximum wait (in seconds)", Value: wait, Hint: "Then the request fails. 0 fails at once; -1 waits for as long as it takes."},
	}
}

// readLimits returns the form's limits, or nil if any field has a Problem.
func readLimits(v *visit) (*definition.Pool, *limitFields) {
	value := func(key string) string { return strings.TrimSpace(v.PostForm.Get(key)) }
	form := newLimitFields(value("max_idle"), value("max_active"), value("max_wait"))
	limits := &definition.Pool{MaxIdle: new(definition.Count), MaxActive: new(definition.Count), MaxWait: new(definition.Patience)}
	if err := limits.MaxIdle.UnmarshalText([]byte(form.Idle.Value)); err != nil {
		form.Idle.Problem, *limits.MaxIdle = sentence(err.Error()), 0
	}
	if err := limits.MaxActive.UnmarshalText([]byte(form.Active.Value)); err != nil {
		form.Active.Problem, *limits.MaxActive = sentence(err.Error()), pool.Unlimited
	}
	if limits.MaxWait.UnmarshalText([]byte(form.Wait.Value)) != nil {
		form.Wait.Problem = "Write a number of seconds, or -1 for no limit."
	}
	if broken, is := errors.AsType[*pool.LimitError](pool.Limits{MaxIdle: int(*limits.MaxIdle), MaxActive: int(*limits.MaxActive)}.Validate()); is {
		for _, f := range form.All() {
			if f.Key == broken.Key {
				f.Problem = closed(f.Label + " " + strings.ReplaceAll(broken.Problem, form.Active.Key, strings.ToLower(form.Active.Label)))
			}
		}
	}
	if cmp.Or(form.Idle.Problem, form.Active.Problem, form.Wait.Problem) != "" {
		return nil, form
	}
	return limits, form
}

type poolingView struct {
	frame
	Subject *subject
	Pool    control.Pool
	Fields  *limitFields
	// Base is the revision that saving takes the place of.
	Base  int64
	Chart *chart
}

func (p poolingView) LongestWait() time.Duration {
	return time.Duration(p.Pool.LongestWaitMs) * time.Millisecond
}

func (c *Console) pooling(v *visit) (view poolingView, err error) {
	if view.Pool, err = c.Control.Pool(v.ctx, v.name()); err != nil {
		return view, err
	}
	view.Subject, view.frame, err = c.subject(v, "/pooling")
	now := time.Now()
	c.trends.note(v.name(), now, view.Pool.Figures)
	view.Pace, view.Base, view.Chart = 2*brisk, view.Pool.Revision, c.trends.chart(v.name(), now)
	wait := "-1"
	if view.Pool.MaxWaitMs != pool.Unlimited {
		wait = strconv.FormatFloat(float64(view.Pool.MaxWaitMs)/1000, 'f', -1, 64)
	}
	view.Fields = newLimitFields(strconv.Itoa(view.Pool.MaxIdle), strconv.Itoa(view.Pool.MaxActive), wait)
	return view, err
}

func (c *Console) poolingPage(v *visit) error {
	view, err := c.pooling(v)
	if err != nil {
		return err
	}
	return v.show("pooling", view)
}

func (c *Console) checkLimits(v *visit) error {
	_, form := readLimits(v)
	return v.render(http.StatusOK, "pooling", "checked", form)
}

func (c *Console) saveLimits(v *visit) error {
	base, _ := strconv.ParseInt(v.PostForm.Get("revision"), 10, 64) // there is no revision 0
	limits, form := readLimits(v)
	if limits != nil {
		applied, err := c.Control.SetLimits(v.ctx, v.caller.Email, v.name(), base, *limits)
		if err != nil {
			return err
		}
		return v.saved(applied)
	}
	if v.scripted {
		return v.render(http.StatusUnprocessableEntity, "pooling", "checked", form)
	}
	view, err := c.pooling(v)
	if err != nil {
		return err
	}
	view.Fields, view.Base = form, base
	return v.render(http.StatusUnprocessableEntity, "pooling", "layout", view)
}

func (c *Console) clearPool(v *visit) error {
	_, err := c.Control.ClearPool(v.ctx, v.name())
	return v.done(err, "Cleared the pool. Busy requestors are destroyed as they come back.")
}
