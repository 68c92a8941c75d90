package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	// lineInterval is how often a step gets a line where there is no terminal.
	lineInterval = 5 * time.Second
	// longWait is how long a run must wait for one thing before that is worth a line.
	longWait = 500 * time.Millisecond
)

// progress shows a run as it goes: a bar for each step on a terminal, and plain lines otherwise.
type progress struct {
	// bars and terminal are nil where there is no terminal.
	bars     *mpb.Progress
	terminal io.Writer
	steps    map[string]*stepView
	// updated is the time of the last update, before which any step that is new had not begun.
	updated time.Time

	waitingFor, announced string
	waitingSince          time.Time

	mu  sync.Mutex
	out io.Writer // guarded by mu
}

type stepView struct {
	bar     *mpb.Bar
	figures atomic.Pointer[string]
	ended   bool
	// The rate counts from began, when the step was at firstRead: after a resume or a crash, that is not row 0.
	began     time.Time
	firstRead int64
	// The last plain line was written at lineTime, for lineRead rows.
	lineTime time.Time
	lineRead int64
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, steps: map[string]*stepView{}}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.bars = mpb.New(mpb.WithOutput(out), mpb.WithWidth(30))
		p.out, p.terminal = p.bars, out
	}
	return p
}

func (p *progress) say(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	sayTo(p.out, format, args...)
}

// interrupted takes the cursor back over the ^C that a terminal echoes, which would shift the next bars.
func (p *progress) interrupted() {
	if p.terminal != nil {
		fmt.Fprint(p.terminal, "\r")
	}
}

func (p *progress) update(run store.Run, shown wire.Run) {
	for i, step := range run.Steps {
		view := p.steps[step.Name]
		if view == nil {
			view = &stepView{began: p.updated, lineTime: time.Now()}
			if p.updated.IsZero() {
				view.began, view.firstRead = time.Now(), run.Progress[i].Read
			}
			p.steps[step.Name] = view
		}
		if !view.ended {
			p.updateStep(view, step, run.Progress[i])
		}
	}
	p.updated = time.Now()
	// An ordinary run's operations come and go too fast to mention.
	if waiting := fmt.Sprint(shown.Status, shown.Details, shown.Processed); waiting != p.waitingFor {
		p.waitingFor, p.waitingSince = waiting, time.Now()
	}
	notable := shown.Status == wire.Stopping || run.Fault != "" || time.Since(p.waitingSince) > lineInterval
	if line := fmt.Sprintf("%s. %s", shown.Status, shown.Details); shown.Status != "" && notable && line != p.announced && time.Since(p.waitingSince) > longWait {
		p.announced = line
		p.say("%s", line)
	}
}

func (p *progress) updateStep(view *stepView, step wire.Step, at store.Progress) {
	figures := view.describe(step, at)
	view.figures.Store(&figures)
	switch view.ended = step.Result != wire.InProgress; {
	case view.ended:
		if view.bar != nil {
			view.bar.Abort(true)
		}
		p.say("%s: %s, %s", step.Name, step.Result, records(step.Processed))
	case p.bars != nil:
		if view.bar == nil {
			view.bar = p.bars.AddBar(0,
				mpb.PrependDecorators(decor.Name(fmt.Sprintf("%.30s", printable(step.Name)))),
				mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *view.figures.Load() })))
		}
		view.bar.SetTotal(max(at.Total, at.Read+1), false) // the total is an estimate
		view.bar.SetCurrent(min(at.Read, at.Total))
	case time.Since(view.lineTime) >= lineInterval && at.Read != view.lineRead:
		view.lineTime, view.lineRead = time.Now(), at.Read
		p.say("%s: %s", step.Name, figures)
	}
}

func (v *stepView) describe(step wire.Step, at store.Progress) string {
	text := count(at.Read)
	if at.Total >= at.Read && at.Total > 0 {
		text += " of " + count(at.Total)
	}
	if step.Processed > 0 {
		v.firstRead = max(v.firstRead, at.Read-step.Processed)
	}
	if rate := float64(at.Read-v.firstRead) / time.Since(v.began).Seconds(); rate > 0 {
		text += ", " + count(int64(rate+0.5)) + "/s"
		if at.Total > at.Read {
			text += fmt.Sprintf(", %s left", time.Duration(float64(at.Total-at.Read)/rate+0.5)*time.Second)
		}
	}
	if step.Failed > 0 {
		text += ", " + count(step.Failed) + " failed"
	}
	return text
}

func (p *progress) close() {
	if p.bars == nil {
		return
	}
	for _, view := range p.steps {
		if view.bar != nil {
			view.bar.Abort(true)
		}
	}
	p.bars.Wait()
}
