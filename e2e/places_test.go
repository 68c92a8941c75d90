package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/workflows/wire"
)

func TestSixRunsShareTwoPlacesInArrivalOrder(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	c := p.serve()
	p.writePackage("pool: {max_active: 2, max_wait: -1}")
	files := []string{"apply", "crm.yaml"}
	for gate := 1; gate <= 6; gate++ {
		files = append(files, p.writeRun(gate, "  - {name: later, query: {from: db.one, as: row, key: [id]}, blocks: [continue]}"))
		p.shut(gate)
	}
	p.sluice(exitCompleted, files...)
	runs := map[int]wire.Run{}
	for i, places := range []string{"1|", "1 2|", "1 2|3", "1 2|3 4", "1 2|3 4 5", "1 2|3 4 5 6"} {
		runs[i+1] = c.begin(runName(i + 1))
		c.awaitPlaces(places)
	}
	p.db.Await(inside, "1 2")
	c.awaitQueued(runs[4])
	pool := p.show()
	equal(t, "active and waiting", [2]int{pool.Active, pool.Waiting}, [2]int{2, 4})

	stopped := p.sluice(exitCompleted, "stop", runName(4), "--wait", "--json").run()
	equal(t, "the queued run's result", stopped.Result, wire.Stopped)
	c.awaitPlaces("1 2|3 5 6")

	c.stop(runName(1), "")
	equal(t, "the status after a second stop", c.stop(runName(1), "").Status, wire.Stopping)
	c.awaitPlaces("1 2|3 5 6")
	p.let(1)
	c.ends(runs[1].ID, wire.Stopped)
	p.db.Await(inside, "2 3")
	c.awaitPlaces("2 3|5 6")

	c.stop(runName(2), "")
	c.stop(runName(3), `{"force": true}`)
	p.let(2)
	p.db.Await(inside, "5 6")
	p.let(5, 6)
	c.ends(runs[5].ID, wire.CompletedSuccessfully)
	c.ends(runs[6].ID, wire.CompletedSuccessfully)
	c.awaitPlaces("|")
	p.db.Expect("SELECT count(*) FROM visits WHERE gate = 4", "0")
	p.expectAtOnce(2)
}

func TestARunFailsAfterMaxWaitAndAHigherLimitLetsTheQueueIn(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	c := p.serve("--max-slots", "1") // which is for the runs that have no pool
	p.writePackage("pool: {max_active: 1, max_wait: 0}")
	p.sluice(exitCompleted, "apply", "crm.yaml", p.writeRun(1, ""), p.writeRun(2, ""), p.writeRun(3, "max_wait: 1"), p.writeRun(4, "max_wait: 1h"))
	p.shut(1, 4)
	c.begin(runName(1))
	p.db.Await(inside, "1")

	contains(t, c.ends(c.begin(runName(2)).ID, wire.FatalError).Details, "crm is busy", "max_active: 1", "max_wait: 0s")
	contains(t, p.sluice(exitFailed, "run", runName(3)+".yaml").stderr.String(), "crm is busy", "max_active: 1", "max_wait: 1s")
	equal(t, "a request beside the run", p.call(c.Cloud, 0), http.StatusServiceUnavailable)
	equal(t, "the time-outs", p.show().Timeouts, 3)

	c.awaitQueued(c.begin(runName(4)))
	p.applyPackage("pool: {max_active: 2, max_wait: 0}")
	p.db.Await(inside, "1 4")
}

func TestARunKeepsItsPlaceThroughAWaitAndContinueAsNewButNotPastTermination(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	p.useOutsideCluster("limit.historyCount.suggestContinueAsNew=20")
	c := p.serve()
	p.writePackage("pool: {max_active: 1, max_wait: -1}")
	p.sluice(exitCompleted, "apply", "crm.yaml", p.writeRun(1, "      - wait: 1ms\n      - wait: 1h"), p.writeRun(2, ""))
	holder := c.begin(runName(1))
	c.await(holder.ID, "in its Wait", func(run wire.Run) bool { return strings.Contains(run.Details, "Wait in visit") })
	next := c.begin(runName(2))
	c.awaitPlaces("1|2")
	description, err := p.client().DescribeWorkflowExecution(t.Context(), wire.WorkflowID(runName(1)), holder.ID)
	must(t, err)
	equal(t, "the holder's first execution", description.GetWorkflowExecutionInfo().GetStatus().String(), "ContinuedAsNew")

	must(t, p.client().TerminateWorkflow(t.Context(), wire.WorkflowID(runName(1)), "", ""))
	c.ends(next.ID, wire.CompletedSuccessfully)
}

func TestARunGivesUpItsPlaceWhileItsProcessIsDead(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	c := p.serve()
	p.writePackage("pool: {max_active: 1, max_wait: 0}")
	p.sluice(exitCompleted, "apply", "crm.yaml", p.writeRun(2, "max_wait: -1"))
	p.shut(1, 2)
	killed := p.start("run", p.writeRun(1, ""))
	p.db.Await(inside, "1")
	next := c.begin(runName(2))
	c.awaitPlaces("1|2")
	killed.kill()
	p.let(1)
	p.db.Await(inside, "2")

	// Picked up, it waits its turn again, whatever its max_wait.
	again := p.start("run", runName(1)+".yaml", "--json")
	c.awaitPlaces("2|1")
	p.let(2)
	c.ends(next.ID, wire.CompletedSuccessfully)
	equal(t, "the records", again.exits(exitCompleted).run().Processed, 1)
	p.db.Expect("SELECT gate FROM visits ORDER BY turn", "2", "1")
}

func TestWithPoolsOffNoRunWaitsForAPlace(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	p.user = p.with("SLUICE_POOLS=off")
	c := p.serve()
	p.writePackage("pool: {max_active: 1, max_wait: 0}")
	p.sluice(exitCompleted, "apply", "crm.yaml", p.writeRun(1, ""), p.writeRun(2, ""))
	p.shut(1, 2)
	first, second := c.begin(runName(1)), c.begin(runName(2))
	p.db.Await(inside, "1 2")
	p.sluice(exitCompleted, "run", p.writeRun(3, ""))
	p.let(1, 2)
	c.ends(first.ID, wire.CompletedSuccessfully)
	c.ends(second.ID, wire.CompletedSuccessfully)
	p.db.Await(sessions, "0")
}
