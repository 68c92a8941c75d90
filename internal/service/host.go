// Package service answers HTTP requests for Service packages, through their pools of requestors.
package service

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/pool"
)

// Prefix begins the path of every service.
const Prefix = "/services/"

// Pool is one package's, in one process.
type Pool = pool.Pool[*mapping.Requestor]

// Config is what a Host needs of its process.
type Config struct {
	Environment systems.Environment
	Log         *zap.Logger
	// Authorize returns nil if the request may call the package's services. A *problem.Details goes to the caller as it is.
	Authorize func(r *http.Request, pkg string) error
	// Elsewhere, if not nil, may return a *problem.Details that says where a package is that is not hosted here.
	Elsewhere func(pkg string) error
	// Accept makes a message durable and returns its ID. It returns store.ErrKeyReused for an Idempotency-Key that came with other fields.
	Accept func(ctx context.Context, m Message) (id string, err error)
	// Semaphore, if not nil, returns what makes a package's max_active hold across processes.
	Semaphore func(pkg string) *pool.Semaphore
	// PoolsOff gives every request a new requestor, and lets none wait.
	PoolsOff bool
	// Observe, if not nil, is told of each request that reached a service.
	Observe func(pkg, service string, status int, took time.Duration)
}

// Host is the packages of one Agent in one process, and the http.Handler of all that is under Prefix.
type Host struct {
	config Config
	// packages is replaced whole, under mu, so that a request takes no lock to find its own.
	packages atomic.Pointer[map[string]*hosted]
	mu       sync.Mutex
	closing  sync.WaitGroup
}

// Package is a definition, and what has been asked of it since.
type Package struct {
	Definition definition.Solution
	// Revision rises with each apply.
	Revision int64
	Paused   bool
}

// hosted is a Package, ready to serve. It never changes. Its successors share its pool and its life.
type hosted struct {
	Package
	hash   string
	engine *mapping.Package
	routes []*route
	pool   *Pool
	life   *life
}

// NewHost returns a Host with no packages, which must be closed.
func NewHost(config Config) *Host {
	h := &Host{config: config}
	h.packages.Store(&map[string]*hosted{})
	return h
}

// Limits returns those of a package's pool.
func (p Package) Limits() pool.Limits { return history.PoolLimits(p.Definition, p.Revision) }

// Put adds a package or brings it into line. No request under way is disturbed.
func (h *Host) Put(p Package) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	name, next := p.Definition.Name, &hosted{}
	last := h.find(name)
	if last != nil {
		*next = *last
		err = next.pool.SetLimits(p.Limits())
	} else {
		next.life = &life{}
		config := pool.Config[*mapping.Requestor]{Name: name, Limits: p.Limits(), Life: next.life, Off: h.config.PoolsOff}
		if h.config.Semaphore != nil {
			config.Semaphore = h.config.Semaphore(name)
		}
		next.pool, err = pool.New(config)
	}
	if err != nil {
		return err
	}
	if next.Package = p; next.hash != p.Definition.Hash() {
		next.hash, next.engine = p.Definition.Hash(), mapping.NewPackage(p.Definition, h.config.Environment)
		next.routes = routesOf(p.Definition, next.engine)
		next.life.Store(next.engine)
		next.pool.Clear()
	}
	packages := maps.Clone(*h.packages.Load())
	packages[name] = next
	h.packages.Store(&packages)
	return nil
}

// Remove takes a package away. Its requests in flight finish.
func (h *Host) Remove(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	packages := maps.Clone(*h.packages.Load())
	if gone := packages[name]; gone != nil {
		delete(packages, name)
		h.packages.Store(&packages)
		h.closing.Go(func() { _ = gone.pool.Close(context.Background()) }) // only its context can fail it
	}
}

func (h *Host) find(name string) *hosted { return (*h.packages.Load())[name] }

// Names returns those of the packages, sorted.
func (h *Host) Names() []string { return slices.Sorted(maps.Keys(*h.packages.Load())) }

// Packages returns them, in no order.
func (h *Host) Packages() (packages []Package) {
	for _, p := range *h.packages.Load() {
		packages = append(packages, p.Package)
	}
	return packages
}

// Pool returns a package's, or nil if it is not hosted here.
func (h *Host) Pool(name string) *Pool {
	if p := h.find(name); p != nil {
		return p.pool
	}
	return nil
}

// Close removes every package, and waits until their requestors are gone or the context ends.
func (h *Host) Close(ctx context.Context) error {
	for _, name := range h.Names() {
		h.Remove(name)
	}
	closed := make(chan struct{})
	go func() {
		h.closing.Wait()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-ctx.Done():
		return errors.Join(errors.New("some requests are still under way"), ctx.Err())
	}
}

// life is the pool.Life of the requestors of a package's latest version.
type life struct {
	atomic.Pointer[mapping.Package]
}

func (l *life) Create(context.Context) (*mapping.Requestor, error) {
	return l.Load().NewRequestor(), nil
}
func (*life) Reset(r *mapping.Requestor) error { return r.Reset() }
func (*life) Destroy(r *mapping.Requestor)     { r.Close() }

func (*life) Check(ctx context.Context, r *mapping.Requestor, idleFor time.Duration) error {
	return r.Check(ctx, idleFor)
}
