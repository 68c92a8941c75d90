// Package wire holds the names and payloads that pass through Temporal. None of them carries a secret or row data.
package wire

import (
	"encoding/json"
	"time"
)

// Result is how a run or a step ended.
type Result string

// The results.
const (
	InProgress            Result = "InProgress"
	CompletedSuccessfully Result = "CompletedSuccessfully"
	CompletedWithErrors   Result = "CompletedWithErrors"
	FatalError            Result = "FatalError"
	Stopped               Result = "Stopped"
)

// Completed returns the result of work that reached its end with that many failed records.
func Completed(failed int64) Result {
	if failed > 0 {
		return CompletedWithErrors
	}
	return CompletedSuccessfully
}

// Status is what a Solution is doing.
type Status string

// The statuses.
const (
	Idle     Status = "Idle"
	Queued   Status = "Queued"
	Running  Status = "Running"
	Stopping Status = "Stopping"
)

// Counts are the source records that a run has finished. Processed includes Failed.
type Counts struct {
	Processed int64 `json:"recordsProcessed"`
	Failed    int64 `json:"recordsFailed"`
}

// Run is one execution of a Solution.
type Run struct {
	ID       string `json:"id"`
	Solution string `json:"solution"`
	Result   Result `json:"result"`
	// Status is set while the result is InProgress.
	Status          Status `json:"status,omitempty"`
	Details         string `json:"details"`
	StartedAt       Time   `json:"startedAt"`
	EndedAt         Time   `json:"endedAt"`
	StopRequestedAt Time   `json:"stopRequestedAt"`
	StoppedBy       string `json:"stoppedBy"`
	Reason          string `json:"reason"`
	Forced          bool   `json:"forced"`
	// ForcedBy and ForcedAt are those of the first stop with force, which may be a later one than StoppedBy's.
	ForcedBy string `json:"forcedBy,omitempty"`
	ForcedAt Time   `json:"forcedAt,omitzero"`
	// Reprocess marks a run that takes failed records again.
	Reprocess bool `json:"reprocess,omitempty"`
	// Agent and Revision say where it ran, and which applied definition. A foreground run has neither.
	Agent    string `json:"agent,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// StartedBy is who asked for the run, or "schedule", if that is known.
	StartedBy string `json:"startedBy,omitempty"`
	Counts
	// Steps are those that have started, in order.
	Steps []Step `json:"steps"`
}

// Step is one entity's part in a run.
type Step struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	Counts
	// Details may quote row data, so the history has it and Temporal does not.
	Details string `json:"details,omitempty"`
}

// Phase returns the status of a run in progress, and the result of any other.
func (r *Run) Phase() string {
	if r.Status != "" {
		return string(r.Status)
	}
	return string(r.Result)
}

// Sum sets the run's counts from its steps'.
func (r *Run) Sum() {
	r.Counts = Counts{}
	for _, step := range r.Steps {
		r.Processed, r.Failed = r.Processed+step.Processed, r.Failed+step.Failed
	}
}

// Time is an instant that JSON gives in UTC to the millisecond, or as null if it is zero.
type Time struct{ time.Time }

// Text writes the time for people, in UTC so that it means the same to all of them.
func (t Time) Text() string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(t.UTC().Format("2006-01-02T15:04:05.000Z"))
}
