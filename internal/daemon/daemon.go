// Package daemon is the processes that are left running: the Cloud, and an Agent.
package daemon

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/metrics"
	"github.com/sluice/sluice/internal/secret"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/settings"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
)

// Config is what a process is made of.
type Config struct {
	Settings settings.Settings
	Store    *store.Store
	Temporal client.Client
	// Namespace is the name of Temporal's, and NamespaceID its ID.
	Namespace, NamespaceID string
	Version                string
	Log                    *zap.Logger

	// Cloud makes the process the Cloud as well as an Agent.
	Cloud bool
	Agent string
	// Dir is the absolute path of the folder that holds all the files that the Agent's Solutions may reach.
	Dir string
	// Slots is how many runs' activities the Agent carries at once.
	Slots int
	// Listener takes HTTP requests. An Agent alone needs none.
	Listener net.Listener
}

// Process is one that has started.
type Process struct {
	Config
	// FirstLink is the URL that creates the console's admin, if none can log in. It is a secret, and so not for the log.
	FirstLink string

	control  *control.Control
	guard    *access.Guard
	metrics  *metrics.Metrics
	mux      *http.ServeMux
	host     *service.Host
	packages *service.Follower
	// openMessages counts them by package, as of some seconds ago.
	openMessages atomic.Pointer[map[string]int64]
	homeFails    atomic.Bool
	attendance   attendance
	// stops undo the start, the last first.
	stops []func()
}

// Start returns once the process is ready for work.
func Start(cfg Config) (*Process, error) {
	p := &Process{Config: cfg, metrics: metrics.New(), mux: http.NewServeMux()}
	client := starter.New(cfg.Temporal)
	p.control = &control.Control{Store: cfg.Store, Warn: p.warn, Starter: func(context.Context) (*starter.Client, error) { return client, nil }}
	p.guard = access.NewGuard(cfg.Store, p.warn)
	// The Agent is last so that it stops first: it may have to wait for an operation, and the API can force that meanwhile.
	for _, start := range []func() error{p.watchHome, p.startCloud, p.startServices, p.startHTTP, p.startAgent} {
		if err := start(); err != nil {
			p.Stop()
			return nil, err
		}
	}
	if err := history.CheckCloudSeen(context.Background(), cfg.Store); err != nil {
		p.warn(err)
	}
	p.Log.Info("ready", zap.String("agent", p.Agent), zap.Bool("cloud", p.Cloud), zap.String("version", p.Version))
	return p, nil
}

// Stop returns once the operations under way have completed. Their runs go on, on another process or when this one is back.
func (p *Process) Stop() {
	for _, stop := range slices.Backward(p.stops) {
		stop()
	}
	p.stops = nil
}

func (p *Process) onStop(stop func()) { p.stops = append(p.stops, stop) }

func (p *Process) warn(err error) { p.Log.Warn(secret.MaskText(err.Error())) }

// choreLimit ends a chore that hangs, so that its next turn comes.
const choreLimit = 5 * time.Minute

// every does a chore now and after each pause, until the process stops. An error that lasts is logged once a minute.
func (p *Process) every(pause time.Duration, name string, chore func(ctx context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	var going sync.WaitGroup
	going.Go(func() {
		complaints := rate.Sometimes{Interval: time.Minute}
		for ctx.Err() == nil {
			turn, end := context.WithTimeout(ctx, choreLimit)
			if err := chore(turn); err != nil && ctx.Err() == nil {
				complaints.Do(func() { p.warn(fmt.Errorf("%s: %w", name, err)) })
			}
			end()
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	})
	p.onStop(func() {
		cancel()
		going.Wait()
	})
}
