package starter_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sluice/sluice/internal/testenv/cluster"
	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

func TestTemporalTicksAsSpecDoesAcrossOffsetTransitions(t *testing.T) {
	zones := []string{
		"America/New_York", "Europe/Berlin", "America/Havana", "America/Santiago", "Australia/Lord_Howe",
		"Pacific/Chatham", "Europe/Dublin", "Africa/Cairo", "America/St_Johns", "Antarctica/Troll",
	}
	crons := []string{
		"30 2 * * *", "30 1 * * *", "0 0 * * *", "45 23 * * *", "0 3 * * *", "0 */2 * * *", "*/15 0-3 * * *",
		"15 * * * *", "*/30 * * * 0", "0,30 4-6 * * *", "0 21,22 * * *",
	}
	temporal, _ := cluster.Start(t)
	for zoneIndex, zone := range zones {
		for cronIndex, cron := range crons {
			solution, spec := fmt.Sprintf("shop-%d-%d", zoneIndex, cronIndex), schedule.Spec{Cron: cron, Timezone: zone}
			must(t, starter.New(temporal).SchedulePaused(t.Context(), solution, spec))
			for _, transition := range listTransitions(t, zone) {
				expectSameTicks(t, temporal, solution, spec, transition)
			}
		}
	}
}

// listTransitions returns the next forward and backward transitions of zone, in either order.
func listTransitions(t *testing.T, zone string) []time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	_, first := time.Now().In(location).ZoneBounds()
	_, second := first.ZoneBounds()
	return []time.Time{first, second}
}

// expectSameTicks compares the ticks of the days before and after transition.
// One that replaces an excluded time is a second late: see schedule.Plan.Instants.
func expectSameTicks(t *testing.T, temporal client.Client, solution string, spec schedule.Spec, transition time.Time) {
	t.Helper()
	const margin = 24*time.Hour + 30*time.Second // no tick is at either bound
	from, until := transition.Add(-margin), transition.Add(margin)
	listed, err := temporal.WorkflowService().ListScheduleMatchingTimes(t.Context(),
		&workflowservice.ListScheduleMatchingTimesRequest{
			Namespace: client.DefaultNamespace, ScheduleId: wire.ScheduleID(solution),
			StartTime: timestamppb.New(from), EndTime: timestamppb.New(until),
		})
	must(t, err)
	var actual, expected []time.Time
	for _, tick := range listed.GetStartTime() {
		actual = append(actual, tick.AsTime().Truncate(time.Minute))
	}
	for tick := spec.Next(from); tick.Before(until); tick = spec.Next(tick) {
		expected = append(expected, tick)
	}
	if !slices.EqualFunc(actual, expected, time.Time.Equal) {
		t.Errorf("%s around %s: Temporal ticks at %v, expected %v", spec, transition, actual, expected)
	}
}
