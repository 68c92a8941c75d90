package replication

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// lane is one pair of sessions at work on an entity.
type lane struct {
	*copier
	*link
	// at is what is left of its range.
	at keyRange
	// fetches is how many rows it may look up at once.
	fetches int
}

// load takes one range after another through a link, for as long as the gate admits operations.
func (c *copier) load(ctx context.Context, through *link) error {
	l := &lane{copier: c, link: through, fetches: 1}
	defer l.doing("")
	if !c.plan.resumable() {
		defer c.gate.Hold()()
	}
	for l.admits() {
		claimed, err := l.claim(ctx)
		if claimed {
			err = l.loadRange(ctx)
		}
		if err != nil {
			c.faulted.Store(true)
		}
		if err != nil || !claimed {
			return err
		}
	}
	return nil
}

func (c *copier) halted() bool { return c.gate.Halted() || c.faulted.Load() }

// resumable is false for a scan that has no positions, and so cannot be handed to the next activity.
func (p *plan) resumable() bool { return len(p.key) > 0 || p.source.IsListing() }

// admits reports whether an operation may start.
func (c *copier) admits() bool { return !c.halted() && (!c.plan.resumable() || !c.gate.Spent()) }

// loadRange reads and writes in turn, each read overlapping the write before it.
func (l *lane) loadRange(ctx context.Context) error {
	q := l.query
	q.After, q.Until, q.Contended = l.at.After, l.at.Until, connector.IsSameSchema(l.source, l.target)
	// A row may refer to a later one, so as many as possible must arrive together.
	whole := l.plan.target.RefersToItself()
	pageRows := func(operations int) int {
		if s := l.state(); !whole {
			return s.Pace.Size() * operations
		}
		return step.MostRows
	}

	// A thin pass needs the source between its pages.
	ahead, read := func() {}, func() (*sheet, error) {
		const mostKeys = 1 << 16
		q.After, q.Most = l.at.After, min(pageRows(1), mostKeys)
		page, err := step.ReadPage(ctx, l.source, q, step.OperationBytes)
		if err != nil {
			return nil, fmt.Errorf("read the source: %w", err)
		}
		return l.prepare(ctx, page), nil
	}
	if !l.thin {
		reader, err := step.NewReader(ctx, l.source, q, l.prepare)
		if err != nil {
			return err
		}
		defer reader.Close(l.Supervisor, l.plan.spec.Name)
		if reader.Whole = whole; !whole {
			reader.Bytes = l.crew.pageBytes(l.state().Method)
		}
		ahead, read = func() { reader.Start(pageRows(step.Growth)) }, func() (*sheet, error) { return reader.Take(pageRows(step.Growth)) }
	}

	var current *sheet
	for ended := false; !ended && l.admits(); {
		var err error
		if current == nil {
			l.doing("the query of " + l.plan.spec.Name)
			if current, err = read(); err != nil || l.halted() {
				return err
			}
		}
		if l.gate.Pass(); !current.Last && !l.gate.Spent() {
			ahead()
		}
		if ended, err = l.write(ctx, current); err != nil {
			return err
		}
		if current.next == current.Rows.Len() && !current.Last {
			current = nil
		}
	}
	return nil
}

// write is one operation: it commits as many of the sheet's rows as the pace allows, and reports whether the range has ended.
func (l *lane) write(ctx context.Context, from *sheet) (ended bool, err error) {
	l.doing("the write to " + l.plan.spec.Into)
	began, s, at := time.Now(), l.state(), l.at
	p, err := l.choose(ctx, from, s)
	if err != nil {
		return false, err
	}
	var retries []uint64
	err = l.journal.CommitBeside(ctx, l.target, func() (err error) {
		retries, err = l.apply(ctx, from, p, s)
		if err != nil || len(p.places) == 0 {
			return err
		}
		return connector.VerifyColumns(ctx, l.target, l.plan.target)
	}, func(next *checkpoint) (err error) {
		switch {
		case p.until != nil:
			at.After = p.until
		case p.hi > p.lo && from.After != nil:
			at.After = from.After(p.hi - 1)
		}
		ended = from.Last && p.hi == from.Rows.Len() && p.until == nil
		l.count(next, p)
		next.State.reach(at, ended)
		next.State.retry(retries...)
		next.State.Pace.Observe(p.hi-p.lo, time.Since(began))
		if s.Method != stage { // a file is not read until its rows are published
			next.Folder, err = l.plan.drop.Advance(ctx, next.Folder, at.After, ended)
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("write to %s: %w", l.plan.spec.Into, err)
	}
	from.next, l.at = p.hi, at
	return ended, l.advance()
}

// count enters a portion's rows and failures. Net change leaves the old rows uncounted.
func (l *lane) count(next *checkpoint, p *portion) {
	s, before, processed := &next.State, next.Failures, p.hi-p.lo
	for row := 0; row < len(p.places) && len(p.rows.failed) > 0; row++ {
		f, failed := p.rows.failed[row]
		if !failed {
			continue
		}
		next.Fail(f.Failure)
		// A key that a database's row cannot be given never was in the target. A file's may be a slip.
		s.Blind = s.Blind || (!f.keyed && l.plan.source.IsListing())
		if next.Mark != nil && len(s.Retry) <= mostRetries {
			s.retry(hashKey(p.rows.Rows, row, l.plan.key))
		}
	}
	if l.floor != step.Beginning {
		processed = len(p.places)
	}
	if s.Method != stage { // staged rows count once they are published
		next.Processed, next.Failed = next.Processed+int64(processed), next.Failed+next.Failures-before
	}
	s.Superseded += p.supersededCount
	s.Read, s.Gone = s.Read+int64(p.hi-p.lo), s.Gone+int64(len(p.before))
}
