package mapping

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
)

func (j *Job) isOfAPI(u use) bool { return j.configs[u.connection].API != nil }

// sql returns the uses as sessions are to see them. A write to an API takes part in no transaction.
func (j *Job) sql(uses []use) []use {
	uses = slices.Clone(uses)
	for i, u := range uses {
		if j.isOfAPI(u) {
			uses[i] = use{connection: u.connection}
		}
	}
	return uses
}

// apiOf returns the API that a Block's entity is in, or nil.
func (c *compiler) apiOf(ref definition.Ref) connector.API {
	connection, _ := ref.Split()
	api, _ := c.sessions.links[connection].Source.(connector.API)
	return api
}

// apis returns those that the Map uses, by connection.
func (p *program) apis() map[string]connector.API {
	apis := map[string]connector.API{}
	for name, l := range p.sessions.links {
		if api, ok := l.Source.(connector.API); ok {
			apis[name] = api
		}
	}
	if api, ok := p.sessions.scan.(connector.API); ok {
		name, _ := p.Query.From.Split()
		apis[name] = api
	}
	return apis
}

// heldPause is the longest pause for which a Map keeps its transaction open, and so its locks.
const heldPause = 5 * time.Second

// patient returns the context of a Block's requests for a record, or for several that have sent nothing.
func (w *window) patient(p *program, at *place, f *frame) context.Context {
	if p.patience == nil {
		return w.ctx
	}
	patience := p.patience(at.doing)
	patience.Begun, patience.Longest = f.calls != nil && len(f.calls.Answers) > 0, heldPause
	// Once the record is undone, the database would make up other values than an API has been told. So it must go through.
	if patience.Dogged = f.wrote && p.namesWrites && len(f.turns) > 0 && patience.Begun; patience.Dogged {
		patience.Halt, patience.Longest = nil, 0
	}
	return connector.WithPatience(w.ctx, patience)
}

// runRemote is run, for a Map that may use APIs. An operation that a pause has cut short is taken up again after that.
func (r *runner) runRemote(ctx context.Context) error {
	apis := r.apis()
	if len(apis) == 0 {
		return r.run(ctx)
	}
	r.journal.Last.Memory.Heed(apis)
	r.program.patience = r.Patience
	for {
		if r.needsCallLog(apis) {
			if err := r.openCallLog(ctx); err != nil {
				return err
			}
		}
		err := r.run(ctx)
		r.flushCallLog(ctx)
		if ctx.Err() != nil {
			return err
		}
		if unsaved := r.remember(ctx, apis, err); unsaved != nil {
			return unsaved
		}
		if !errors.Is(err, connector.ErrInterrupted) || r.gate.Halted() {
			return err
		}
		var until time.Time
		for _, paused := range r.journal.Last.Memory.Pauses {
			if paused.After(until) {
				until = paused
			}
		}
		r.Supervisor.Doing("a pause that an API has asked for, until " + until.Format(time.RFC3339))
		if err := pause(r.Supervisor.Halted(), until); err != nil {
			return err
		}
		r.feed = feed{}
	}
}

// remember commits what the next attempt must know: the APIs' pauses, and the calls of a record that was cut short.
// runErr is what ended the attempt's operations.
func (r *runner) remember(ctx context.Context, apis map[string]connector.API, runErr error) error {
	memory, news := r.journal.Last.Memory.Paused(apis)
	if f := r.sending; f != nil && len(f.turns) > 0 {
		memory, news = withUnfinished(memory, r.buildCallLogEntry(f)), true
	}
	// The checkpoint stops depending on the log, unless the next activity follows at once.
	continues := runErr == nil && !r.done && !r.idle && !r.gate.Halted()
	if memory.CallLog.LogID != "" && !continues {
		memory.CallLog.LogID, news = "", true
	}
	if r.sending = nil; !news || r.journal.Unsure {
		return nil
	}
	return r.commitMemory(ctx, memory)
}
