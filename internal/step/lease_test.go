package step

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/testenv"
)

// leaseFixture is a source and a target that several installations use for the Solution shop.
type leaseFixture struct {
	*testing.T
	source, target *testenv.DB
}

func runOnEachTarget(t *testing.T, test func(f leaseFixture)) {
	t.Parallel()
	for system, createDatabase := range testenv.Systems {
		t.Run(system, func(t *testing.T) {
			test(leaseFixture{T: t, source: testenv.SQLite(t), target: createDatabase(t)})
		})
	}
}

func (f leaseFixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f leaseFixture) expectError(err, expected error) {
	f.Helper()
	if !errors.Is(err, expected) {
		f.Fatalf("the error is %v, expected %v", err, expected)
	}
}

// expireLease moves the expiry back by 1,000 years, which is how the lease of a killed process looks in the end.
func (f leaseFixture) expireLease() {
	f.target.Exec(`UPDATE _sluice_checkpoints SET state = replace(state, '"expiresAt":"2', '"expiresAt":"1')`)
}

// leaseClient is one attempt of one installation.
type leaseClient struct {
	*run
	fixture leaseFixture
	target  connector.Target
	request LeaseRequest
	lease   *Lease
	// onWait is called each time that the attempt finds the lease held.
	onWait func()
}

func (c *leaseClient) Doing(string) { c.onWait() }

func (f leaseFixture) newClient(storeID string, runNumber int64) *leaseClient {
	f.Helper()
	config := connector.Config{URL: f.target.URL, Access: connector.ReadWrite}
	target, err := systems.OpenTarget(f.Context(), config)
	f.requireNoError(err)
	f.Cleanup(func() { _ = target.Close() })
	c := &leaseClient{run: &run{halted: f.Context()}, fixture: f, target: target}
	c.onWait = func() { f.Fatalf("%s waited for the lease", storeID) }
	runID := fmt.Sprint(storeID, runNumber)
	c.request = LeaseRequest{Target: config, Attempt: Attempt{
		Key:   connector.CheckpointKey{Store: storeID, Solution: "shop", Step: "n"},
		Fence: connector.Fence{Run: runNumber, Attempt: 1}, Run: runID, Origin: runID, Supervisor: c,
		KeepLease: func(lease *Lease) { c.lease = lease },
	}}
	return c
}

func (c *leaseClient) acquireLease() (Attempt, error) {
	ctx, attempt := c.fixture.Context(), c.request.Attempt
	source, err := systems.OpenSource(ctx, connector.Config{URL: c.fixture.source.URL})
	c.fixture.requireNoError(err)
	defer source.Close()
	ownership := &Ownership{Installation: attempt.GetInstallation(), Solution: "shop", Source: source, Target: c.target}
	grant, err := ownership.AcquireLease(ctx, c.request)
	if err != nil {
		return attempt, err
	}
	return grant.Apply(attempt), grant.FencePreviousHolder(ctx, c.target)
}

func (c *leaseClient) openJournal() *Journal[int] {
	c.fixture.Helper()
	attempt, err := c.acquireLease()
	c.fixture.requireNoError(err)
	journal, err := Open[int](c.fixture.Context(), c.target, attempt)
	c.fixture.requireNoError(err)
	return journal
}

// raiseFloor commits a change to a field that every later run inherits.
func raiseFloor(ctx context.Context, journal *Journal[int]) error {
	return journal.Commit(ctx, func(next *Checkpoint[int]) error {
		mark := Mark{Floor: 1}
		if next.Mark != nil {
			mark.Floor += next.Mark.Floor
		}
		next.Mark = &mark
		next.Processed++
		return nil
	})
}

func TestAnInstallationWithLowerRunNumbersContinuesAndFencesOutItsPredecessor(t *testing.T) {
	runOnEachTarget(t, func(f leaseFixture) {
		var previous *Journal[int]
		for i, storeID := range []string{"a", "b", "a", "c"} {
			client := f.newClient(storeID, int64(1000-100*i))
			_, err := client.acquireLease()
			f.requireNoError(err)
			if previous != nil { // before the new holder has opened the step
				f.expectError(raiseFloor(f.Context(), previous), connector.ErrFenced)
			}
			previous = client.openJournal()
			f.requireNoError(raiseFloor(f.Context(), previous))
			f.expireLease()
		}
		if floor := previous.Last.Mark.Floor; floor != 4 {
			f.Errorf("the floor is %d, expected 4", floor)
		}
		f.target.Expect("SELECT store_id FROM _sluice_checkpoints WHERE step = 'n'", "a")
	})
}

func TestARunningInstallationKeepsItsLease(t *testing.T) {
	runOnEachTarget(t, func(f leaseFixture) {
		holder, contender := f.newClient("a", 1), f.newClient("b", 2)
		journal := holder.openJournal()
		contender.onWait = func() { f.requireNoError(holder.lease.Renew(f.Context())) }
		_, err := contender.acquireLease()
		f.expectError(err, ErrOwnership)
		f.requireNoError(raiseFloor(f.Context(), journal))

		halted, halt := context.WithCancel(f.Context())
		contender.halted, contender.onWait = halted, halt
		_, err = contender.acquireLease()
		f.expectError(err, context.Canceled)
	})
}

func TestALeaseThatEndsDuringTheWaitIsAcquiredUnlessWritesWouldRepeat(t *testing.T) {
	runOnEachTarget(t, func(f leaseFixture) {
		first, second, third := f.newClient("a", 1), f.newClient("b", 2), f.newClient("c", 3)
		first.openJournal()
		second.onWait = func() { f.requireNoError(first.lease.Release(f.Context())) }
		second.openJournal()

		third.request.RepeatsWrites = true
		third.onWait = func() { f.requireNoError(second.lease.Release(f.Context())) }
		_, err := third.acquireLease()
		f.expectError(err, ErrOwnership)

		for _, client := range []*leaseClient{first, second} {
			f.requireNoError(client.lease.Renew(f.Context()))
		}
		f.newClient("c", 4).openJournal() // a late renewal revives no lease
	})
}

func TestASealLeavesTheCheckpointToAnotherHolder(t *testing.T) {
	runOnEachTarget(t, func(f leaseFixture) {
		killed := f.newClient("a", 1)
		f.requireNoError(raiseFloor(f.Context(), killed.openJournal()))
		f.expireLease()
		successor := f.newClient("b", 2).openJournal()
		grant, isHeld, err := FindGrant(f.Context(), killed.target, killed.request.Attempt)
		f.requireNoError(err)
		report, err := ReadReport(f.Context(), killed.target, grant.Apply(killed.request.Attempt))
		if isHeld || err != nil || !report.Counted || report.Processed != 1 {
			f.Errorf("isHeld is %t and the report is %+v, %v; expected false and 1 record", isHeld, report, err)
		}
		f.requireNoError(raiseFloor(f.Context(), successor))
	})
}

func TestTheStoredLeaseIsDecodedAndANewerFormatIsRefused(t *testing.T) {
	const stored = `{"version":1,"checkpointStore":"a","holder":"b","runNumber":7,"expiresAt":"2027-01-01T00:00:00Z",` +
		`"fenceOffset":3,"replacesHolder":true,"sources":{"m":{"address":"sqlite:/new","ids":["1f"],` +
		`"canonicalAddress":"sqlite:/old","store":"b","runNumber":7}}}`
	const expected = "a b 7 2027 3 true {{sqlite:/new [1f] [] false} sqlite:/old b 7}"
	r, err := decodeLease([]byte(stored))
	actual := fmt.Sprintln(
		r.CheckpointStore, r.Holder, r.RunNumber, r.ExpiresAt.Year(), r.FenceOffset, r.ReplacesHolder, r.Sources["m"])
	if err != nil || strings.TrimSpace(actual) != expected {
		t.Errorf("decoded %s, %v; expected %s", actual, err, expected)
	}
	if _, err := decodeLease([]byte(`{"version":2}`)); err == nil || !strings.Contains(err.Error(), "newer Sluice") {
		t.Errorf("version 2 gave %v, expected a request for a newer Sluice", err)
	}
}
