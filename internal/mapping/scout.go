package mapping

import (
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/step"
)

// scout takes each page through the Map's first Blocks as it is read, while the page before it is being written.
// Those Blocks write nothing and read nothing that the Map writes, so when they run makes no difference.
type scout struct {
	*program
	pace step.Pace
}

// leading returns how many Blocks a scout may run. Where few records will be taken at once, that is none.
func (p *program) leading() int {
	if p.way.single != "" || len(p.waits) > 0 || p.source.netChange != nil {
		return 0
	}
	return max(slices.IndexFunc(p.blocks, func(b block) bool { return !p.isPure(b) }), 0)
}

func (p *program) isPure(blocks ...block) bool {
	return !slices.ContainsFunc(blocks, func(b block) bool {
		switch b := b.(type) {
		case *let:
			return false
		case *leave:
			return b.exits
		case *branch:
			return !p.isPure(b.then...) || !p.isPure(b.otherwise...)
		case *lookup:
			return b.search != nil || b.table.link.within != nil || p.writesTo(b.table.entity.Database)
		default:
			return true
		}
	})
}

// run gets as far as one operation's time and one window's budget allow. It leaves the rest, and any error, to the windows.
func (s *scout) run(ctx context.Context, frames []*frame) {
	for began := time.Now(); s.ahead > 0 && len(frames) > 0 && time.Since(began) < step.OperationTime; {
		w := s.newWindow(ctx, frames[:min(len(frames), s.pace.Size())], nil)
		w.doing = func(string) {}
		windowBegan := time.Now()
		if w.run(s.blocks[:s.ahead], w.frames) != nil {
			return
		}
		s.pace.Observe(len(w.frames), time.Since(windowBegan))
		for _, f := range w.frames[:w.limit] {
			f.scouted, f.decided = f.slots, f.status != going
		}
		if frames = frames[w.limit:]; w.limit < len(w.frames) {
			return
		}
	}
}
