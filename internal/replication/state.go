package replication

import (
	"bytes"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// state is an entity's part of its checkpoint. Checkpoints share its arrays, so those are replaced and never changed.
type state struct {
	Shape  string `json:"shape"`
	Method method `json:"method"`
	// Sweeps says that keys are gathered, in order to delete the rows that are not among them and unmark those that are.
	Sweeps bool `json:"sweeps,omitempty"`
	// Walks says that the target is read beside the source, so that the keys gathered are only the Gone ones.
	Walks bool  `json:"walks,omitempty"`
	Gone  int64 `json:"gone,omitempty"`
	// Confirmed says that an API's keys have been gathered a second time.
	Confirmed bool `json:"confirmed,omitempty"`
	// Guards says that keys are gathered as their rows are written, in order to fail a row whose key has been used.
	Guards bool `json:"guards,omitempty"`
	// Lists says that a pass under net change meets every key, and not only those of the rows that changed.
	Lists bool `json:"lists,omitempty"`
	// Adds says that the pass leaves out files that earlier ones read, so that their failures still stand.
	Adds bool `json:"adds,omitempty"`
	// Duplicates is how the pass counts the Superseded rows.
	Duplicates duplicateDetection `json:"duplicates,omitempty"`
	Superseded int64              `json:"superseded,omitempty"`

	// Ranges are those that have been split off the scan and are not finished. The rest of it goes on from Position.
	Ranges   []keyRange         `json:"ranges,omitempty"`
	Position connector.Position `json:"position,omitempty"`
	// Ended says that the rest has reached its end, and Loaded that the Ranges have too.
	Ended  bool      `json:"ended,omitempty"`
	Loaded bool      `json:"loaded,omitempty"`
	Read   int64     `json:"read"`
	Pace   step.Pace `json:"pace"`

	// Retry is the next Mark's. It holds at most one more than mostRetries.
	Retry []uint64 `json:"retry,omitempty"`
	// Blind says that some row's key is unknown, so that no row can be shown to be gone.
	Blind bool              `json:"blind,omitempty"`
	Notes step.PrivateTexts `json:"notes,omitempty"`

	// Draft is how far a file has come. Edition is the file that the last complete pass published.
	Draft   *connector.Extent `json:"draft,omitempty"`
	Edition step.Edition      `json:"edition,omitzero"`
}

type checkpoint = step.Checkpoint[state]

// keyRange is the rows after one position, up to another. A nil position is an end of the source.
type keyRange struct {
	After connector.Position `json:"after,omitempty"`
	Until connector.Position `json:"until"`
}

// method is how a pass gets rows into the table.
type method string

const (
	// insert adds to a table that was empty.
	insert method = "insert"
	// merge updates what changed and adds what is new.
	merge method = "merge"
	// stage gathers rows that have no key, and publishes them in one transaction.
	stage method = "stage"
)

// start returns the state of a new pass.
func (p *plan) start(empty bool, mark *step.Mark) state {
	s := state{Method: merge, Adds: !p.drop.Whole(), Duplicates: p.chooseDuplicateDetection(empty)}
	listed, indexed := p.source.IsListing(), p.target.IsUnique(p.keyNames(p.targetColumns()))
	switch {
	case len(p.key) == 0 && p.drop.Once() && !p.drop.Mark.Repeats:
		s.Method = insert
	case len(p.key) == 0 && (!empty || !listed):
		s.Method = stage
	case empty && (len(p.key) == 0 || !listed || indexed):
		s.Method = insert // a file or an API may repeat a key, which only an index would notice
	}
	_, marks := p.mark()
	s.Sweeps = len(p.key) > 0 && !empty && (p.deletes != definition.Keep || (marks && !p.aligned()))
	s.Walks = s.Sweeps && p.aligned()
	s.Guards = !listed && (s.Method == merge || !indexed) && p.keysMayMeet()
	// A table that another writer has filled again no longer shows that it was dropped or emptied.
	s.Lists = narrows(mark) && (s.Sweeps || s.Guards || p.shared || len(mark.Retry) > 0)
	return s
}

// usesScratch reports whether the pass needs a scratch table.
func (s *state) usesScratch() bool {
	return s.Sweeps || s.Guards || s.Method == stage || s.Duplicates == detectByScratch
}

// reach records how far a range has come.
func (s *state) reach(r keyRange, ended bool) {
	at := slices.IndexFunc(s.Ranges, func(other keyRange) bool { return bytes.Equal(other.Until, r.Until) })
	switch s.Ranges = slices.Clone(s.Ranges); {
	case r.Until == nil:
		s.Position, s.Ended = r.After, ended
	case ended:
		s.Ranges = slices.Delete(s.Ranges, at, at+1)
	default:
		s.Ranges[at] = r
	}
	s.Loaded = s.Ended && len(s.Ranges) == 0
}

// note adds the notes that are new.
func (s *state) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(s.Notes, note) {
			s.Notes = append(slices.Clip(s.Notes), note)
		}
	}
}
