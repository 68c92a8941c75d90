package control

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/workflows/wire"
)

// Agent is one that has been seen, or that a Solution names.
type Agent struct {
	Name       string    `json:"name"`
	Up         bool      `json:"up"`
	LastSeenAt wire.Time `json:"lastSeenAt"`
	// Solutions counts the applied ones that name it.
	Solutions int64 `json:"solutions"`
	// Processes are those that are up.
	Processes []AgentProcess `json:"processes"`
	// Silence is how long ago it was seen, by the store's clock.
	Silence time.Duration `json:"-"`
}

// AgentProcess is one process of an Agent.
type AgentProcess struct {
	Host      string    `json:"host"`
	PID       int       `json:"pid"`
	Version   string    `json:"version"`
	Slots     int       `json:"maxSlots"`
	StartedAt wire.Time `json:"startedAt"`
}

// Agents lists them by name.
func (c *Control) Agents(ctx context.Context) ([]Agent, error) {
	assigned, err := c.Store.Assignments(ctx)
	if err != nil {
		return nil, err
	}
	processes, err := c.Store.Processes(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(assigned))
	for _, p := range processes {
		if p.Agent != "" {
			names = append(names, p.Agent)
		}
	}
	slices.Sort(names)
	agents := []Agent{}
	for _, name := range slices.Compact(names) {
		agent := Agent{Name: name, Solutions: assigned[name], Processes: []AgentProcess{}}
		for _, p := range processes {
			if p.Agent == name && p.SeenAt.After(agent.LastSeenAt.Time) {
				agent.LastSeenAt.Time, agent.Silence = p.SeenAt, p.Silence
			}
			if p.Agent == name && history.IsUp(p) {
				agent.Processes = append(agent.Processes, AgentProcess{Host: p.Host, PID: p.PID, Version: p.Version, Slots: p.Slots, StartedAt: wire.Time{Time: p.StartedAt}})
			}
		}
		slices.SortFunc(agent.Processes, func(a, b AgentProcess) int { return a.StartedAt.Compare(b.StartedAt.Time) })
		agent.Up = len(agent.Processes) > 0
		agents = append(agents, agent)
	}
	return agents, nil
}
