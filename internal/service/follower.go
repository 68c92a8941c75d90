package service

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/store"
)

// readLimit is how long requests wait for the store. They then go on with the packages as they were, until Follow reaches it again.
const readLimit = time.Second

// Follower keeps a Host in line with the packages that have been applied for one Agent.
type Follower struct {
	Store *store.Store
	Agent string
	Host  *Host

	// trusted is until when the last reading holds.
	trusted atomic.Pointer[time.Time]
	// lost says that the last reading failed.
	lost atomic.Bool
	// known is every Agent's packages.
	known atomic.Pointer[[]store.Package]
	// loadErrors holds, by name, why a package of this Agent could not be loaded.
	loadErrors atomic.Pointer[map[string]error]
	mu         sync.Mutex // is held while reading, and guards hosted
	// hosted is what the Host was last given.
	hosted map[string]store.Package
}

// Refresh is Follow for a request, which must not wait for a store that is known to be down.
func (f *Follower) Refresh(ctx context.Context) error { return f.read(ctx, false) }

// Follow reads the store, unless that was done within store.Remembered.
func (f *Follower) Follow(ctx context.Context) error { return f.read(ctx, true) }

func (f *Follower) read(ctx context.Context, insist bool) error {
	arrived := time.Now()
	settled := func() bool {
		trusted := f.trusted.Load()
		return (trusted != nil && arrived.Before(*trusted)) || (f.lost.Load() && !insist)
	}
	if settled() {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if settled() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readLimit) // others wait for the same reading
	defer cancel()
	trusted := time.Now().Add(store.Remembered)
	packages, err := f.Store.Packages(ctx)
	if f.lost.Store(err != nil); err != nil {
		return err
	}
	defer f.trusted.Store(&trusted)
	return f.follow(ctx, packages)
}

// follow lets no package's fault keep the others from being served.
func (f *Follower) follow(ctx context.Context, packages []store.Package) (faults error) {
	f.known.Store(&packages)
	hosted, loadErrors := map[string]store.Package{}, map[string]error{}
	for _, p := range packages {
		if p.Agent != f.Agent {
			continue
		}
		if hosted[p.Name] = p; f.hosted[p.Name] == p {
			continue
		}
		if err := f.put(ctx, p); err != nil {
			hosted[p.Name], faults = f.hosted[p.Name], errors.Join(faults, fmt.Errorf("%s: %w", p.Name, err))
			loadErrors[p.Name] = err
		}
	}
	for name := range f.hosted {
		if _, stays := hosted[name]; !stays {
			f.Host.Remove(name)
		}
	}
	f.hosted = hosted
	f.loadErrors.Store(&loadErrors)
	return faults
}

func (f *Follower) put(ctx context.Context, p store.Package) error {
	revision, err := f.Store.Revision(ctx, p.Name, p.Revision)
	if err != nil {
		return err
	}
	def, err := definition.Decode(revision.Definition)
	if err == nil {
		err = def.CheckEffects()
	}
	if err != nil {
		return err
	}
	return f.Host.Put(Package{Definition: def, Revision: p.Revision, Paused: p.Paused})
}

// Elsewhere is Config.Elsewhere.
func (f *Follower) Elsewhere(pkg string) error {
	if loadErrors := f.loadErrors.Load(); loadErrors != nil {
		if part, ok := errors.AsType[*definition.PartError]((*loadErrors)[pkg]); ok {
			return problem.New(http.StatusServiceUnavailable,
				"The package %s is not served until its definition is corrected and applied again: %v", pkg, part)
		}
	}
	packages := f.known.Load()
	if packages == nil {
		return nil
	}
	at := slices.IndexFunc(*packages, func(p store.Package) bool { return p.Name == pkg && p.Agent != f.Agent })
	if at < 0 {
		return nil
	}
	return problem.New(http.StatusMisdirectedRequest,
		"The package %s is served by the Agent %s, and this is %s. Call the address of: sluice worker --agent %[2]s --listen ADDR", pkg, (*packages)[at].Agent, f.Agent)
}
