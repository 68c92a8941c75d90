package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

type runView struct {
	frame
	control.Course
	// Latest is its Solution, while this is that one's latest run.
	Latest   *solution
	Chart    *chart
	Timeline []moment
	// Workflow is its address in Temporal's Web UI, if there is one.
	Workflow string
}

// moment is an entry of a run's timeline.
type moment struct {
	At         time.Time
	What, Note string
	// Tone is a result or a status, for its colour.
	Tone string
}

func (c *Console) runPage(v *visit) error {
	course, err := c.Control.Course(v.ctx, v.PathValue("id"))
	if err != nil {
		return err
	}
	mailDue := course.StopMail != nil && course.StopMail.SentAt.IsZero() && course.StopMail.LastError == ""
	view := runView{Course: course, Chart: throughput(course),
		frame: v.frame(label(course.Phase())+" · run of "+course.Solution, "/history", briskIf(course.Result == wire.InProgress || mailDue))}
	view.Timeline = c.timeline(course, view.IsOperator())
	switch glance, err := c.Control.Glance(v.ctx, course.Solution); {
	case err != nil && control.KindOf(err) != control.NotFound: // the runs of a Solution outlive it
		return err
	case glance.LastRun != nil && glance.LastRun.ID == course.ID:
		view.Latest = &solution{glance, view.IsOperator()}
	}
	if c.TemporalUI != "" {
		view.Workflow = fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/history", c.TemporalUI, url.PathEscape(c.Namespace), wire.WorkflowID(course.Solution), url.PathEscape(course.ID))
	}
	return v.show("run", &view)
}

func throughput(course control.Course) *chart {
	if course.Processed == 0 {
		return nil
	}
	points := rates(course.Samples)
	peak := slices.MaxFunc(points, func(a, b point) int { return cmp.Compare(a.value, b.value) }).value
	c := newChart(points[0].at, points[len(points)-1].at, peak, curve{"Records", points})
	c.Summary = "Records a second, at most " + figure(peak)
	if !course.StopRequestedAt.IsZero() {
		c.Marks = []string{c.x(course.StopRequestedAt.Time)}
	}
	return c
}

// timeline gives a mail server's error only to those whom the API would.
func (c *Console) timeline(course control.Course, isOperator bool) []moment {
	started := moment{At: course.StartedAt.Time, What: "Started", Tone: string(wire.Running)}
	if course.Reprocess {
		started.What = "Started, to reprocess failed records"
	} else if course.Resumes != "" {
		started.What = "Resumed"
	}
	if course.StartedBy != "" {
		started.Note = "by " + course.StartedBy
	}
	moments := []moment{started}
	if !course.StopRequestedAt.IsZero() {
		asked := moment{At: course.StopRequestedAt.Time, What: "Stop requested", Note: "by " + cmp.Or(course.StoppedBy, "an unnamed client"), Tone: string(wire.Stopping)}
		if course.Forced && course.ForcedAt.IsZero() {
			asked.What = "Stop requested, and forced"
		}
		if course.Reason != "" {
			asked.Note += ": “" + course.Reason + "”"
		}
		moments = append(moments, asked)
	}
	if !course.ForcedAt.IsZero() {
		note := "by " + cmp.Or(course.ForcedBy, "an unnamed client")
		moments = append(moments, moment{At: course.ForcedAt.Time, What: "Forced", Note: note, Tone: string(wire.Stopping)})
	}
	if course.Result != wire.InProgress {
		moments = append(moments, moment{At: course.EndedAt.Time, What: label(course.Result), Tone: string(course.Result)})
	}
	slices.SortStableFunc(moments[1:], func(a, b moment) int { return a.At.Compare(b.At) }) // a stop may come late
	switch mail := course.StopMail; {
	case mail == nil:
	case mail.SentAt.IsZero():
		queued := moment{At: mail.QueuedAt, What: "Mail queued", Note: "to " + mail.To, Tone: string(wire.Queued)}
		if mail.LastError != "" && isOperator {
			queued.Note += ". The last try failed: " + mail.LastError
		}
		moments = append(moments, queued)
	default:
		sent := moment{At: mail.SentAt, What: "Mail sent", Note: "to " + mail.To, Tone: string(wire.CompletedSuccessfully)}
		if c.MailIsFiled {
			sent.Note += ", as a file in the state folder's outbox, since no mail server is set"
		}
		moments = append(moments, sent)
	}
	return moments
}
