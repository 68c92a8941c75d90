package e2e

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/cluster"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// address is that of the Temporal server that the user's commands use.
func (u *user) address() string {
	for _, variable := range u.env {
		if address, ok := strings.CutPrefix(variable, "TEMPORAL_ADDRESS="); ok {
			return address
		}
	}
	return strings.TrimSpace(read(u.t, filepath.Join(u.home, "temporal", "address")))
}

// temporal runs Temporal's own command line.
func (u *user) temporal(args ...string) *process {
	u.t.Helper()
	return u.prepare(testenv.Program(u.t, "temporal"), append(args, "--address", u.address())...).start().exits(0)
}

// workflow runs a subcommand of temporal workflow on the Solution shop.
func (u *user) workflow(args ...string) *process {
	u.t.Helper()
	return u.temporal(slices.Concat([]string{"workflow"}, args, []string{"--workflow-id", "solution-shop"})...)
}

func (u *user) client() client.Client {
	u.t.Helper()
	c, err := cluster.Dial(u.t.Context(), u.address())
	must(u.t, err)
	u.t.Cleanup(c.Close)
	return c
}

// tctlSignal sends the request that "tctl workflow signal" makes: each input is a JSON payload, as typed.
func (u *user) tctlSignal(inputs ...string) {
	u.t.Helper()
	request := &workflowservice.SignalWorkflowExecutionRequest{
		Namespace: "default", WorkflowExecution: &common.WorkflowExecution{WorkflowId: "solution-shop"},
		SignalName: "stop", Identity: "tctl@example.com",
	}
	for _, input := range inputs {
		payload := &common.Payload{Metadata: map[string][]byte{"encoding": []byte("json/plain")}, Data: []byte(input)}
		request.Input = &common.Payloads{Payloads: append(request.GetInput().GetPayloads(), payload)}
	}
	_, err := u.client().WorkflowService().SignalWorkflowExecution(u.t.Context(), request)
	must(u.t, err)
}

// useOutsideCluster starts a stock server, with none of the embedded one's tuning.
func (u *user) useOutsideCluster(settings ...string) {
	u.t.Helper()
	_, address := cluster.Start(u.t, settings...)
	u.env = append(u.env, "TEMPORAL_ADDRESS="+address)
}

func TestTheStatusQueryNamesWhatTheRunWaitsFor(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.startHeld()
	var run wire.Run
	testenv.Await(t, "the query to name the write", func() bool {
		answer := decode[struct{ QueryResult []wire.Run }](s.workflow("query", "--type", "status", "--output", "json"))
		run = answer.QueryResult[0]
		return run.Details == "Waiting for the write to middle."
	})
	equal(t, "the status", run.Status, wire.Running)
	equal(t, "the first entity", run.Steps[0], wire.Step{Name: "first", Result: wire.CompletedSuccessfully, Processed: firstRows})
	// This is the query behind the Web UI's current details.
	contains(t, s.workflow("query", "--type", "__temporal_workflow_metadata").stdout.String(), "**Running**", "`first`: CompletedSuccessfully, 10 records")
}

func TestAGoProgramWatchesAndStopsARun(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	defer s.keepServer()()
	p := s.startHeld()
	ctx, runs := t.Context(), starter.New(s.client())
	status, err := runs.Status(ctx, "shop")
	must(t, err)
	equal(t, "the status", status.Status, wire.Running)
	if _, err := runs.Start(ctx, "shop"); !errors.Is(err, starter.ErrAlreadyRunning) {
		t.Errorf("a second start gave %v", err)
	}
	must(t, runs.Stop(ctx, "shop", wire.Stop{By: typist, Force: true}))
	run, err := runs.Wait(ctx, "shop", status.ID)
	must(t, err)
	p.exits(exitStopped)
	s.expectStoppedMidway(run)
	if err := runs.Stop(ctx, "shop", wire.Stop{}); !errors.Is(err, starter.ErrNotRunning) {
		t.Errorf("a stop after the end gave %v", err)
	}
}

func TestATerminatedRunDoesNotStayInProgress(t *testing.T) {
	t.Parallel()
	for name, agentLives := range map[string]bool{"with its process": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, "")
			p := s.startHeld()
			if !agentLives {
				defer s.keepServer()()
				p.kill()
			}
			if s.workflow("terminate"); agentLives {
				p.exits(exitFailed)
			}
			run := s.history()[0]
			equal(t, "the result", run.Result, wire.FatalError)
			contains(t, run.Details, "terminated")
			s.release()
			s.sluice(exitCompleted, "run", "shop.yaml", "--resume")
			s.expectComplete()
		})
	}
}

func TestARunStartedWithJustItsNameIsTakenUpByItsAgent(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.release()
	defer s.keepServer()()
	s.sluice(exitCompleted, "run", "shop.yaml")
	s.target.Exec("TRUNCATE middle")

	started := decode[struct{ RunID string }](s.workflow("start", "--type", "RunSolution", "--task-queue", "sluice", "--input", `"shop"`, "--output", "json"))
	equal(t, "the run's ID", s.sluice(exitCompleted, "run", "shop.yaml", "--json").run().ID, started.RunID)
	s.expectComplete()
}

func TestARunOnAnOutsideClusterContinuesAsNewAndStillStops(t *testing.T) {
	t.Parallel()
	s := newShop(t, "records_per_activity: 1")
	s.useOutsideCluster("limit.historyCount.suggestContinueAsNew=20")
	p := s.startHeld()
	s.workflow("signal", "--name", "stop")
	s.awaitStopping()
	s.release()
	run := p.exits(exitStopped).run()
	s.expectStoppedMidway(run)
	contains(t, s.workflow("show", "--run-id", run.ID).stdout.String(), "WorkflowExecutionContinuedAsNew")
	s.expectExactResume(run)
	equal(t, "the runs in the history", len(s.history()), 2)

	stranger := newUser(t).with("TEMPORAL_ADDRESS=" + s.address())
	refused := stranger.sluice(exitFailed, "run", filepath.Join(s.dir, "shop.yaml"))
	contains(t, refused.stderr.String(), "belongs to another Sluice store")
}

func TestAtOneRecordPerActivityEachOperationIsAnActivity(t *testing.T) {
	t.Parallel()
	s := newShop(t, "records_per_activity: 1")
	s.release()
	defer s.keepServer()()
	s.sluice(exitCompleted, "run", "shop.yaml")
	s.expectComplete()

	// Each operation is one transaction, which stamps its rows.
	s.target.Expect("SELECT count(DISTINCT xmin::text) BETWEEN 2 AND "+itoa(s.countEvents("Copy middle"))+" FROM middle", "t")
}

// countEvents counts the activities and timers of the last run that have a summary.
func (u *user) countEvents(summary string) (n int) {
	u.t.Helper()
	type event struct {
		UserMetadata struct{ Summary struct{ Data []byte } }
	}
	for _, e := range decode[struct{ Events []event }](u.workflow("show", "--output", "json")).Events {
		if string(e.UserMetadata.Summary.Data) == `"`+summary+`"` {
			n++
		}
	}
	return n
}
