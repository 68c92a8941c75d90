package step

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
)

const (
	// leaseVersion is the format of a leaseRecord. Raise it with any change that an older Sluice would misread.
	leaseVersion = 1
	// leaseDuration is how long a killed installation delays its successor.
	leaseDuration = 15 * time.Second
	// LeaseRenewalInterval is how often a run must call Lease.Renew.
	LeaseRenewalInterval = 3 * time.Second
)

// leaseRecord is a Solution's row in a target. It lets the installations that run the Solution share one set of
// checkpoints, one at a time. An installation is a store, and is named by the store's ID.
type leaseRecord struct {
	Version int `json:"version"`
	// CheckpointStore is the CheckpointKey.Store of every step: the first installation's ID. It never changes.
	CheckpointStore string `json:"checkpointStore"`
	// Holder is the installation that acquired the lease last, and RunNumber is the number of its run.
	Holder    string `json:"holder"`
	RunNumber int64  `json:"runNumber"`
	// ExpiresAt is by the target's clock. It is zero once the run has ended.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// FenceOffset is added to Holder's run numbers, so that its fences are above those of all earlier holders.
	FenceOffset int64 `json:"fenceOffset,omitempty"`
	// ReplacesHolder is true if the run RunNumber acquired the lease from another installation.
	ReplacesHolder bool `json:"replacesHolder,omitempty"`
	// Sources has an entry for each Map by its name, or one under "" for a Replication.
	Sources map[string]sourceRecord `json:"sources,omitempty"`

	// stored is the text that the record was decoded from, or nil if the target has no lease.
	stored []byte
}

func decodeLease(stored []byte) (leaseRecord, error) {
	record := leaseRecord{stored: stored}
	if stored == nil {
		return record, nil
	}
	err := json.Unmarshal(stored, &record)
	if record.Version > leaseVersion {
		return record, fmt.Errorf("the lease has format %d, which needs a newer Sluice", record.Version)
	}
	if err != nil {
		return record, fmt.Errorf("decode the lease: %w", err)
	}
	return record, nil
}

func readLease(ctx context.Context, ledger connector.Ledger, solution string) (leaseRecord, error) {
	stored, err := ledger.Peek(ctx, connector.LeaseKey(solution))
	if err != nil {
		return leaseRecord{}, fmt.Errorf("read the lease: %w", err)
	}
	return decodeLease(stored)
}

// writeLease stores record, unless the lease has changed since record was read. It reports whether it did.
func writeLease(ctx context.Context, target connector.Target, solution string, record leaseRecord) (bool, error) {
	if record.stored == nil {
		if _, err := target.Take(ctx, connector.LeaseKey(solution), connector.Fence{}); err != nil {
			return false, fmt.Errorf("create the lease: %w", err)
		}
	}
	record.Version = leaseVersion
	encoded, err := json.Marshal(record)
	if err != nil {
		return false, err
	}
	isWritten, err := target.SwapLease(ctx, solution, record.stored, encoded)
	if err != nil {
		return false, fmt.Errorf("write the lease: %w", err)
	}
	return isWritten, nil
}

// readClock returns the time by which the leases in target expire, which all installations agree on.
func readClock(ctx context.Context, target connector.Target) (time.Time, error) {
	clock, hasClock := target.(connector.Clock)
	if !hasClock {
		return time.Now().UTC(), nil
	}
	now, err := clock.Now(ctx)
	return now.UTC(), err
}

// Lease is one run's exclusive use of a Solution's checkpoints in one target. It spans the run's activities and Waits.
// Only fences guarantee that an earlier holder writes nothing more, so a lease that expires too early is harmless.
type Lease struct {
	// TargetAddress distinguishes the leases of a run whose Maps have several targets.
	TargetAddress string

	solution, holder string
	runNumber        int64
	target           connector.Config
}

func newLease(ownership *Ownership, request LeaseRequest) *Lease {
	target := request.Target
	// A requestor is lent for one activity, which the lease outlasts.
	target.Access, target.Tag, target.Lender = connector.ReadWrite, connector.Tag{}, nil
	return &Lease{
		TargetAddress: ownership.Target.Address(), solution: ownership.Solution, holder: ownership.StoreID,
		runNumber: request.Attempt.Fence.Run, target: target,
	}
}

// Renew extends the lease, unless it has been released or another run has acquired it.
func (l *Lease) Renew(ctx context.Context) error {
	return l.setExpiry(ctx, func(target connector.Target) (time.Time, error) {
		now, err := readClock(ctx, target)
		return now.Add(leaseDuration), err
	})
}

// Release lets another installation acquire the lease at once.
func (l *Lease) Release(ctx context.Context) error {
	return l.setExpiry(ctx, func(connector.Target) (time.Time, error) { return time.Time{}, nil })
}

// setExpiry connects for each call, so that a run holds no connection during a Wait.
func (l *Lease) setExpiry(ctx context.Context, getExpiry func(connector.Target) (time.Time, error)) error {
	target, err := systems.OpenTarget(ctx, l.target)
	if err != nil {
		return err
	}
	defer target.Close()
	for {
		record, err := readLease(ctx, target, l.solution)
		if err != nil || record.Holder != l.holder || record.RunNumber != l.runNumber || record.ExpiresAt.IsZero() {
			return err
		}
		if record.ExpiresAt, err = getExpiry(target); err != nil {
			return err
		}
		isWritten, err := writeLease(ctx, target, l.solution, record)
		if isWritten || err != nil {
			return err
		}
	}
}
