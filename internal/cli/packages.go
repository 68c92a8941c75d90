package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// checkedPackage is what sluice check says of a Service package.
type checkedPackage struct {
	Pool     definition.Pool  `json:"pool"`
	Services []checkedService `json:"services"`
}

type checkedService struct {
	Name    string              `json:"name"`
	Method  string              `json:"method"`
	Path    string              `json:"path"`
	Message bool                `json:"message"`
	Public  bool                `json:"public"`
	Timeout definition.Duration `json:"timeout"`
}

func checkPackage(ctx context.Context, def definition.Solution, env systems.Environment) (*checkedPackage, error) {
	if err := mapping.NewPackage(def, env).Check(ctx); err != nil {
		return nil, err
	}
	l := def.Limits()
	c := &checkedPackage{Services: []checkedService{}, Pool: definition.Pool{
		MaxIdle: new(definition.Count(l.MaxIdle)), MaxActive: new(definition.Count(l.MaxActive)),
		MaxWait: new(definition.Patience(l.MaxWait)), IdleTimeout: new(definition.Patience(l.IdleTimeout)),
	}}
	for _, s := range def.Services {
		e := s.Endpoint()
		c.Services = append(c.Services, checkedService{
			Name: s.Name, Method: e.Method, Path: service.Prefix + def.Name + e.Path,
			Message: s.Message != nil, Public: def.IsPublic(s), Timeout: definition.Duration(s.TimeLimit()),
		})
	}
	return c, nil
}

func (c *checkedPackage) lines() []string {
	p := c.Pool
	lines := []string{fmt.Sprintf("pool: max_idle %d, max_active %d, max_wait %s, idle_timeout %s", *p.MaxIdle, *p.MaxActive, p.MaxWait, p.IdleTimeout)}
	for _, s := range c.Services {
		kind, access := "request", "needs a token"
		if s.Message {
			kind = "message"
		}
		if s.Public {
			access = "public"
		}
		lines = append(lines, fmt.Sprintf("%s <- %s %s: %s, %s, timeout %s", s.Name, s.Method, s.Path, kind, access, s.Timeout))
	}
	return lines
}

// reprocessMessages waits for their ends, as reprocessing a Solution does for its run's.
func (a *app) reprocessMessages(ctx context.Context, stored store.Solution) error {
	reopened, err := a.control.ReprocessMessages(ctx, stored.Name, store.Unbounded)
	if err != nil {
		return err
	}
	if reopened.Count > 0 {
		a.say("Messages handed to %s: %s. Waiting for them to end; Ctrl-C leaves them running.", wire.AgentInWords(stored.Applied.Agent), count(int64(reopened.Count)))
	}
	states, err := a.store.MessageStates(ctx, reopened.IDs)
	for ; err == nil && states[store.MessageOpen] > 0; states, err = a.store.MessageStates(ctx, reopened.IDs) {
		time.Sleep(100 * time.Millisecond)
	}
	if err != nil {
		return err
	}
	counts := wire.Counts{Processed: int64(reopened.Count), Failed: states[store.MessageFailed]}
	if err := a.result(counts, "Messages reprocessed: %s. Failed again: %s.", count(counts.Processed), count(counts.Failed)); err != nil || counts.Failed == 0 {
		return err
	}
	return exitFor(wire.CompletedWithErrors)
}
