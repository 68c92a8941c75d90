package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// Course is a run with how it went over time.
type Course struct {
	wire.Run
	// Resumes is the ID of the run that this one goes on from, if it does.
	Resumes string
	// Legs has one for each of the Steps.
	Legs []Leg
	// Samples run from its start to its end, or to now. Neither their times nor their counts ever fall.
	Samples []store.Sample
	// StopMail is nil if there has been none.
	StopMail *store.Delivery
}

// Leg is a step with its progress, and the time that it has taken, which is 0 if that is unknown.
type Leg struct {
	wire.Step
	store.Progress
	Took time.Duration
}

// Course returns that of one run.
func (c *Control) Course(ctx context.Context, id string) (course Course, err error) {
	stored, err := c.storedRun(ctx, id)
	if err != nil {
		return course, err
	}
	runs, err := c.show(ctx, stored)
	if err != nil {
		return course, err
	}
	if course.Run = runs[0]; stored.Origin != id && !stored.Reprocess {
		course.Resumes = stored.Origin
	}
	now := time.Now()
	spans, err := c.Store.Spans(ctx, id)
	if err != nil {
		return course, err
	}
	for i, step := range course.Steps {
		leg := Leg{Step: step}
		if i < len(stored.Progress) { // show may have read the run again
			leg.Progress = stored.Progress[i]
		}
		if i < len(spans) && !spans[i].From.IsZero() {
			if leg.Took = spans[i].Until.Sub(spans[i].From); step.Result == wire.InProgress {
				leg.Took = now.Sub(spans[i].From)
			}
		}
		course.Legs = append(course.Legs, leg)
	}
	samples, err := c.Store.Samples(ctx, id)
	if err != nil {
		return course, err
	}
	course.Samples = bounded(samples, course.StartedAt.Time, store.Sample{At: cmp.Or(course.EndedAt.Time, now), Processed: course.Processed})
	mail, err := c.Store.Delivery(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return course, nil
	}
	course.StopMail = &mail
	return course, err
}

// bounded drops the samples that an Agent's clock, or a report that came since the run was read, has put out of order.
func bounded(samples []store.Sample, start time.Time, end store.Sample) []store.Sample {
	kept := []store.Sample{{At: start}}
	for _, s := range samples {
		if last := kept[len(kept)-1]; s.At.After(last.At) && s.At.Before(end.At) && s.Processed >= last.Processed && s.Processed <= end.Processed {
			kept = append(kept, s)
		}
	}
	if !end.At.After(start) {
		end.At = start.Add(time.Millisecond)
	}
	return append(kept, end)
}
