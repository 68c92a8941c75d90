package step

import (
	"maps"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

// Memory is what a step knows of the APIs that it uses. It outlasts runs. Checkpoints share its maps, so those are replaced and never changed.
type Memory struct {
	// Pauses holds, by connection, when an API wants its next request.
	Pauses map[string]time.Time `json:"pauses,omitempty"`
	// Fields are those that an entity's records have had.
	Fields []string `json:"fields,omitempty"`
	// Unfinished holds the calls of records that were cut short, by a hash of each record.
	Unfinished map[string]Calls `json:"unfinished,omitempty"`
	// Replay is zero unless a Map writes to a second database.
	Replay ReplayState `json:"replay,omitzero"`
	// CallLog is zero unless the step writes to an API that is not idempotent.
	CallLog CallLogState `json:"callLog,omitzero"`
}

// ReplayState tracks the records that a Map has committed in a second database, but not yet with its checkpoint.
type ReplayState struct {
	// Version is a random text that changes with each record.
	Version string `json:"version"`
	// Logs holds the results of such a record's calls to that database, by a hash of its key.
	Logs map[string]PrivateBytes `json:"logs,omitempty"`
}

// Calls are the writes that one record has made to APIs, which nothing can undo.
type Calls struct {
	// Seed is what their Idempotency-Keys are made from.
	Seed string `json:"seed,omitempty"`
	// Answers are those that it has had, by Block and turn.
	Answers map[string]Answer `json:"answers,omitempty"`
	// InDoubt means that the first POST or PATCH that has no answer may have been sent.
	InDoubt bool `json:"inDoubt,omitempty"`
}

// Answer is what came of one call.
type Answer struct {
	// Body is empty unless the Block names it.
	Body PrivateText `json:"body,omitempty"`
	// Told is a hash of the call's values, where those may have come from a database write.
	Told string `json:"told,omitempty"`
	// Refusal is a rejection that the Block ignores.
	Refusal PrivateText `json:"refusal,omitempty"`
}

// Heed holds the APIs' requests back for the pauses that an earlier attempt was told of, in whatever process.
func (m Memory) Heed(apis map[string]connector.API) {
	for name, api := range apis {
		api.Pause(m.Pauses[name])
	}
}

// Paused returns the Memory with the pauses that the APIs are now in, and whether any of those is news.
func (m Memory) Paused(apis map[string]connector.API) (_ Memory, news bool) {
	pauses := map[string]time.Time{}
	for name, api := range apis {
		if until := api.Pause(time.Time{}); until.After(time.Now()) {
			pauses[name] = until.UTC()
		}
	}
	news = len(pauses) > 0 && !maps.EqualFunc(pauses, m.Pauses, time.Time.Equal)
	m.Pauses = pauses
	return m, news
}

// Patience returns how a step bears an API's pauses: a stop ends them, and the status tells of them.
func (a Attempt) Patience(otherwise string) connector.Patience {
	return connector.Patience{Halt: a.Supervisor.Halted().Done(), Doing: func(what string) {
		if what == "" {
			what = otherwise
		}
		a.Supervisor.Doing(what)
	}}
}
