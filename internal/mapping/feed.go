package mapping

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// feed is where a runner's new records come from.
type feed struct {
	reader *step.Reader[*page]
	// page holds those that have been read and not yet taken, and passed counts its rows that are behind the position.
	page   *page
	passed int
	// versions is nil without net change.
	versions *versions
	// failing holds the identities of the records that earlier runs failed.
	failing map[int64]bool
	// exhausted says that there is nothing left to reprocess.
	exhausted bool
}

func (f *feed) close(r *runner) {
	if f.reader != nil {
		f.reader.Close(r.Supervisor, r.source.name)
	}
}

// pageRows has a floor, so that small windows still share an operation, and a ceiling past which they gain nothing.
func (r *runner) pageRows() int {
	const fewest, most = 256, 8192
	return min(max(r.journal.Last.State.Pace.Size()*step.Growth, fewest), most)
}

// admit is one operation on the query's records.
func (r *runner) admit(ctx context.Context) error {
	f := &r.feed
	if f.reader == nil {
		if err := r.openQuery(ctx); err != nil || r.gate.Halted() {
			return err
		}
	}
	if f.page == nil {
		if err := r.turnPage(ctx); err != nil || r.gate.Halted() {
			return err
		}
	}
	p := f.page
	if !p.Last && len(p.frames) < min(r.room(0), r.gate.Room()) {
		f.reader.Start(r.pageRows())
	}
	return r.commit(ctx, func(next *checkpoint) error {
		taken, err := r.carry(ctx, next, p.frames, false)
		if err != nil {
			return err
		}
		f.supersede(&next.Pending, taken, r.source)
		next.State.RemainingKeys = next.State.RemainingKeys.removeKeys(taken)
		passed := p.Rows.Len()
		if p.frames = p.frames[len(taken):]; len(p.frames) > 0 {
			passed = p.frames[0].row
		} else {
			next.State.Loaded, f.page = next.State.Loaded || p.Last, nil
		}
		if passed > 0 {
			next.State.Position = step.PrivateBytes(p.After(passed - 1))
		}
		next.State.Read, f.passed = next.State.Read+int64(passed-f.passed), passed
		position := connector.Position(next.State.Position)
		next.Folder, err = r.source.drop.Advance(ctx, next.Folder, position, p.Last && f.page == nil)
		if err != nil || f.versions == nil {
			return err
		}
		return f.versions.remember(ctx, taken)
	})
}

// supersede outdates the failure of any earlier record with the key of one that has been taken, since
// reprocessing that would put old values over new. The handover has the failures of those taken, in order.
func (f *feed) supersede(h *step.Handover, taken []*frame, s *source) {
	failures, latest := 0, map[int64]int{}
	for _, record := range taken {
		identity := record.kept.Identity
		if f.failing[identity] {
			h.Handled, f.failing[identity] = append(h.Handled, identity), false
		}
		if at, ok := latest[identity]; ok {
			h.Failures[at].Outdated = true
		}
		if record.status != failed {
			continue
		}
		if readable(record) && s.hasKey(record.values) {
			latest[identity], f.failing[identity] = failures, true
		}
		failures++
	}
}

func (r *runner) turnPage(ctx context.Context) error {
	f := &r.feed
	r.Supervisor.Doing("the query of " + r.source.name)
	p, err := f.reader.Take(r.pageRows())
	if err == nil {
		p.frames = r.journal.Last.State.RemainingKeys.selectFrames(p.frames)
		err = r.observe(p)
	}
	if err == nil && f.versions != nil {
		p.frames, err = f.versions.unhandled(ctx, p.frames, step.Unstamped)
	}
	f.page, f.passed = p, 0
	return err
}

func (r *runner) openQuery(ctx context.Context) (err error) {
	f := &r.feed
	if r.source.netChange != nil {
		if f.versions, err = openVersions(ctx, r.program, r.Key); err != nil {
			return err
		}
	}
	switch shape := r.journal.Last.State.Shape; {
	case shape == "":
		if err := r.begin(ctx); err != nil || r.gate.Halted() {
			return err
		}
	case shape != r.source.shape() || (f.versions != nil && f.versions.table == nil):
		return fmt.Errorf("%w: run the Solution again from its start", step.ErrChanged)
	case f.versions != nil && !r.journal.Last.State.HashedKeys:
		if err := r.commit(ctx, func(next *checkpoint) error { return r.upgradeVersions(ctx, next) }); err != nil {
			return err
		}
	}
	var identities []int64
	if len(r.source.key) > 0 { // without a key, equal rows are different records
		if identities, err = r.Shelf.Identities(ctx); err != nil {
			return connector.Passing(err)
		}
	}
	foreignReferences, err := r.loadForeignReferences(ctx)
	if err != nil {
		return err
	}
	for _, ref := range foreignReferences {
		if !ref.IsWaiting {
			identities = append(identities, ref.Identity)
		}
	}
	f.failing = make(map[int64]bool, len(identities))
	for _, identity := range identities {
		f.failing[identity] = identity != 0
	}
	last := r.journal.Last
	q, prepare := r.source.scan(last.Mark)
	if q.UpTo, err = record.Decode(last.State.UpTo); err != nil {
		return err
	}
	q.After = connector.Position(last.State.Position)
	q.Eager = r.way.single == "" && len(r.program.waits) == 0 && r.gate.Room() == math.MaxInt
	ahead := scout{program: r.program}
	ctx = connector.WithPatience(ctx, r.Patience("the query of "+r.source.name))
	f.reader, err = step.NewReader(ctx, r.source.session, q, func(ctx context.Context, read connector.Page) *page {
		p := prepare(read)
		ahead.run(ctx, p.frames)
		return p
	})
	return err
}

// begin starts a pass. What it reads first is only preparation, so a stop ends that at once.
func (r *runner) begin(ctx context.Context) error {
	r.Supervisor.Doing("the query of " + r.source.name)
	mark, undone, err := r.source.beginChanges(r.Supervisor.Halted(), r.journal.Last.Mark, r.Shelf)
	if err != nil {
		return err
	}
	upTo, err := r.lastKey(r.Supervisor.Halted())
	if err != nil || r.gate.Halted() {
		return err
	}
	initialKeys, err := r.readInitialKeys(r.Supervisor.Halted(), mark)
	if err != nil || r.gate.Halted() {
		return err
	}
	return r.commit(ctx, func(next *checkpoint) (err error) {
		// Records that an earlier run kept may have been counted in this run, but they were no part of this pass.
		next.Pass, next.Failures, next.Mark = r.journal.Blank().Pass, 0, mark
		next.State.Shape, next.State.UpTo, next.State.RemainingKeys = r.source.shape(), upTo, initialKeys
		next.State.Notes = r.listNotes()
		if !r.skipsProcessed() { // the pass writes every record again, whatever an earlier one has written
			next.Memory.Replay.Logs = nil
		}
		if message := r.journal.Missing.Describe(); message != "" && r.skipsProcessed() {
			next.State.Notes = append(slices.Clip(next.State.Notes), message)
		}
		next.Pending.Complete = len(r.source.key) == 0 && r.source.drop.Whole() // nothing shows which row is the mended version of a failed one
		var position connector.Position
		next.Folder, position, err = r.source.drop.Begin(ctx, next.Folder)
		next.State.Position = step.PrivateBytes(position)
		if err != nil || r.feed.versions == nil {
			return err
		}
		if err := r.feed.versions.begin(ctx, undone); err != nil {
			return err
		}
		return r.upgradeVersions(ctx, next)
	})
}

// beginChanges is step.NetChange.Begin. Without net change, it leaves the Mark for when that comes back.
func (s *source) beginChanges(ctx context.Context, last *step.Mark, shelf step.Shelf) (*step.Mark, step.Stamp, error) {
	if s.netChange == nil {
		return last, step.Unstamped, nil
	}
	rewinds, err := shelf.Rewinds(ctx)
	if err != nil {
		return nil, 0, connector.Passing(err)
	}
	mark, undone, err := s.netChange.Begin(ctx, s.session, s.query, last, rewinds)
	return &mark, undone, err
}

// lastKey returns where the scan is to end, or nil if it needs no end.
func (p *program) lastKey(ctx context.Context) ([]byte, error) {
	if !p.bounded() {
		return nil, nil
	}
	s := p.source
	l := connector.Lookup{Entity: s.entity, Values: record.NewCountedBatch(0, 1, nil), Columns: connector.Select(s.entity.Columns, s.query.Key), Most: 1}
	for _, name := range s.query.Key {
		l.OrderBy = append(l.OrderBy, connector.Order{Column: name, Descending: true})
	}
	found, err := s.session.(connector.Finder).Lookup(ctx, l)
	if err != nil || len(found.For) == 0 {
		return nil, err
	}
	return record.Encode(nil, found.Rows.Row(0)...), nil
}
