package mapping

import (
	"context"
	"errors"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// Rehearsal is what one record would do.
type Rehearsal struct {
	Map  string `json:"map"`
	Key  string `json:"key,omitempty"`
	Line int    `json:"line,omitempty"`
	// Blocks are those that it would reach, in order.
	Blocks []Act `json:"blocks"`
	Fails  bool  `json:"fails"`
}

// Act is what one Block would do with a record.
type Act struct {
	Block string `json:"block"`
	Does  string `json:"does"`
}

var errRehearsed = errors.New("rolled back")

// DryRun takes the first records that a run would through each Map, in a transaction that it rolls back.
func (j *Job) DryRun(ctx context.Context, storeID string, shelf func(name string) step.Shelf, limit int) (all []Rehearsal, err error) {
	installation := step.Installation{TakeOver: true}     // a dry run commits nothing
	if _, err := j.Order(ctx, installation); err != nil { // before any session that could create a file
		return nil, err
	}
	for _, m := range j.solution.Maps {
		rehearsals, ended, err := j.rehearse(ctx, m, storeID, shelf(m.Name), limit)
		if all = append(all, rehearsals...); err != nil || ended {
			return all, err
		}
	}
	return all, nil
}

func (j *Job) rehearse(ctx context.Context, m definition.Map, storeID string, shelf step.Shelf, limit int) (all []Rehearsal, ended bool, err error) {
	s, err := j.connect(ctx, m, connector.ReadWrite, connector.Tag{})
	if err != nil {
		return nil, false, err
	}
	defer s.close()
	task := step.Task{Key: j.key(storeID, m.Name), Shelf: shelf}
	last, err := step.Peek[state](ctx, s.ledger, task.Key)
	if err != nil {
		return nil, false, err
	}
	p, _, err := j.compileTask(ctx, m, s, task, checkpoint{Folder: last.Folder})
	if errors.Is(err, step.ErrNoColumns) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	frames, err := firstRecords(ctx, p, task, last.Mark, limit)
	if err != nil {
		return nil, false, err
	}
	err = s.Transact(ctx, func() error {
		for _, f := range frames {
			kept := p.source.keep(f)
			r := Rehearsal{Map: m.Name, Key: kept.Key, Line: kept.Line, Blocks: []Act{}}
			trace := func(label, what string) { r.Blocks = append(r.Blocks, Act{Block: label, Does: what}) }
			if f.decided {
				trace(f.block, "failed: "+f.cause.Error())
			}
			if _, err := p.play(ctx, []*frame{f}, trace); err != nil {
				return err
			}
			r.Fails = f.status == failed
			verdict, _ := errors.AsType[verdictError](f.cause)
			if all, ended = append(all, r), verdict.endsRun; ended || f.status == exited {
				break
			}
		}
		return errRehearsed
	})
	if errors.Is(err, errRehearsed) {
		err = nil
	}
	return all, ended, err
}

// firstRecords reads what a new pass would take first.
func firstRecords(ctx context.Context, p *program, task step.Task, last *step.Mark, limit int) (frames []*frame, err error) {
	mark, undone, err := p.source.beginChanges(ctx, last, task.Shelf)
	if err != nil {
		return nil, err
	}
	handled := &versions{}
	if p.source.netChange != nil {
		if handled, err = openVersions(ctx, p, task.Key); err != nil {
			return nil, err
		}
	}
	q, prepare := p.source.scan(mark)
	if drop := p.source.drop; drop != nil {
		q.After = drop.Mark.At
	}
	cursor, err := p.source.session.Scan(ctx, q)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	for size, last := limit, false; !last && len(frames) < limit; size = min(2*size, step.MostRows) {
		read, err := cursor.Next(ctx, connector.Limit{Rows: size, Bytes: step.OperationBytes})
		if err != nil {
			return nil, err
		}
		fresh, err := handled.unhandled(ctx, prepare(read).frames, undone)
		if err != nil {
			return nil, err
		}
		frames, last = append(frames, fresh...), read.Last
	}
	return frames[:min(len(frames), limit)], nil
}
