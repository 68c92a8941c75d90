package mapping

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

const (
	// trusted is how long a requestor may idle before its connections are tried. A request that meets a lost one starts again.
	trusted = time.Second
	// answerTime is how long a server gets to answer a check or a reset.
	answerTime = 2 * time.Second
	// shelfLife is when one of the requestors compiles a service again, and so how long a change to a table can go unnoticed if it breaks nothing.
	shelfLife = 2 * time.Second
)

// Requestor is a warm session of a Package: open connections, compiled Blocks and prepared statements.
// It makes each when it is first needed, and serves one request, message or activity at a time.
type Requestor struct {
	pkg *Package
	// access is that of the sessions that write.
	access   connector.Access
	open     map[target]systems.Source
	prepared map[*Service]*prepared
	// soiled holds the sessions that statements may have changed.
	soiled []connector.Warm
}

// target tells a package's connections apart.
type target struct {
	url, schema string
	text        connector.TextFormat
	api         *definition.Connection
}

// prepared is a service, compiled for one Requestor.
type prepared struct {
	*program
	compiled time.Time
	shape    string
	// soils holds the sessions on which it runs SQL that is not Sluice's own: statements, triggers and views.
	soils []connector.Warm
	// Each request uses these again. values holds its slots.
	window window
	frame  frame
	values []formula.Value
}

// NewRequestor connects to nothing yet.
func (p *Package) NewRequestor() *Requestor {
	return &Requestor{
		pkg: p, access: connector.ReadWrite, open: map[target]systems.Source{}, prepared: map[*Service]*prepared{},
	}
}

// Check fails if a connection has been lost while the Requestor was idle.
func (r *Requestor) Check(ctx context.Context, idleFor time.Duration) error {
	if idleFor < trusted {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	for _, session := range r.open {
		if warm, ok := session.(connector.Warm); ok {
			if err := warm.Ping(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reset leaves nothing of the last caller for the next to see. If it fails, the Requestor must be closed.
func (r *Requestor) Reset() error {
	if len(r.soiled) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	for ; len(r.soiled) > 0; r.soiled = r.soiled[1:] {
		if err := r.soiled[0].Reset(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the connections. It has no error to give: whatever mattered has been committed.
func (r *Requestor) Close() {
	for _, session := range r.open {
		_ = session.Close()
	}
	clear(r.open)
	clear(r.prepared)
	r.soiled = nil
}

// session gives every service the same one for a connection.
func (r *Requestor) session(ctx context.Context, cfg connector.Config) (systems.Source, error) {
	if cfg.Access = connector.Read; r.pkg.written[placeOf(cfg)] {
		cfg.Access = r.access
	}
	key := target{cfg.URL, cfg.Schema, cfg.Text, cfg.API}
	if r.open[key] == nil {
		session, err := systems.Open(ctx, cfg)
		if err != nil {
			return nil, err
		}
		if warm, ok := session.(connector.Warm); ok { // so that the first request finds it as the others do
			if err := warm.Reset(ctx); err != nil {
				return nil, errors.Join(err, session.Close())
			}
		}
		r.open[key] = session
	}
	return r.open[key], nil
}

// Lend implements connector.Lender, for the connections that a run has in common with the package.
func (r *Requestor) Lend(ctx context.Context, cfg connector.Config) connector.Session {
	configs := r.pkg.job.configs
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if configs[name].URL != cfg.URL || !systems.Lends(cfg.URL) {
			continue
		}
		if session, err := r.session(ctx, configs[name]); err == nil {
			if lent := session.(connector.Lender).Lend(ctx, cfg); lent != nil {
				return lent
			}
		}
	}
	return nil
}

// prepare returns a service ready to run.
func (r *Requestor) prepare(ctx context.Context, s *Service) (*prepared, error) {
	if s.pkg != r.pkg { // the package has been applied anew, and a request keeps to the version that it arrived under
		r.Close()
		r.pkg = s.pkg
	}
	ready := r.prepared[s]
	switch {
	case s.fault != nil:
		return nil, s.fault
	case ready == nil:
		linked := &sessions{links: map[string]*link{}, connect: r.session}
		if err := r.pkg.job.linkAll(ctx, linked, s.uses, r.access, connector.Tag{}); err != nil {
			return nil, err
		}
		return r.compile(ctx, s, linked)
	case s.outdates(ready):
		return r.compile(ctx, s, ready.sessions)
	default:
		return ready, nil
	}
}

func (r *Requestor) compile(ctx context.Context, s *Service, linked *sessions) (*prepared, error) {
	p, err := r.pkg.compile(ctx, s, linked)
	if err != nil {
		return nil, err
	}
	p.lockUpdated()
	ready := &prepared{program: p, compiled: time.Now(), shape: p.shape(), values: make([]formula.Value, len(p.slots))}
	for _, l := range linked.links {
		borrows := slices.ContainsFunc(p.tables, func(t *table) bool { return t.link == l && t.entity.Borrows })
		if warm, ok := l.Source.(connector.Warm); ok && (l.within != nil || borrows) {
			ready.soils = append(ready.soils, warm)
		}
	}
	r.prepared[s] = ready
	s.seen.Store(&sighting{ready.shape, ready.compiled})
	return ready, nil
}

// soil notes the sessions that a service is about to use.
func (r *Requestor) soil(p *prepared) {
	for _, session := range p.soils {
		if !slices.Contains(r.soiled, session) {
			r.soiled = append(r.soiled, session)
		}
	}
}

// sighting is a service's tables as some requestor last found them.
type sighting struct {
	shape string
	at    time.Time
}

// outdates reports whether another requestor has found other tables, or else whether it is this one's turn to look.
func (s *Service) outdates(p *prepared) bool {
	seen := s.seen.Load()
	return seen.shape != p.shape || (time.Since(seen.at) > shelfLife && s.seen.CompareAndSwap(seen, &sighting{seen.shape, time.Now()}))
}

// shape is the same for two compilations that found the same tables and statements.
func (p *program) shape() string {
	var parts []string
	for _, t := range p.tables {
		e := *t.entity
		e.Rows = 0
		parts = append(parts, fmt.Sprint(t.columns, e))
	}
	return digest(fmt.Sprint(parts, p.yields))
}
