package activities

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	// runPollInterval is how often the store is asked whether a run that holds a lease has ended.
	runPollInterval = 500 * time.Millisecond
	// releaseTimeout keeps an unreachable target from delaying a process's exit. Its lease then expires.
	releaseTimeout = 2 * time.Second
	// renewalTimeout is long enough to wait for another commit in a SQLite target.
	renewalTimeout = 10 * time.Second
)

// leaseKeeper renews the leases of runs between their activities, and releases each when its run ends.
// The zero value is ready for use.
type leaseKeeper struct {
	goroutines sync.WaitGroup
	mu         sync.Mutex
	// cancels has an entry for each lease that is being renewed. mu guards it.
	cancels map[leaseID]context.CancelFunc
}

type leaseID struct{ run, targetAddress string }

// keepLease does nothing if it is already renewing the lease.
func (k *leaseKeeper) keepLease(st *store.Store, run string, lease *step.Lease) {
	k.mu.Lock()
	defer k.mu.Unlock()
	id := leaseID{run, lease.TargetAddress}
	if k.cancels[id] != nil {
		return
	}
	if k.cancels == nil {
		k.cancels = map[leaseID]context.CancelFunc{}
	}
	ctx, cancel := context.WithCancel(context.Background())
	k.cancels[id] = cancel
	k.goroutines.Go(func() {
		defer cancel()
		renewUntilRunEnds(ctx, st, run, lease)
		releaseIfRunEnded(st, run, lease)
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.cancels, id)
	})
}

// renewUntilRunEnds ignores errors. The next renewal retries, and the fence protects a run whose lease has expired.
func renewUntilRunEnds(ctx context.Context, st *store.Store, run string, lease *step.Lease) {
	renewedAt := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(runPollInterval):
		}
		hasEnded, err := hasRunEnded(ctx, st, run)
		if hasEnded {
			return
		}
		if err == nil && time.Since(renewedAt) >= step.LeaseRenewalInterval {
			renewedAt = time.Now()
			renewal, cancel := context.WithTimeout(ctx, renewalTimeout)
			_ = lease.Renew(renewal)
			cancel()
		}
	}
}

// releaseIfRunEnded leaves the lease of an open run to the process that takes the run up.
func releaseIfRunEnded(st *store.Store, run string, lease *step.Lease) {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	if hasEnded, _ := hasRunEnded(ctx, st, run); hasEnded {
		_ = lease.Release(ctx) // otherwise it expires
	}
}

func hasRunEnded(ctx context.Context, st *store.Store, id string) (bool, error) {
	run, err := st.RunAlone(ctx, id)
	return errors.Is(err, store.ErrNotFound) || (err == nil && run.Result != wire.InProgress), err
}

// CloseAgent stops renewing leases, and releases those of the runs that have ended. Call it after the workers have
// stopped. It is not a method, because Temporal registers each exported method of Agent as an activity.
func CloseAgent(a *Agent) {
	a.leases.mu.Lock()
	for _, cancel := range a.leases.cancels {
		cancel()
	}
	a.leases.mu.Unlock()
	a.leases.goroutines.Wait()
}

func (s *supervisor) keepLease(lease *step.Lease) { s.leases.keepLease(s.store, s.run.ID, lease) }
