package starter_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/cluster"
	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/worker"
	"github.com/sluice/sluice/workflows/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// printed returns what a function writes to standard output, but for the SDK's log.
func printed(t *testing.T, example func()) (lines []string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	must(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = file
	example()
	must(t, file.Close())
	text, err := os.ReadFile(file.Name())
	must(t, err)
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, " INFO ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// The examples need servers, so go test cannot run them by itself.
func TestTheExamples(t *testing.T) {
	temporal, address := cluster.Start(t)
	t.Setenv("TEMPORAL_ADDRESS", address)
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	source, target := testenv.SQLite(t), testenv.SQLite(t)
	source.Numbers("orders", 1000)
	for name, agent := range map[string]string{"shop-replica": "shop", "invoice-orders": "erp"} {
		solution := definition.Solution{
			Name: name, Type: definition.TypeReplication, Source: "from", Target: "to", Entities: []definition.Entity{{Name: "orders", Into: agent}},
			Connections: map[string]definition.Connection{"from": {URL: source.URL}, "to": {URL: target.URL}},
		}
		_, err := s.AddRevision(t.Context(), name, store.Revision{Agent: agent, Definition: solution.Encode()})
		must(t, err)
	}
	start := func(group worker.Group) {
		stop, err := group.Start()
		must(t, err)
		t.Cleanup(stop)
	}
	expect := func(example func(), want string) {
		t.Helper()
		if lines := printed(t, example); len(lines) == 0 || lines[len(lines)-1] != want {
			t.Errorf("got %q, want %q last", lines, want)
		}
	}
	agent := &activities.Agent{Store: s, Environment: systems.Environment{}}
	start(append(worker.NewAgent(temporal, "shop", 1, agent), worker.NewCloud(temporal, s, false)))
	expect(Example, "CompletedSuccessfully 1000")
	expect(ExampleClient_Stop, "Stopped by ops@example.com")
	start(worker.NewAgent(temporal, "erp", 1, agent))
	expect(ExampleClient_Watch, "CompletedSuccessfully 1000")
	expect(ExampleClient_Schedule, "true January 1, 01:00 UTC")
	target.ExpectExact("shop", 1000)
	target.ExpectExact("erp", 1000)

	program := exec.CommandContext(t.Context(), "go", "run", filepath.Join(testenv.Root(), "examples", "starter"), "shop-replica")
	if output, err := program.CombinedOutput(); err != nil || !strings.HasSuffix(string(output), "shop-replica: CompletedSuccessfully, 1000 records, 0 failed\n") {
		t.Errorf("the program for cron: %s, %v", output, err)
	}

	sluice := starter.New(temporal)
	id, err := sluice.Start(t.Context(), "absent")
	must(t, err)
	if _, err := sluice.Wait(t.Context(), "absent", id); err == nil || !strings.Contains(err.Error(), `no Solution "absent"`) {
		t.Errorf("got %v", err)
	}
}

func TestPausingDropsATickThatWaitsForACloud(t *testing.T) {
	temporal, _ := cluster.Start(t)
	sluice := starter.New(temporal)
	must(t, sluice.Schedule(t.Context(), "shop", schedule.Spec{Every: time.Second}))
	var ticks []client.ScheduleWorkflowExecution
	testenv.Await(t, "a tick", func() bool {
		description, err := temporal.ScheduleClient().GetHandle(t.Context(), wire.ScheduleID("shop")).Describe(t.Context())
		must(t, err)
		ticks = description.Info.RunningWorkflows
		return len(ticks) > 0
	})
	must(t, sluice.Pause(t.Context(), "shop"))
	if err := temporal.GetWorkflow(t.Context(), ticks[0].WorkflowID, "").Get(t.Context(), nil); !errors.As(err, new(*sdk.TerminatedError)) {
		t.Errorf("the tick ended with %v", err)
	}
}

func TestTemporalTicksWhenSluiceSaysThatItWill(t *testing.T) {
	temporal, _ := cluster.Start(t)
	sluice := starter.New(temporal)
	for _, spec := range []schedule.Spec{
		{Every: 7 * time.Hour},
		{Cron: "0 9 13 * fri"},
		{Cron: "*/20 1-3 1 */2 *", Timezone: "Asia/Kolkata"},
		{Cron: "0 4 * * 6-7", Timezone: "America/New_York"},
		{Cron: "30 2 25-31 3 *", Timezone: "Europe/Berlin"}, // a time that is skipped
		{Cron: "30 2 * * *", Timezone: "America/New_York"},
		{Cron: "30 1 * * *", Timezone: "America/New_York"},
		{Cron: "0,30 1-3 * 3,10 sun", Timezone: "Europe/Berlin"},
		{Cron: "30 * 25-31 3,10 *", Timezone: "Europe/Berlin"},
		{Cron: "45 * 1-7 4,10 *", Timezone: "Australia/Adelaide"},
		{Cron: "@daily", Timezone: "America/Havana"},
		{Cron: "30 * * * *", Timezone: "Europe/Berlin"},
		{At: time.Now().AddDate(1, 0, 0).Truncate(time.Second)},
	} {
		must(t, sluice.Schedule(t.Context(), "shop", spec))
		from := time.Now()
		listed, err := temporal.WorkflowService().ListScheduleMatchingTimes(t.Context(), &workflowservice.ListScheduleMatchingTimesRequest{
			Namespace: "default", ScheduleId: wire.ScheduleID("shop"), StartTime: timestamppb.New(from), EndTime: timestamppb.New(from.AddDate(2, 0, 0)),
		})
		if must(t, err); len(listed.GetStartTime()) == 0 {
			t.Errorf("%s never ticks", spec)
		}
		for _, tick := range listed.GetStartTime() {
			from = spec.Next(from)
			if delay := tick.AsTime().Sub(from); delay != 0 && (delay != time.Second || spec.Timezone == "") {
				t.Errorf("%s: Temporal ticks at %s, and Sluice says %s", spec, tick.AsTime(), from)
				break
			}
		}
	}
	must(t, sluice.Unschedule(t.Context(), "shop"))
	if err := sluice.Pause(t.Context(), "shop"); !errors.Is(err, starter.ErrNoSchedule) {
		t.Errorf("got %v", err)
	}
}
