package mapping

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
)

// use is one part of a Map's need of a connection.
type use struct {
	connection string
	// writes says that it may write, and surely that it is there to.
	writes, surely bool
}

func (u use) isSure() bool { return u.surely }

var selects = regexp.MustCompile(`(?i)^\s*select\b`)

// asks reports whether a statement is there for its answer. It may write all the same, through a function.
func asks(e *definition.Execute) bool { return e.As != "" && selects.MatchString(e.SQL) }

// usesOf returns the query's use, and then those of the Blocks in order.
func usesOf(m definition.Map) []use {
	connection, _ := m.Query.From.Split()
	return append([]use{{connection: connection}}, usesIn(m.Walk)...)
}

func usesIn(walk func(func(definition.Block))) []use {
	var uses []use
	add := func(ref definition.Ref, writes bool) {
		connection, _ := ref.Split()
		uses = append(uses, use{connection, writes, writes})
	}
	walk(func(b definition.Block) {
		switch _, write := writeOf(b); {
		case write != nil:
			add(write.Into, true)
		case b.Lookup != nil:
			add(b.Lookup.From, false)
		case b.Fetch != nil:
			add(b.Fetch.From, false)
		case b.Execute != nil:
			uses = append(uses, use{b.Execute.Connection, true, !asks(b.Execute)})
		}
	})
	return uses
}

// link is a connection as a Map's Blocks use it.
type link struct {
	systems.Source
	place string
	// within is the transaction that it takes part in, or nil if it only reads.
	within connector.Target
	// reading keeps a scout and a window from using the session at once.
	reading sync.Mutex
}

// sessions is all that a Map has open.
type sessions struct {
	// scan serves the query alone, so that it can read while the Blocks work.
	scan      systems.Source
	scanPlace string
	// sourceAddress is that of step.Checkpoints. It is empty where no checkpoint is used.
	sourceAddress string
	links         map[string]*link
	// ledger keeps the checkpoint. It is the first SQL target, if there is one, and others are the rest.
	ledger  connector.Target
	others  []connector.Target
	opened  []connector.Session
	connect func(context.Context, connector.Config) (systems.Source, error)
	// ledgerConfig is what ledger was opened with.
	ledgerConfig connector.Config
}

// connectTargets opens the sessions that write. A Map that has been removed has just a ledger.
func (j *Job) connectTargets(ctx context.Context, m definition.Map, access connector.Access, tag connector.Tag) (*sessions, error) {
	return j.connectUses(ctx, slices.DeleteFunc(usesOf(m), func(u use) bool { return !u.writes }), access, tag)
}

func (j *Job) connect(ctx context.Context, m definition.Map, access connector.Access, tag connector.Tag) (*sessions, error) {
	if m.Name == "" {
		return j.connectTargets(ctx, m, access, tag)
	}
	uses := usesOf(m)
	s, err := j.connectUses(ctx, uses[1:], access, tag)
	if err != nil {
		return nil, err
	}
	s.scanPlace = getSessionKey(j.configs[uses[0].connection])
	if s.scan, err = j.open(ctx, s, uses[0].connection, connector.Read, tag); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (j *Job) connectUses(ctx context.Context, uses []use, access connector.Access, tag connector.Tag) (_ *sessions, err error) {
	s := &sessions{links: map[string]*link{}, connect: systems.Open}
	postpones := slices.ContainsFunc(uses, j.isOfAPI) && !slices.ContainsFunc(uses, j.isFileWrite)
	uses = slices.DeleteFunc(j.sql(uses), j.isFileWrite) // an output needs no session
	if j.ledger.URL != "" && !slices.ContainsFunc(uses, use.isSure) {
		cfg := j.ledger
		cfg.Access, s.ledgerConfig = access, cfg
		if s.ledger, err = systems.OpenTarget(ctx, cfg); err != nil {
			return nil, err
		}
		if s.opened = append(s.opened, s.ledger); postpones {
			s.ledger = &postponed{Target: s.ledger}
		}
	}
	if err := j.linkAll(ctx, s, uses, access, tag); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// linkAll begins with the first sure target, which is to be the ledger, and ends with what only reads, which may share a writer's session.
func (j *Job) linkAll(ctx context.Context, s *sessions, uses []use, access connector.Access, tag connector.Tag) (err error) {
	if first := slices.IndexFunc(uses, use.isSure); first >= 0 {
		err = j.link(ctx, s, uses[first].connection, access, tag)
	}
	for _, u := range uses {
		if u.writes && err == nil {
			err = j.link(ctx, s, u.connection, access, tag)
		}
	}
	for i := 0; i < len(uses) && err == nil; i++ {
		err = j.link(ctx, s, uses[i].connection, connector.Read, tag)
	}
	return err
}

func (j *Job) open(ctx context.Context, s *sessions, name string, access connector.Access, tag connector.Tag) (systems.Source, error) {
	cfg := j.configs[name]
	cfg.Access, cfg.Tag = access, tag
	session, err := s.connect(ctx, cfg)
	if err != nil {
		return nil, &systems.ConnectionError{Name: name, Err: err}
	}
	s.opened = append(s.opened, session)
	return session, nil
}

// link gives connections that lead to one database one session, so that each sees what the others write, and all commit together.
func (j *Job) link(ctx context.Context, s *sessions, name string, access connector.Access, tag connector.Tag) (err error) {
	if s.links[name] != nil {
		return nil
	}
	cfg := j.configs[name]
	l := &link{place: getSessionKey(cfg)}
	if writer := s.writerAt(l.place); writer != nil {
		l.Source, l.within, s.links[name] = writer.Source, writer.within, l
		if sharer, ok := writer.Source.(connector.Sharer); ok {
			cfg.Access = access
			shared, err := sharer.InSchema(ctx, cfg)
			if err != nil {
				return &systems.ConnectionError{Name: name, Err: err}
			}
			l.Source = shared.(systems.Source)
		}
		return nil
	}
	if l.Source, err = j.open(ctx, s, name, access, tag); err != nil {
		return err
	}
	if s.links[name] = l; access == connector.Read {
		return nil
	}
	if l.within = l.Source.(connector.Target); s.ledger == nil {
		s.ledger, s.ledgerConfig = l.within, cfg
	} else {
		s.others = append(s.others, l.within)
	}
	return nil
}

// placeOf is the same for connections that surely lead to one database. Two sessions that wrote one SQLite file would wait for each other.
func placeOf(cfg connector.Config) string {
	if !strings.HasPrefix(cfg.URL, "sqlite:") {
		return cfg.URL
	}
	path, _ := cfg.Path() // opening it reports a bad one
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

// getSessionKey is placeOf that also equates hard links. It changes when a file is replaced, so it must not be cached.
func getSessionKey(cfg connector.Config) string {
	if !strings.HasPrefix(cfg.URL, "sqlite:") {
		return placeOf(cfg)
	}
	return connector.GetFileLocation(placeOf(cfg))
}

// reachesSource reports whether l, which may be nil, is connected to the database that the query reads.
func (s *sessions) reachesSource(l *link) bool {
	return l != nil && (l.place == s.scanPlace || connector.IsSameDatabase(l.Source, s.scan))
}

// mayWriteSource reports whether a Block may write to the database that the query reads.
func (s *sessions) mayWriteSource() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.links)), func(l *link) bool {
		return l.within != nil && s.reachesSource(l)
	})
}

// writerAt returns a link that writes to the place, or nil.
func (s *sessions) writerAt(place string) *link {
	for _, l := range s.links {
		if l.place == place && l.within != nil {
			return l
		}
	}
	return nil
}

func (s *sessions) targets() []connector.Target {
	return append([]connector.Target{s.ledger}, s.others...)
}

// close has no error to give: whatever mattered has been committed.
func (s *sessions) close() {
	for _, session := range s.opened {
		_ = session.Close()
	}
}

// joint is the ledger, with a transaction that spans every target.
type joint struct {
	connector.Ledger
	*sessions
}

// Transact commits the ledger last, so that a crash in between repeats writes and loses none.
func (s *sessions) Transact(ctx context.Context, do func() error) error {
	if len(s.others) == 0 {
		return s.ledger.Transact(ctx, do)
	}
	// Once the first target has begun to commit, force must not part it from the rest.
	steady, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	disarm := context.AfterFunc(ctx, cancel)
	defer disarm()
	return nest(steady, s.targets(), connector.Target.Transact, func() error {
		err := do()
		if !disarm() && err == nil {
			return ctx.Err()
		}
		return err
	})
}

// Try implements connector.Transactor.
func (s *sessions) Try(ctx context.Context, do func() error) error {
	return nest(ctx, s.targets(), connector.Target.Try, do)
}

func nest(ctx context.Context, targets []connector.Target, within func(connector.Target, context.Context, func() error) error, do func() error) error {
	if len(targets) == 0 {
		return do()
	}
	return within(targets[0], ctx, func() error { return nest(ctx, targets[1:], within, do) })
}
