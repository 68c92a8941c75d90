package wire

import (
	"strconv"
	"time"
)

// DeliverMessage is the workflow of a message that a service has accepted, and DeliverLeg is its activity.
const (
	DeliverMessage = "DeliverMessage"
	DeliverLeg     = "DeliverLeg"
)

// MessageQueue is the task queue of a package's messages. Whichever Agent has the package serves it.
func MessageQueue(pkg string) string { return "sluice-messages-" + pkg }

// Message names one in the store, which has its fields.
type Message struct {
	Package string `json:"package"`
	Service string `json:"service"`
	ID      string `json:"id"`
	// Round counts the times that it has been reprocessed.
	Round int64 `json:"round,omitempty"`
}

// WorkflowID differs for each Round, since the last one's workflow may not have closed yet.
func (m Message) WorkflowID() string {
	id := "message-" + m.Package + "-" + m.ID
	if m.Round > 0 {
		id += "." + strconv.FormatInt(m.Round, 10)
	}
	return id
}

// Leg is how DeliverLeg left a message.
type Leg struct {
	// Waits says that it is in a Wait, for Pause more. Otherwise it has ended.
	Waits bool          `json:"waits,omitempty"`
	Pause time.Duration `json:"pause,omitempty"`
	// Failed says that it is now a failed record.
	Failed bool `json:"failed,omitempty"`
}
