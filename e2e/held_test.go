package e2e

import (
	"strconv"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	// The Solution shop copies these tables, in this order.
	firstRows, middleRows, lastRows = 10, 1000, 20
	allRows                         = firstRows + middleRows + lastRows

	sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'sluice%'"
	waiting  = sessions + " AND wait_event = 'advisory'"
)

// shop is a Solution whose write of one row waits until the test lets it go, so that a run is mid-way for certain.
type shop struct {
	*user
	source, target *testenv.DB
}

func newShop(t *testing.T, more string) *shop {
	t.Helper()
	s := &shop{user: newUser(t), source: testenv.SQLite(t), target: testenv.Postgres(t)}
	s.source.Numbers("first", firstRows)
	s.source.Numbers("middle", middleRows)
	s.source.Numbers("last", lastRows)
	// With no unique key in the target, a row that is written twice shows.
	s.target.Exec(`
		CREATE TABLE middle (id bigint, note text);
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END $$`)
	s.hold("middle", 50)
	s.define("shop", s.source.URL, s.target.URL, "entities: [first, middle, last]\n"+more)
	return s
}

func (s *shop) hold(table string, id int) {
	s.t.Helper()
	s.target.Exec("CREATE TRIGGER hold_" + strconv.Itoa(id) + " BEFORE INSERT ON " + table + " FOR EACH ROW WHEN (NEW.id = " + strconv.Itoa(id) + ") EXECUTE FUNCTION hold()")
	s.target.Exec("SELECT pg_advisory_unlock_all(); SELECT pg_advisory_lock(1)")
}

func (s *shop) release() { s.target.Exec("SELECT pg_advisory_unlock_all()") }

// startHeld returns once the run is waiting in its write.
func (s *shop) startHeld() *process {
	s.t.Helper()
	p := s.start("run", "shop.yaml", "--json")
	s.target.Await(waiting, "1")
	return p
}

// expectStoppedMidway checks that the counts are true, and that no later entity was begun.
func (s *shop) expectStoppedMidway(run wire.Run) {
	s.t.Helper()
	if run.Result != wire.Stopped || len(run.Steps) != 2 || run.Steps[1].Result != wire.Stopped || run.Steps[1].Processed >= middleRows {
		s.t.Fatalf("the run was not stopped in its second entity: %+v", run)
	}
	equal(s.t, "the first entity's result", run.Steps[0].Result, wire.CompletedSuccessfully)
	s.target.Await(sessions, "0")
	s.target.ExpectExact("middle", int(run.Steps[1].Processed))
	s.target.Expect("SELECT to_regclass('last')", testenv.Null)
}

func (s *shop) expectComplete() {
	s.t.Helper()
	s.target.ExpectExact("first", firstRows)
	s.target.ExpectExact("middle", middleRows)
	s.target.ExpectExact("last", lastRows)
}

// expectExactResume checks that a resume does what the stopped run left, and nothing else.
func (s *shop) expectExactResume(stopped wire.Run) {
	s.t.Helper()
	s.release()
	resumed := s.sluice(exitCompleted, "run", "shop.yaml", "--resume", "--json").run()
	equal(s.t, "the records of both runs", stopped.Processed+resumed.Processed, allRows)
	s.expectComplete()
}
