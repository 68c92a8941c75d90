package store

import (
	"context"
	"time"
)

// Process is one process of an Agent or, with no Agent, of the Cloud.
type Process struct {
	ID, Agent string
	// Temporal is the address of an outside cluster, or empty for an embedded one. Namespace is the ID of the one that it serves there.
	Temporal, Namespace string
	Host                string
	PID                 int
	Version             string
	Slots               int
	StartedAt, SeenAt   time.Time
	// Ended says that it has shut down.
	Ended bool
	// Silence is how long ago it was seen, by the store's own clock.
	Silence time.Duration
}

// Announce records that a process has just been seen. The store sets its times.
func (s *Store) Announce(ctx context.Context, p Process) error {
	_, err := s.db.exec(ctx, `
		INSERT INTO processes (id, agent, namespace, host, pid, version, slots, ended, temporal, started_at, seen_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, `+s.now+`, `+s.now+`)
		ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, namespace = $3, ended = $8`,
		p.ID, p.Agent, p.Namespace, p.Host, p.PID, p.Version, p.Slots, p.Ended, p.Temporal)
	return err
}

// Processes returns those that have been seen, by Agent and then the latest first.
func (s *Store) Processes(ctx context.Context) ([]Process, error) {
	fields := func(p *Process) []any {
		return []any{&p.ID, &p.Agent, &p.Temporal, &p.Namespace, &p.Host, &p.PID, &p.Version, &p.Slots, instant{&p.StartedAt}, instant{&p.SeenAt}, &p.Ended, &p.Silence}
	}
	return collect(ctx, s.reads, fields, "SELECT id, agent, temporal, namespace, host, pid, version, slots, started_at, seen_at, ended, ("+
		s.now+" - seen_at) * 1000000 FROM processes ORDER BY agent, seen_at DESC")
}

// Assignments returns how many applied Solutions name each Agent.
func (s *Store) Assignments(ctx context.Context) (map[string]int64, error) {
	return tally(ctx, s.reads, "SELECT agent, count(*) FROM solutions JOIN revisions ON solution = name AND number = revision GROUP BY agent")
}
