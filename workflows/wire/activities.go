package wire

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/pool"
)

// The Cloud's activities, which keep the history.
const (
	BeginRun     = "BeginRun"     // Begin → Begun
	NoteStop     = "NoteStop"     // StopNote → Stopper
	NoteQueue    = "NoteQueue"    // QueueNote → nothing
	ReadProgress = "ReadProgress" // Task → Progress
	EndRun       = "EndRun"       // Run → the Result that the history has
)

// An Agent's activities, which move the data.
const (
	PrepareRun = "PrepareRun" // Task → Report
	RunStep    = "RunStep"    // Task → Report
	SealStep   = "SealStep"   // Task → Report
	RollCall   = "RollCall"   // Task → a Report that is Done, as soon as an Agent is there
)

// The types of the application errors that an Agent's activities return, each with a Report as its details.
const (
	// PassingFault may clear, so the activity is worth trying again.
	PassingFault = "PassingFault"
	// StepFailed ends the step, and the run goes on to the next.
	StepFailed = "StepFailed"
	// RunFailed ends the run. It is also the type of the workflow's own error, whose details are the Run.
	RunFailed = "RunFailed"
)

// Begin asks for a run to be entered in the history.
type Begin struct {
	Run        string `json:"run"`
	Solution   string `json:"solution"`
	Resume     bool   `json:"resume"`
	Reprocess  bool   `json:"reprocess,omitempty"`
	Choice     string `json:"choice,omitempty"`
	At         Time   `json:"at"`
	By         string `json:"by,omitempty"`
	Foreground bool   `json:"foreground,omitempty"`
}

// Begun says who is to do the work.
type Begun struct {
	Queues
	Agent    string `json:"agent,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// Place is the one that the run must take, if it goes through a pool.
	Place pool.Place `json:"place,omitzero"`
}

// Queues are the task queues of a run's Agent.
type Queues struct {
	Queue string `json:"queue"`
	// SealQueue is empty if seals go to Queue too.
	SealQueue string `json:"sealQueue,omitempty"`
}

// StopNote asks for a stop to be entered in the history.
type StopNote struct {
	Run  string `json:"run"`
	Stop Stop   `json:"stop"`
}

// QueueNote asks for the history to say what a run is queued for, or for "" that it no longer is.
type QueueNote struct {
	Run string `json:"run"`
	For string `json:"for"`
}

const placeIn = "a requestor of the package "

// PlaceIn words a run's wait for its place in a pool, as Progress does an operation.
func PlaceIn(pkg string) string { return placeIn + pkg }

// IsPlace reports whether PlaceIn gave these words.
func IsPlace(doing string) bool { return strings.HasPrefix(doing, placeIn) }

// Stopper is who first asked for the stop, and when.
type Stopper struct {
	By string `json:"by"`
	At Time   `json:"at"`
	// ForcedBy and ForcedAt are the same for the first stop with force.
	ForcedBy string `json:"forcedBy,omitempty"`
	ForcedAt Time   `json:"forcedAt,omitzero"`
}

// Progress is what the Agent last reported.
type Progress struct {
	// Doing names the operation under way, and is empty until an Agent has taken the run up.
	Doing string `json:"doing"`
	// Queued says that the run's Agent is down, which Doing then names.
	Queued bool `json:"queued,omitempty"`
	// Counts are those of the Task's step.
	Counts
	// Steps are those of a Task with More that have begun, its own among them.
	Steps []Step `json:"steps,omitempty"`
}

// Task is one activity for an Agent, which reads everything else from the store.
type Task struct {
	Run  string `json:"run"`
	Step string `json:"step,omitempty"`
	// More lists entities that the activity may take up as well, beside Step or after it.
	More []string `json:"more,omitempty"`
	// Attempt rises with every activity of the run, and fences out those before it.
	Attempt int64 `json:"attempt"`
	// Others are the run's counts in its other steps.
	Others Counts `json:"others,omitzero"`
	// Final marks the second turn of a deferred step.
	Final bool `json:"final,omitempty"`
	// Drain has a Map finish its waiting records and start no other. Only force halts it.
	Drain bool `json:"drain,omitempty"`
	// TakeOver is the Start's.
	TakeOver bool `json:"takeOver,omitempty"`
}

// Steps returns all that the Task names.
func (t Task) Steps() []string { return append([]string{t.Step}, t.More...) }

// Report is an Agent's answer to a Task.
type Report struct {
	// Planned says that PrepareRun has listed the Steps, which are Maps or else entities.
	Planned bool     `json:"planned,omitempty"`
	Steps   []string `json:"steps,omitempty"`
	Maps    bool     `json:"maps,omitempty"`
	// Together is how many of the Steps one Task may name. 0 means one.
	Together int `json:"together,omitempty"`
	// Kept lists the Maps in which earlier runs left records waiting.
	Kept []string `json:"kept,omitempty"`

	// Counted says that the step's checkpoint was fenced and read. Without it, the activity wrote nothing.
	Counted bool `json:"counted,omitempty"`
	Counts  `json:"counts,omitzero"`
	// Unsure says that a commit's answer was lost, so that only a seal can give the true counts.
	Unsure   bool `json:"unsure,omitempty"`
	Done     bool `json:"done,omitempty"`
	Deferred bool `json:"deferred,omitempty"`
	// Waits is a Map's, if it is Counted.
	Waits Waits `json:"waits,omitzero"`
	// Untouched says that a seal found nothing of this run's.
	Untouched bool `json:"untouched,omitempty"`
	// More answers for those of the Task's More that the activity took up.
	More []StepReport `json:"more,omitempty"`
}

// StepReport is the Report of one of a Task's More.
type StepReport struct {
	Step string `json:"step"`
	// Fault is "", or the type of error that an activity for this step alone would have returned.
	Fault string `json:"fault,omitempty"`
	Report
}

// Waits sums up a Map's waiting records.
type Waits struct {
	Records int `json:"records"`
	// Until is when the last of them is due.
	Until Time `json:"until"`
	// Pause is how long there is nothing else to do. It is no time of day, since the Agent's clock may not be Temporal's.
	Pause time.Duration `json:"pause,omitempty"`
}

// Doing words the Waits as Progress does an operation.
func (w Waits) Doing(step string) string {
	records := "a record's Wait"
	if w.Records > 1 {
		records = fmt.Sprintf("%d records' Waits", w.Records)
	}
	return fmt.Sprintf("%s in %s, until %s", records, step, w.Until.Text())
}
