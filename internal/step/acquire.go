package step

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

// leasePollInterval is how often a run reads a lease that another installation holds.
const leasePollInterval = 200 * time.Millisecond

// LeaseRequest is what Ownership.AcquireLease needs.
type LeaseRequest struct {
	Attempt Attempt
	// Target opens the Ownership's Target again, for the renewal and the release of the lease.
	Target connector.Config
	// RepeatsWrites is true if a run would write again what an overlapping run has written.
	RepeatsWrites bool
	// CheckFirstRun, if not nil, is called if the target has no lease. An error leaves the target unchanged.
	CheckFirstRun func() error
}

// Grant is an attempt's access to the checkpoints of its Solution.
type Grant struct {
	Checkpoints
	solution string
	// runNumber includes fenceOffset.
	runNumber, fenceOffset int64
	replacesHolder         bool
}

// Apply returns attempt with the key and the fence under which it may use the checkpoints.
func (g Grant) Apply(attempt Attempt) Attempt {
	attempt.Key.Store, attempt.fenceOffset = g.Store, g.fenceOffset
	return attempt
}

func newGrant(record leaseRecord, attempt Attempt, checkpoints Checkpoints) Grant {
	return Grant{
		Checkpoints: checkpoints, solution: attempt.Key.Solution, replacesHolder: record.ReplacesHolder,
		runNumber: attempt.Fence.Run + record.FenceOffset, fenceOffset: record.FenceOffset,
	}
}

// FindGrant is AcquireLease for a seal, and writes nothing. If isHeld is false, another installation has acquired
// the lease and so has fenced out every earlier attempt: the seal may only read the checkpoint.
func FindGrant(ctx context.Context, ledger connector.Ledger, attempt Attempt) (grant Grant, isHeld bool, err error) {
	record, err := readLease(ctx, ledger, attempt.Key.Solution)
	if record.stored == nil {
		record.CheckpointStore, record.Holder = attempt.Key.Store, attempt.Key.Store
	}
	grant = newGrant(record, attempt, Checkpoints{Store: record.CheckpointStore})
	return grant, record.Holder == attempt.Key.Store, err
}

// ReadReport is what a seal reports if its installation does not hold the lease.
func ReadReport(ctx context.Context, ledger connector.Ledger, attempt Attempt) (Report, error) {
	last, err := Peek[any](ctx, ledger, attempt.Key)
	if err != nil || last.Run != attempt.Run {
		return Report{Counted: err == nil, Untouched: true}, err
	}
	return Report{Counted: true, Counts: last.Counts, Done: last.Done}, nil
}

// Retag changes the tag of sessions that were opened before the Grant was known.
func Retag(ctx context.Context, oldTag, newTag connector.Tag, sessions ...connector.Session) error {
	for _, session := range sessions {
		tagger, isTagger := session.(connector.Tagger)
		if !isTagger || oldTag == newTag {
			continue
		}
		if err := tagger.Retag(ctx, newTag); err != nil {
			return err
		}
	}
	return nil
}

// FencePreviousHolder fences another installation out of every step, including those that this run has yet to begin.
// Call it after Ledger.Evict, since a frozen attempt may have a checkpoint locked.
func (g Grant) FencePreviousHolder(ctx context.Context, leases connector.LeaseStore) error {
	if !g.replacesHolder {
		return nil
	}
	if err := leases.RaiseFences(ctx, g.solution, g.runNumber); err != nil {
		return fmt.Errorf("raise the fences of the checkpoints: %w", err)
	}
	return nil
}

// AcquireLease makes the attempt's run the only one that uses the Solution's checkpoints in Target. It waits for the
// lease of a killed installation to expire, and returns ErrOwnership once the holder proves to be running.
func (o *Ownership) AcquireLease(ctx context.Context, request LeaseRequest) (Grant, error) {
	attempt := request.Attempt
	for {
		record, now, err := o.waitForLease(ctx, request)
		if err != nil {
			return Grant{}, err
		}
		if record.stored == nil && request.CheckFirstRun != nil {
			if err := request.CheckFirstRun(); err != nil {
				return Grant{}, err
			}
		}
		isHolder := record.Holder == o.StoreID
		if isHolder && record.RunNumber > attempt.Fence.Run { // a later run has the lease, and its fences apply
			return newGrant(record, attempt, o.getCheckpoints(record)), nil
		}
		next, err := o.assignLease(ctx, record, attempt.Fence.Run)
		if err != nil {
			return Grant{}, err
		}
		next.ExpiresAt = now.Add(leaseDuration)
		isCurrent := isHolder && record.RunNumber == next.RunNumber && o.sourceIdentity == nil &&
			next.ExpiresAt.Sub(record.ExpiresAt) < LeaseRenewalInterval
		if !isCurrent {
			if isCurrent, err = writeLease(ctx, o.Target, o.Solution, next); err != nil {
				return Grant{}, err
			}
		}
		if !isCurrent {
			continue
		}
		if attempt.KeepLease != nil {
			attempt.KeepLease(newLease(o, request))
		}
		return newGrant(next, attempt, o.getCheckpoints(next)), nil
	}
}

// waitForLease returns the planned lease once no other installation holds it, with the time by the target's clock.
func (o *Ownership) waitForLease(ctx context.Context, request LeaseRequest) (leaseRecord, time.Time, error) {
	supervisor, startedAt := request.Attempt.Supervisor, time.Now()
	var firstSeen []byte
	for {
		record, err := o.planLease(ctx, request.Attempt.Fence.Run)
		if err != nil {
			return record, time.Time{}, err
		}
		now, err := readClock(ctx, o.Target)
		if err != nil {
			return record, now, fmt.Errorf("read the target's clock: %w", err)
		}
		isForeign := record.Holder != o.StoreID
		isHeld := isForeign && now.Before(record.ExpiresAt)
		wasRunning := isForeign && firstSeen != nil && !bytes.Equal(firstSeen, record.stored)
		switch {
		case wasRunning && (isHeld || request.RepeatsWrites):
			return record, now, fmt.Errorf("%w: another installation was already running %s into %s: "+
				"run it again once that run has ended", ErrOwnership, o.Solution, o.Target.Address())
		case !isHeld, firstSeen != nil && time.Since(startedAt) > leaseDuration: // the clock may have gone back
			return record, now, nil
		case firstSeen == nil:
			firstSeen, startedAt = record.stored, time.Now()
		}
		supervisor.Doing("the lease of another installation")
		select {
		case <-supervisor.Halted().Done():
			return record, now, supervisor.Halted().Err()
		case <-time.After(leasePollInterval):
		}
	}
}

// assignLease returns record with the run runNumber of this installation as its holder.
func (o *Ownership) assignLease(ctx context.Context, record leaseRecord, runNumber int64) (leaseRecord, error) {
	next := record
	next.Holder, next.RunNumber = o.StoreID, runNumber
	if record.Holder == o.StoreID || (record.Holder == "" && record.CheckpointStore == o.StoreID) {
		next.ReplacesHolder = record.ReplacesHolder && record.RunNumber == runNumber
		return next, nil
	}
	fences, err := o.Target.ListFences(ctx, o.Solution)
	if err != nil {
		return next, fmt.Errorf("list the checkpoints: %w", err)
	}
	highestFence := record.RunNumber + record.FenceOffset
	if len(fences) > 0 {
		highestFence = max(highestFence, fences[0].RunNumber)
	}
	next.FenceOffset, next.ReplacesHolder = max(0, highestFence+1-runNumber), true
	return next, nil
}
