package wire

import (
	"fmt"
	"strings"
	"time"
)

// TickSchedule is the workflow that a Solution's schedule starts. Temporal would add a time to the ID of RunSolution itself.
const TickSchedule = "TickSchedule"

// BySchedule is the StartedBy of a scheduled run.
const BySchedule = "schedule"

const schedulePrefix = "schedule-"

// ScheduleID names a Solution's schedule in Temporal.
func ScheduleID(solution string) string { return schedulePrefix + solution }

// SolutionOfSchedule is the inverse of ScheduleID.
func SolutionOfSchedule(id string) (string, bool) { return strings.CutPrefix(id, schedulePrefix) }

// Tick is the input of TickSchedule.
type Tick struct {
	Solution string `json:"solution"`
	// CatchUp is how long the tick may wait for a Cloud and still start a run. 0 means no limit.
	CatchUp time.Duration `json:"catchUp,omitempty"`
}

// TickResult is what a tick did.
type TickResult string

// The things that a tick may do.
const (
	TickStarted TickResult = "started a run"
	TickOverlap TickResult = "skipped: the Solution was running"
	TickLate    TickResult = "skipped: too late"
)

// RecordTick is the Cloud's activity that enters a TickOutcome in the history.
const RecordTick = "RecordTick"

// TickOutcome is the input of RecordTick.
type TickOutcome struct {
	Solution    string `json:"solution"`
	ScheduledAt Time   `json:"scheduledAt"`
	// SkipReason is empty if the tick started a run.
	SkipReason SkipReason `json:"skipReason,omitempty"`
}

// SkipReason says why a tick started no run.
type SkipReason string

// The reasons for which a tick is skipped.
const (
	SkipOverlap SkipReason = "overlap"
	SkipPaused  SkipReason = "paused"
	SkipMissed  SkipReason = "missed"
)

// SkippedTicks is a series of consecutive ticks that started no run, for one reason.
type SkippedTicks struct {
	FirstAt Time       `json:"firstAt"`
	LastAt  Time       `json:"lastAt"`
	Count   int64      `json:"count"`
	Reason  SkipReason `json:"reason" enum:"overlap,paused,missed"`
}

// Describe returns the series as a sentence.
func (s SkippedTicks) Describe() string {
	cause := map[SkipReason]string{
		SkipOverlap: "the Solution was running",
		SkipPaused:  "the schedule was paused",
		SkipMissed:  "the Cloud or Temporal was down or overloaded",
	}[s.Reason]
	if s.Count == 1 {
		return fmt.Sprintf("1 tick was skipped: %s.", cause)
	}
	return fmt.Sprintf("%d ticks were skipped, until %s: %s.", s.Count, s.LastAt.Text(), cause)
}
