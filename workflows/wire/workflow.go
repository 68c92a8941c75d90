package wire

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/sluice/sluice/pool"
)

// The names by which any Temporal client can start, stop and query a run.
const (
	RunSolution = "RunSolution"
	TaskQueue   = "sluice"
	StopSignal  = "stop"
	StatusQuery = "status"
)

// TaskTimeout is how long a workflow waits for a worker that was killed in the middle of a task.
const TaskTimeout = 5 * time.Second

// Summary is what Temporal's Web UI shows of a Solution's workflows.
func Summary(solution string) string { return "Solution `" + solution + "`" }

const workflowPrefix = "solution-"

// WorkflowID is the same for every run of a Solution, which is what keeps it to one run at a time.
func WorkflowID(solution string) string { return workflowPrefix + solution }

// SolutionOf is the inverse of WorkflowID.
func SolutionOf(workflowID string) (string, bool) {
	return strings.CutPrefix(workflowID, workflowPrefix)
}

// Start is the input of RunSolution. In JSON it may be just the name.
type Start struct {
	Solution string `json:"solution"`
	// Resume goes on from where the last run ended.
	Resume bool `json:"resume,omitempty"`
	// Reprocess takes the failed records again, in place of the source's.
	Reprocess bool `json:"reprocess,omitempty"`
	// Choice keeps Reprocess to some of them. It is the ID under which the store lists those.
	Choice string `json:"choice,omitempty"`
	// TakeOver claims tables that another installation loads from another source.
	TakeOver bool `json:"takeOver,omitempty"`
	// By is who asks, for the history.
	By string `json:"by,omitempty"`
	// Foreground runs the definition that sluice run has just stored, in that process, even if another has been applied.
	Foreground bool `json:"foreground,omitempty"`
	// Carry is the workflow's own, when it continues as new.
	Carry *Carry `json:"carry,omitempty"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Start) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &s.Solution) == nil {
		return nil
	}
	type object Start
	return json.Unmarshal(data, (*object)(s))
}

// Carry is all that a run's workflow must remember.
type Carry struct {
	Run Run `json:"run"`
	Queues
	// Place is the run's in its pool, if it has one.
	Place pool.Place `json:"place,omitzero"`
	// Maps says that the steps are Maps, and Kept lists those whose waiting records come before all else.
	Maps bool     `json:"maps,omitempty"`
	Kept []string `json:"kept,omitempty"`
	// Waiting is how many records of the step under way are in a Wait.
	Waiting int `json:"waiting,omitempty"`
	// TakeOver is the Start's.
	TakeOver bool `json:"takeOver,omitempty"`
	// Stopping says that a stop has been heard.
	Stopping bool `json:"stopping,omitempty"`
	// Todo lists the steps that are not finished, the one under way first.
	Todo []string `json:"todo"`
	// Together is how many of them one activity may be given. 0 means one.
	Together int `json:"together,omitempty"`
	// Doubted lists the steps, other than the one under way, at which an attempt has not accounted for itself.
	Doubted []string `json:"doubted,omitempty"`
	// Deferred lists the steps that get a second turn after all others, the last of them first.
	Deferred []string `json:"deferred,omitempty"`
	// Attempts counts the activities given to the Agent.
	Attempts int64 `json:"attempts"`
	// Notes are the workflow's own sentences for the run's details.
	Notes []string `json:"notes,omitempty"`
}

// Stop is the payload of the stop signal. Any other payload, or none, stops the run too.
type Stop struct {
	// By is who asks. If it is an email address, it gets the stop mail.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Force abandons the operation under way instead of waiting for it.
	Force bool `json:"force,omitempty"`
}
