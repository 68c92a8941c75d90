package step

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/sluice/sluice/internal/connector"
)

// ErrOwnership says that a run is refused because of what another installation or source has written.
var ErrOwnership = errors.New("ownership conflict")

// Installation is the store that a run belongs to.
type Installation struct {
	// StoreID is empty for a command that opens no store.
	StoreID string
	// TakeOver lets the run replace what another installation loads from another source.
	TakeOver bool
}

// sourceRecord is the source from which a Replication or a Map last ran.
type sourceRecord struct {
	connector.Identity
	// CanonicalAddress stands for the source in the hashes of checkpoints. It is the first Address that was seen.
	CanonicalAddress string `json:"canonicalAddress"`
	// Store and RunNumber are those of the run that read it.
	Store     string `json:"store"`
	RunNumber int64  `json:"runNumber"`
}

// Ownership decides whether a run may continue from the checkpoints that a Solution has in Target.
type Ownership struct {
	Installation
	Solution string
	// Map is the Map's name, or "" for a Replication.
	Map string
	// Source is nil for a Map that has been removed from the definition.
	Source connector.Session
	Target connector.Target
	// MatchesSource reports whether the checkpoints of storeID were written from Source's address. It is called only
	// for another installation's checkpoints that predate leases, and so do not name their source.
	MatchesSource func(ctx context.Context, storeID string) (bool, error)

	// sourceIdentity caches the result of identifySource.
	sourceIdentity *connector.Identity
}

// Checkpoints says how a run finds and interprets the checkpoints of its Solution.
type Checkpoints struct {
	// Store is their CheckpointKey.Store.
	Store string
	// SourceAddress replaces the source's Address in their hashes, so that these outlast a change of its URL.
	SourceAddress string
}

func (o *Ownership) identifySource(ctx context.Context) (connector.Identity, error) {
	if o.sourceIdentity == nil {
		identity, err := o.Source.(connector.Identifier).Identify(ctx)
		if err != nil {
			return identity, fmt.Errorf("identify the source: %w", err)
		}
		o.sourceIdentity = &identity
	}
	return *o.sourceIdentity, nil
}

// FindCheckpoints returns ErrOwnership if another installation wrote them from another source. It writes nothing.
func (o *Ownership) FindCheckpoints(ctx context.Context) (Checkpoints, error) {
	record, err := o.planLease(ctx, 0)
	return o.getCheckpoints(record), err
}

func (o *Ownership) getCheckpoints(record leaseRecord) Checkpoints {
	return Checkpoints{Store: record.CheckpointStore, SourceAddress: record.Sources[o.Map].CanonicalAddress}
}

// planLease reads the lease, and returns it with the CheckpointStore and the source that the run would record.
func (o *Ownership) planLease(ctx context.Context, runNumber int64) (leaseRecord, error) {
	record, err := readLease(ctx, o.Target, o.Solution)
	if err == nil && record.CheckpointStore == "" {
		record.CheckpointStore, err = o.chooseCheckpointStore(ctx)
	}
	if err != nil || o.Source == nil {
		return record, err
	}
	last := record.Sources[o.Map]
	if last.Store == o.StoreID && last.RunNumber == runNumber && last.Address == o.Source.Address() {
		return record, nil
	}
	next := sourceRecord{Store: o.StoreID, RunNumber: runNumber}
	if next.Identity, err = o.identifySource(ctx); err != nil {
		return record, err
	}
	if next.CanonicalAddress, err = o.chooseCanonicalAddress(ctx, record, next.Identity); err != nil {
		return record, err
	}
	sources := map[string]sourceRecord{}
	maps.Copy(sources, record.Sources)
	sources[o.Map], record.Sources = next, sources
	return record, nil
}

// chooseCheckpointStore adopts checkpoints that predate leases: the installation's own, or else the latest.
func (o *Ownership) chooseCheckpointStore(ctx context.Context) (string, error) {
	fences, err := o.Target.ListFences(ctx, o.Solution)
	if err != nil {
		return "", fmt.Errorf("list the checkpoints: %w", err)
	}
	chosen := o.StoreID
	for _, fence := range fences {
		switch {
		case fence.HasState && fence.Store == o.StoreID:
			return o.StoreID, nil
		case fence.HasState && chosen == o.StoreID:
			chosen = fence.Store
		}
	}
	return chosen, nil
}

// chooseCanonicalAddress keeps the recorded address for the same source. Any other address restarts net change.
func (o *Ownership) chooseCanonicalAddress(
	ctx context.Context, record leaseRecord, source connector.Identity,
) (string, error) {
	last, isRecorded := record.Sources[o.Map]
	isOwn := last.Store == o.StoreID
	switch {
	case !isRecorded:
		return source.Address, o.checkUnrecordedSource(ctx, record.CheckpointStore)
	// An installation's own server keeps its address through an upgrade or a restore, which may change its IDs.
	case last.IsSameInstance(source), isOwn && (last.Matches(source) || last.Address == source.Address):
		return last.CanonicalAddress, nil
	case !isOwn && !o.TakeOver:
		return "", o.refuseSource(last.Address)
	case last.Matches(source) && o.Map != "": // a clone or a moved server has the rows that the Map has already written
		return last.CanonicalAddress, nil
	case last.CanonicalAddress == source.Address:
		return source.Address + " " + source.IDs[0], nil
	default:
		return source.Address, nil
	}
}

func (o *Ownership) checkUnrecordedSource(ctx context.Context, checkpointStore string) error {
	if checkpointStore == o.StoreID || o.TakeOver {
		return nil
	}
	isSame, err := o.MatchesSource(ctx, checkpointStore)
	if err != nil || isSame {
		return err
	}
	return o.refuseSource("it had another address or other columns")
}

func (o *Ownership) refuseSource(description string) error {
	return fmt.Errorf("%w: another installation runs %s into %s from another source (%s), and this one reads %s: "+
		"correct the connections, give this Solution another name, or run it with --take-over",
		ErrOwnership, o.Solution, o.Target.Address(), description, o.Source.Address())
}
