package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

const dana, identity, agentQueue = "dana@example.com", "1234@laptop", "agent"

// harness runs the Solution shop, whose steps are a, b and c, against a fake Cloud and a scripted Agent.
type harness struct {
	interceptor.WorkerInterceptorBase
	t   *testing.T
	env *testsuite.TestWorkflowEnvironment

	// script gives the turns for "prepare", a step, "final STEP" or "seal STEP". One that is not given succeeds.
	script script
	calls  []string
	tasks  []wire.Task
	times  []time.Time

	mu       sync.Mutex // the Cloud's activities run on other goroutines
	begins   []wire.Begin
	notes    []wire.Stop
	ends     []wire.Run
	progress wire.Progress
	// inCloud, if set, runs within each of the Cloud's activities, and may fail it.
	inCloud func(activity string) error
	// signalled is told of each signal to another workflow.
	signalled func(ctx workflow.Context)
}

func newHarness(t *testing.T, s script) *harness {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	h := &harness{t: t, env: suite.NewTestWorkflowEnvironment(), script: s}
	h.env.SetTestTimeout(time.Minute).SetStartWorkflowOptions(client.StartWorkflowOptions{ID: "solution-shop"}).
		SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{h}, DeadlockDetectionTimeout: time.Minute})
	Register(h.env)
	cloud(h, wire.BeginRun, func(begin wire.Begin) wire.Begun {
		h.begins = append(h.begins, begin)
		return wire.Begun{Queue: agentQueue}
	})
	cloud(h, wire.NoteStop, func(note wire.StopNote) wire.Stopper {
		h.notes = append(h.notes, note.Stop)
		return wire.Stopper{By: cmp.Or(h.notes[0].By, identity), At: wire.Time{Time: time.Unix(1, 0)}}
	})
	cloud(h, wire.ReadProgress, func(wire.Task) wire.Progress { return h.progress })
	cloud(h, wire.EndRun, func(run wire.Run) wire.Result {
		h.ends = append(h.ends, run)
		return h.ends[0].Result
	})
	return h
}

func cloud[In, Out any](h *harness, name string, do func(In) Out) {
	h.env.RegisterActivityWithOptions(func(_ context.Context, in In) (out Out, err error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.inCloud != nil {
			err = h.inCloud(name)
		}
		if err == nil {
			out = do(in)
		}
		return out, err
	}, activity.RegisterOptions{Name: name})
}

// The test environment ignores WaitForCancellation, and keeps real time while an activity runs.
// So the Agent's activities are intercepted, and played as coroutines on the workflow's own clock.
func (h *harness) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &inbound{Next: next, h: h}
}

type inbound struct {
	interceptor.WorkflowInboundInterceptorBase
	h *harness
}

func (i *inbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&agent{Next: next, h: i.h})
}

type agent struct {
	interceptor.WorkflowOutboundInterceptorBase
	h *harness
}

func (a *agent) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	h, task := a.h, args[0].(wire.Task)
	if o := workflow.GetActivityOptions(ctx); o.TaskQueue != agentQueue || !o.WaitForCancellation || o.HeartbeatTimeout == 0 || o.RetryPolicy.MaximumAttempts != 1 {
		h.t.Errorf("%s has the options %+v", name, o)
	}
	if n := len(h.tasks); n > 0 && (task.Attempt <= h.tasks[n-1].Attempt || task.Run != h.tasks[0].Run) {
		h.t.Errorf("%+v does not fence out %+v", task, h.tasks[n-1])
	}
	call, next := task.Step, done(0)
	switch {
	case name == wire.PrepareRun:
		call, next = "prepare", plans
	case name == wire.SealStep:
		call, next = "seal "+task.Step, more(7)
	case task.Drain:
		call, next = "drain "+task.Step, more(10)
	case task.Final:
		call = "final " + task.Step
	}
	if turns := h.script[call]; len(turns) > 0 {
		next, h.script[call] = turns[0], turns[1:]
	}
	h.calls, h.tasks, h.times = append(h.calls, call), append(h.tasks, task), append(h.times, workflow.Now(ctx))
	future, answer := workflow.NewFuture(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		report, err := next(ctx, h)
		payloads, _ := converter.GetDefaultDataConverter().ToPayloads(report)
		failures := temporal.GetDefaultFailureConverter()
		answer.Set(payloads, failures.FailureToError(failures.ErrorToFailure(err)))
	})
	return future
}

func (a *agent) SignalExternalWorkflow(ctx workflow.Context, _, _, _ string, _ any) workflow.Future {
	a.h.signalled(ctx)
	future, answer := workflow.NewFuture(ctx)
	answer.Set(nil, nil)
	return future
}

// A turn is what the Agent does with one activity.
type (
	turn   func(ctx workflow.Context, h *harness) (wire.Report, error)
	script map[string][]turn
)

func answers(report wire.Report, err error) turn {
	return func(workflow.Context, *harness) (wire.Report, error) { return report, err }
}

func counted(processed int64) wire.Report {
	return wire.Report{Counted: true, Processed: processed}
}

func more(processed int64) turn { return answers(counted(processed), nil) }

// done ends a step, each of which has ten records.
func done(failed int64) turn {
	return answers(wire.Report{Counted: true, Processed: 10, Failed: failed, Done: true}, nil)
}

func fails(kind string, report wire.Report) turn {
	return answers(wire.Report{}, temporal.NewApplicationError("fault", kind, report))
}

var (
	plans        = answers(wire.Report{Planned: true, Steps: []string{"a", "b", "c"}}, nil)
	defers       = answers(wire.Report{Counted: true, Processed: 4, Deferred: true}, nil)
	refused      = fails(wire.PassingFault, wire.Report{})
	silent       = answers(wire.Report{}, temporal.NewTimeoutError(enums.TIMEOUT_TYPE_HEARTBEAT, nil))
	neverStarted = answers(wire.Report{}, temporal.NewCanceledError())
)

// takes makes a turn last, whether or not it is cancelled.
func takes(d time.Duration, next turn) turn {
	return func(ctx workflow.Context, h *harness) (wire.Report, error) {
		steady, _ := workflow.NewDisconnectedContext(ctx)
		_ = workflow.Sleep(steady, d)
		return next(ctx, h)
	}
}

// onceCancelled holds a turn back until the workflow cancels it.
func onceCancelled(next turn) turn {
	return func(ctx workflow.Context, h *harness) (wire.Report, error) {
		if workflow.Sleep(ctx, 24*time.Hour) == nil {
			h.t.Error("the activity was not cancelled")
		}
		return next(ctx, h)
	}
}

// after has something happen at the start of a turn.
func after(event func(h *harness), next turn) turn {
	return func(ctx workflow.Context, h *harness) (wire.Report, error) {
		event(h)
		return next(ctx, h)
	}
}

// stopped sends a stop during a turn, which goes on once it has been passed on.
func stopped(payload any, next turn) turn { return after(stop(payload), onceCancelled(next)) }

func stop(payload any) func(*harness) {
	return func(h *harness) { h.env.SignalWorkflow(wire.StopSignal, payload) }
}

func (h *harness) execute(input any) error {
	h.env.ExecuteWorkflow(wire.RunSolution, input)
	return h.env.GetWorkflowError()
}

// finish returns the run that the workflow ends with, which must be the one that it gave the history.
func (h *harness) finish(input any) (run wire.Run) {
	h.t.Helper()
	err := h.execute(input)
	failure, failed := errors.AsType[*temporal.ApplicationError](err)
	if failed && failure.Type() == wire.RunFailed {
		err = failure.Details(&run)
	} else if err == nil {
		err = h.env.GetWorkflowResult(&run)
	}
	if err != nil {
		h.t.Fatal(err)
	}
	if len(h.ends) == 0 || outline(h.ends[len(h.ends)-1]) != outline(run) || failed != (run.Result == wire.FatalError) {
		h.t.Errorf("the workflow ended with %+v and %v, and the history got %+v", run, failure, h.ends)
	}
	return run
}

func (h *harness) status() (run wire.Run) {
	value, err := h.env.QueryWorkflow(wire.StatusQuery)
	if err == nil {
		err = value.Get(&run)
	}
	if err != nil {
		h.t.Error(err)
	}
	return run
}

var short = strings.NewReplacer("CompletedSuccessfully", "OK", "CompletedWithErrors", "Errors", "FatalError", "Fatal")

// outline gives a run's phase and count, and then each step's.
func outline(run wire.Run) string {
	parts := []string{fmt.Sprint(run.Phase(), " ", run.Processed)}
	for _, step := range run.Steps {
		parts = append(parts, fmt.Sprint(step.Name, " ", step.Result, " ", step.Processed))
	}
	return short.Replace(strings.Join(parts, ", "))
}

func (h *harness) expect(run wire.Run, calls, want string) {
	h.t.Helper()
	if got := strings.Join(h.calls, ", "); got != calls {
		h.t.Errorf("the Agent got: %s\nwant: %s", got, calls)
	}
	if got := outline(run); got != want {
		h.t.Errorf("the run is: %s\nwant: %s", got, want)
	}
}

// A scenario is a script, with the calls, outline and note that it leads to.
type scenario struct {
	script            script
	calls, want, note string
}

func play(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, s.script)
			run := h.finish("shop")
			h.expect(run, s.calls, s.want)
			if notes := h.ends[0].Details; !strings.Contains(notes, s.note) || (s.note == "") != (notes == "") {
				t.Errorf("the notes are %q, want %q", notes, s.note)
			}
		})
	}
}
