package pool

import (
	"slices"
	"time"
)

// The names by which Temporal knows a semaphore.
const (
	WorkflowType = "Pool"
	StateQuery   = "status"

	reportUpdate  = "lease"
	watchUpdate   = "watch"
	limitSignal   = "limit"
	claimSignal   = "place"
	openActivity  = "OpenPool"
	checkActivity = "CheckPoolHolder"
)

// WorkflowID names the semaphore of a pool.
func WorkflowID(pool string) string { return "pool-" + pool }

// verdictSignal names the signal by which a semaphore answers a workflow.
func verdictSignal(pool string) string { return "place-in-" + pool }

// A limit travels with every message, so that any holder can bring a new semaphore up to date.
type limit struct {
	MaxActive int   `json:"maxActive"`
	Revision  int64 `json:"revision"`
}

func limitOf(l Limits) limit { return limit{l.MaxActive, l.Revision} }

// A report takes, renews, shrinks or ends a process's lease. It states totals, so a lost or repeated one does no harm.
// A process has one report under way at a time, and gains permits only by its answer.
type report struct {
	Holder  string        `json:"holder"`
	Serial  int64         `json:"serial"`
	Limit   limit         `json:"limit"`
	Holds   int           `json:"holds"` // the most permits it can be using until the answer comes
	Wants   int           `json:"wants"`
	Term    time.Duration `json:"term"`              // a length, not a time, so that no two clocks are compared
	Renewal bool          `json:"renewal,omitempty"` // it believes that it has a lease
	Trimmed bool          `json:"trimmed,omitempty"` // it has just given up its idle permits
}

// terms answer a report.
type terms struct {
	Allowed   int   `json:"allowed"`
	Full      bool  `json:"full,omitempty"`      // it wants more, and every other permit is known to be at work
	Contended bool  `json:"contended,omitempty"` // idle permits must come back promptly
	Rotating  bool  `json:"rotating,omitempty"`  // its turn comes with time, and a stock server's timers are coarse
	Called    bool  `json:"called,omitempty"`    // it must report again, trimmed
	Version   int64 `json:"version"`
}

// A notice ends a watch. All processes share one watch, since a workflow may have only ten updates in flight.
type notice struct {
	Version int64    `json:"version"`
	Called  []string `json:"called,omitempty"`
}

func (n notice) calls(holder string) bool { return slices.Contains(n.Called, holder) }

type action string

const (
	take    action = "take"
	confirm action = "confirm"
	leave   action = "leave"
	giveUp  action = "give up" // leave after MaxWait
)

// A claim is a workflow's message about its place.
type claim struct {
	Action    action `json:"action"`
	Holder    Holder `json:"holder"`
	Limit     limit  `json:"limit"`
	Impatient bool   `json:"impatient,omitempty"` // it needs to hear that the pool is full
}

// Holder names a workflow, and one request of it for a place.
type Holder struct {
	WorkflowID string `json:"workflowId"`
	FirstRunID string `json:"firstRunId"` // the same after continue-as-new
	Request    string `json:"request"`
}

type outcome string

const (
	granted    outcome = "granted"
	queued     outcome = "queued"
	overflowed outcome = "overflowed"
)

// A verdict answers a claim.
type verdict struct {
	Request   string  `json:"request"`
	Outcome   outcome `json:"outcome"`
	MaxActive int     `json:"maxActive"`
}
