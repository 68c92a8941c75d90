package step

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqlite"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

var errLost = connector.Passing(errors.New("the connection is lost"))

// link is a session that can lose the answer to a commit that went through.
type link struct {
	*sqlite.Session
	lost error
}

func (l *link) Transact(ctx context.Context, do func() error) error {
	if err := l.Session.Transact(ctx, do); err != nil {
		return err
	}
	return l.lost
}

// bench is a step that writes the ids from 1 up. Its state is the last id written.
type bench struct {
	*testing.T
	db  *testenv.DB
	run *run
}

func newBench(t *testing.T) bench {
	b := bench{T: t, db: testenv.SQLite(t), run: &run{kept: map[string][]Failure{}, staged: map[string]stagedHandover{}}}
	b.db.Exec("CREATE TABLE n (id INTEGER)")
	return b
}

// try opens a Journal on a new session. Runs are named by letters, which also give their order.
func (b bench) try(origin, runID string, attempt int64) (*Journal[int64], error) {
	session, err := sqlite.Open(b.Context(), connector.Config{URL: b.db.URL, Access: connector.ReadWrite})
	b.must(err)
	b.Cleanup(func() { _ = session.Close() })
	return Open[int64](b.Context(), &link{Session: session}, Attempt{
		Key:   connector.CheckpointKey{Store: "store", Solution: "shop", Step: "n"},
		Fence: connector.Fence{Run: int64(runID[0]-'a') + 1, Attempt: attempt},
		Run:   runID, Origin: origin, Supervisor: b.run,
	})
}

func (b bench) open(origin, runID string, attempt int64) *Journal[int64] {
	b.Helper()
	j, err := b.try(origin, runID, attempt)
	b.must(err)
	return j
}

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// write commits the next id, together with whatever else does.
func (b bench) write(j *Journal[int64], also func(next *Checkpoint[int64]) error) error {
	return j.Commit(b.Context(), func(next *Checkpoint[int64]) error {
		if next.Pass == "" {
			*next = j.Blank()
		}
		next.State, next.Processed = next.State+1, next.Processed+1
		_, err := j.target.(*link).Execute(b.Context(), "INSERT INTO n VALUES (?1)", record.NewInt(next.State))
		if err != nil || also == nil {
			return err
		}
		return also(next)
	})
}

func endWithAFailure(next *Checkpoint[int64]) error {
	next.Fail(Failure{Reason: "too long", Key: "id=7", Line: 8, Columns: []string{"id"}, Values: record.Encode(nil, record.NewInt(7))})
	next.Failed, next.Done, next.Pending.Complete = next.Failed+1, true, true
	return nil
}

func TestARetryGoesOnAResumeCountsAfreshAndANewRunStartsOver(t *testing.T) {
	b := newBench(t)
	b.must(b.write(b.open("a", "a", 1), nil))
	if last := b.open("a", "a", 2).Last; last.State != 1 || last.Processed != 1 {
		t.Errorf("a retry got %+v", last)
	}
	resumed := b.open("a", "b", 1)
	if b.must(b.write(resumed, nil)); resumed.Last.Processed != 1 || resumed.Last.Pass != firstPass {
		t.Errorf("a resume got to %+v", resumed.Last)
	}
	b.db.ExpectExact("n", 2)
	if last := b.open("c", "c", 1).Last; last.State != 0 || last.Processed != 0 || last.Pass != "" {
		t.Errorf("a new run got %+v", last)
	}
}

func TestAnOperationThatIsNotCommittedLeavesNothing(t *testing.T) {
	for name, c := range map[string]struct{ fault, ended error }{"it fails": {fault: errLost}, "the run ends": {ended: errLost}} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			j := b.open("a", "a", 1)
			b.must(b.write(j, nil))
			b.run.ended = c.ended
			err := b.write(j, func(next *Checkpoint[int64]) error { return errors.Join(endWithAFailure(next), c.fault) })
			if !errors.Is(err, errLost) || j.Unsure || j.Last.State != 1 || b.open("a", "a", 2).Last.State != 1 || len(b.run.kept) > 0 {
				t.Errorf("got %v, with %+v, and kept %v", err, j, b.run.kept)
			}
			b.db.ExpectExact("n", 1)
		})
	}
}

func TestAForcedCommitIsSurelyRolledBack(t *testing.T) {
	b := newBench(t)
	j := b.open("a", "a", 1)
	ctx, force := context.WithCancel(t.Context())
	j.attempt.Supervisor = forcing{b.run, force}
	err := j.Commit(ctx, endWithAFailure)
	if !errors.Is(err, context.Canceled) || j.Unsure || j.Last.Done {
		t.Errorf("got %v, with %+v", err, j)
	}
	b.db.Expect("SELECT state FROM _sluice_checkpoints", testenv.Null)
}

// forcing cancels the work at the last moment before its commit.
type forcing struct {
	*run
	force func()
}

func (f forcing) Permit(context.Context) error {
	f.force()
	return nil
}

func TestALostAnswerToACommitRepeatsNothing(t *testing.T) {
	b := newBench(t)
	j := b.open("a", "a", 1)
	j.target.(*link).lost = errLost
	if err := b.write(j, endWithAFailure); !errors.Is(err, errLost) || !j.Unsure {
		t.Fatalf("got %v, with %+v", err, j)
	}
	j.target.(*link).lost = nil
	if err := b.write(j, nil); !connector.IsPassing(err) || !j.Unsure {
		t.Errorf("an unsure Journal went on: %v", err)
	}
	j = b.open("a", "a", 2)
	if b.must(b.write(j, nil)); j.Unsure || j.Last.Counts != (Counts{Processed: 2, Failed: 1}) || len(b.run.kept[firstPass]) != 1 {
		t.Errorf("the retry got to %+v, and kept %v", j, b.run.kept)
	}
	b.db.ExpectExact("n", 2)
}

func TestFailuresThatMissedTheStoreAreHandedOverByWhoeverComesNext(t *testing.T) {
	for _, next := range []string{"a", "b"} {
		b := newBench(t)
		j := b.open("a", "a", 1)
		b.run.downtime = errors.New("the store is down")
		if err := b.write(j, endWithAFailure); !connector.IsPassing(err) || !j.Unsure || j.Last.State != 1 {
			t.Fatalf("got %v, with %+v", err, j)
		}
		if _, err := b.try(next, next, 2); !connector.IsPassing(err) {
			t.Fatalf("with the store still down, got %v", err)
		}
		b.run.downtime = nil
		j = b.open(next, next, 3)
		if kept := b.run.kept[firstPass]; len(kept) != 1 || kept[0].Number != 1 || len(b.run.completed) != 1 || !j.Last.Pending.isEmpty() {
			t.Errorf("run %s kept %v and completed %v", next, b.run.kept, b.run.completed)
		}
	}
}

func TestAnOldAttemptCanNeitherCommitNorTakeOver(t *testing.T) {
	b := newBench(t)
	old, successor := b.open("a", "a", 9), b.open("a", "b", 1)
	if err := b.write(old, nil); !errors.Is(err, connector.ErrFenced) || old.Unsure {
		t.Errorf("its commit gave %v", err)
	}
	if _, err := b.try("a", "a", 10); !errors.Is(err, connector.ErrFenced) {
		t.Errorf("its retry gave %v", err)
	}
	b.must(b.write(successor, nil))
	b.db.ExpectExact("n", 1)
}

func TestWhatAFencedAttemptHasStagedIsNeverPromoted(t *testing.T) {
	b := newBench(t)
	fenced, successor := b.open("a", "a", 1), b.open("a", "a", 2)
	if err := b.write(fenced, endWithAFailure); !errors.Is(err, connector.ErrFenced) || len(b.run.staged) != 1 {
		t.Fatalf("the fenced attempt got %v, and staged %v", err, b.run.staged)
	}
	b.must(b.write(successor, nil))
	b.open("a", "a", 3)
	if len(b.run.kept) > 0 {
		t.Errorf("the store has %v, expected no failed record", b.run.kept)
	}
}

// Checkpoints outlive the Sluice that wrote them: a change here needs a new checkpointVersion.
func TestTheStoredCheckpointNeverChanges(t *testing.T) {
	b := newBench(t)
	b.must(b.write(b.open("a", "b", 3), endWithAFailure))
	b.db.Expect("SELECT state FROM _sluice_checkpoints", upgradedPrefix+`"staged":"000000000000002.000000003.000000001",`+upgradedSuffix)
}

const (
	upgradedPrefix = `{"version":3,"keyId":"66687aadf862bd77","origin":"a","run":"b","processed":1,"failed":1,` +
		`"pass":"000000000000002.000000003.000000001","failures":1,`
	upgradedSuffix = `"done":true,"state":1}`

	version2Checkpoint = `{"version":2,"origin":"a","run":"b","processed":1,"failed":1,` +
		`"pass":"000000000000002.000000003.000000001","failures":1,` +
		`"pending":{"serial":"000000000000002.000000003.000000001","failures":[{"number":1,"reason":"too long",` +
		`"key":"id=7","line":8,"columns":["id"],"values":"Ag4="}],"complete":true},"done":true,"state":1}`
)

func TestOpenMovesTheRecordsOfAVersion2CheckpointToTheStore(t *testing.T) {
	b := newBench(t)
	b.open("a", "b", 3)
	b.db.Exec("UPDATE _sluice_checkpoints SET state = '" + version2Checkpoint + "'")
	b.open("c", "c", 1)
	failures := b.run.kept["000000000000002.000000003.000000001"]
	if len(failures) != 1 || string(failures[0].Values) != string(record.Encode(nil, record.NewInt(7))) {
		t.Errorf("the store has %+v, expected the record with id 7", b.run.kept)
	}
	b.db.Expect("SELECT state FROM _sluice_checkpoints", upgradedPrefix+upgradedSuffix)
}

func TestACheckpointThatCannotBeReadIsNotTakenForABlank(t *testing.T) {
	for stored, want := range map[string]string{
		`{"state":{},"version":4}`: "needs a newer Sluice", `{"version":1,"state":{}}`: "read the checkpoint", ``: "read the checkpoint",
	} {
		if _, err := Decode[int64]([]byte(stored)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", stored, err, want)
		}
	}
}

const firstPass = "000000000000001.000000001.000000001"
