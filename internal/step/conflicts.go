package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// listLeases returns the leases that this version can decode, by Solution.
func listLeases(ctx context.Context, store connector.LeaseStore) (map[string]leaseRecord, error) {
	stored, err := store.ListLeases(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the leases: %w", err)
	}
	records := make(map[string]leaseRecord, len(stored))
	for solution, encoded := range stored {
		if record, err := decodeLease(encoded); err == nil {
			records[solution] = record
		}
	}
	return records, nil
}

// ListForeignReplications returns the other Replications that another installation runs into Target from another
// source. The values are the addresses of those sources.
func (o *Ownership) ListForeignReplications(ctx context.Context) (map[string]string, error) {
	source, err := o.identifySource(ctx)
	if err != nil {
		return nil, err
	}
	records, err := listLeases(ctx, o.Target)
	addresses := map[string]string{}
	for solution, record := range records {
		last, isReplication := record.Sources[""]
		if isReplication && solution != o.Solution && last.Store != o.StoreID && !last.IsSameInstance(source) {
			addresses[solution] = last.Address
		}
	}
	return addresses, err
}

// ListSameSourceReplications returns the sorted names of the other Replications that load Target from Source.
func (o *Ownership) ListSameSourceReplications(ctx context.Context) (solutions []string, err error) {
	source, err := o.identifySource(ctx)
	if err != nil {
		return nil, err
	}
	records, err := listLeases(ctx, o.Target)
	for solution, record := range records {
		if solution != o.Solution && record.Sources[""].IsSameInstance(source) {
			solutions = append(solutions, solution)
		}
	}
	slices.Sort(solutions)
	return solutions, err
}

// IsSourceStandbyOfTarget reports whether every write to Target is replicated to Source.
func (o *Ownership) IsSourceStandbyOfTarget(ctx context.Context) (bool, error) {
	source, err := o.identifySource(ctx)
	if err != nil || !source.IsStandby {
		return false, err
	}
	target, err := o.identifyTarget(ctx)
	return source.Matches(target), err
}

func (o *Ownership) identifyTarget(ctx context.Context) (connector.Identity, error) {
	identity, err := o.Target.(connector.Identifier).Identify(ctx)
	if err != nil {
		return identity, fmt.Errorf("identify the target: %w", err)
	}
	return identity, nil
}

// CheckDirection returns ErrOwnership if the Solution last ran with Source and Target swapped. Otherwise it returns
// the Solutions that may load Source from Target. It writes nothing.
func (o *Ownership) CheckDirection(ctx context.Context) (reversedSolutions []string, err error) {
	sourceLedger, isDatabase := o.Source.(connector.LeaseStore)
	if !isDatabase || o.TakeOver || connector.IsSameSchema(o.Source, o.Target) {
		return nil, nil
	}
	records, err := listLeases(ctx, sourceLedger)
	if err != nil {
		return nil, IgnoreAccessError(ctx, err)
	}
	if _, hasLease := records[o.Solution]; !hasLease {
		// Checkpoints that predate leases do not name their source.
		fences, err := sourceLedger.ListFences(ctx, o.Solution)
		if err != nil {
			return nil, err
		}
		if len(fences) > 0 {
			reversedSolutions = append(reversedSolutions, o.Solution)
		}
	}
	if len(records) == 0 {
		return reversedSolutions, nil
	}
	target, err := o.identifyTarget(ctx)
	if err != nil {
		return nil, err
	}
	for solution, record := range records {
		if record.Sources[o.Map].Matches(target) {
			reversedSolutions = append(reversedSolutions, solution)
		}
	}
	reversed := records[o.Solution].Sources[o.Map]
	if !reversed.Matches(target) {
		return reversedSolutions, nil
	}
	own, err := readLease(ctx, o.Target, o.Solution)
	if err != nil || own.Sources[o.Map].RunNumber > reversed.RunNumber {
		return reversedSolutions, err
	}
	return nil, o.RefuseDirection(o.Solution)
}

// RefuseDirection returns the error for a Target from which solution has loaded Source.
func (o *Ownership) RefuseDirection(solution string) error {
	return fmt.Errorf("%w: the source and the target are swapped, since %s loads %s from %s: "+
		"correct the connections, or run with --take-over to overwrite the original",
		ErrOwnership, solution, o.Source.Address(), o.Target.Address())
}

// IgnoreAccessError drops a permanent error from reading a source's ledger, on which its role needs no privilege.
func IgnoreAccessError(ctx context.Context, err error) error {
	if connector.IsPassing(err) {
		return err
	}
	return ctx.Err()
}

// AppendConflict adds err to the notes of a check if it is ErrOwnership. It is no error there: a check opens no store,
// so it cannot tell its own installation from another.
func AppendConflict(notes []string, err error) []string {
	if !errors.Is(err, ErrOwnership) {
		return notes
	}
	return append(notes, "a run may be refused: "+err.Error())
}
