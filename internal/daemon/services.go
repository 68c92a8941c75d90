package daemon

import (
	"context"
	"net/http"
	"runtime"
	"strings"

	"github.com/sluice/sluice/internal/httplimit"
	"github.com/sluice/sluice/internal/service"
)

// startServices hosts the Agent's packages even where nothing listens, since runs and messages use their pools too.
func (p *Process) startServices() error {
	counts, accepted := p.metrics.NewServices(), make(chan struct{}, 1)
	p.packages = &service.Follower{Store: p.Store, Agent: p.Agent}
	p.host = service.NewHost(service.Config{
		Environment: p.environment(), Log: p.Log, PoolsOff: p.Settings.PoolsOff,
		Authorize: p.guard.OpensPackage, Elsewhere: p.packages.Elsewhere, Observe: counts.Answered,
		Semaphore: p.semaphore,
		Accept:    func(ctx context.Context, m service.Message) (string, error) { return p.accept(ctx, m, accepted) },
	})
	p.packages.Host = p.host
	p.onStop(func() {
		ctx, cancel := context.WithTimeout(context.Background(), handBackLimit)
		defer cancel()
		_ = p.host.Close(ctx) // leases that are not handed back run out
	})
	if err := p.packages.Refresh(context.Background()); err != nil {
		p.warn(err)
	}
	p.every(glance, "follow the packages", p.packages.Follow)
	p.startMessages(counts, accepted)
	return nil
}

// heapFloor keeps a small heap from being collected many times a second under load. It is never touched, so it is not resident.
const heapFloor = 32 << 20

// withServices goes before the other routes, whose matching would also redirect a path that has a field such as "..".
func (p *Process) withServices(others http.Handler) http.Handler {
	floor := make([]byte, heapFloor)
	p.onStop(func() { runtime.KeepAlive(floor) })
	// Separate budgets keep the callers of a public service from delaying the API and the console.
	services := httplimit.Wrap(p.host, httplimit.Default)
	others = httplimit.Wrap(others, httplimit.Default)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, service.Prefix) {
			others.ServeHTTP(w, r)
			return
		}
		_ = p.packages.Refresh(r.Context()) // the chore reports a fault that lasts
		services.ServeHTTP(w, r)
	})
}
