package store

import (
	"context"
	"time"
)

// Remembered is how long a process that answers services may go by what it has read of packages and tokens.
const Remembered = 50 * time.Millisecond

// Package is the state of an applied Service package, without its definition.
type Package struct {
	Name, Agent string
	Revision    int64
	Paused      bool
}

// Packages returns those of every Agent, by name.
func (s *Store) Packages(ctx context.Context) ([]Package, error) {
	return collect(ctx, s.reads, func(p *Package) []any { return []any{&p.Name, &p.Agent, &p.Revision, &p.Paused} },
		"SELECT name, agent, revision, paused FROM solutions JOIN revisions ON solution = name AND number = revision WHERE package ORDER BY name")
}
