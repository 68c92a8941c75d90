package history

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	// AnnounceEvery is how often a process of the Cloud or of an Agent tells the store that it lives.
	AnnounceEvery = 2 * time.Second
	// downAfter is the silence after which it is taken to be down.
	downAfter = 4 * AnnounceEvery
)

// IsUp reports whether a process is at work.
func IsUp(p store.Process) bool { return !p.Ended && p.Silence < downAfter }

// Presence is who is there to do the work.
type Presence struct {
	store *store.Store
	// up and lastSeen are by Agent, and have the Cloud under "".
	up       map[string]bool
	lastSeen map[string]time.Time
}

// Look returns the Presence of this moment.
func Look(ctx context.Context, s *store.Store) (Presence, error) {
	processes, err := s.Processes(ctx)
	p := Presence{store: s, up: map[string]bool{}, lastSeen: map[string]time.Time{}}
	for _, process := range processes {
		if p.up[process.Agent] = p.up[process.Agent] || IsUp(process); process.SeenAt.After(p.lastSeen[process.Agent]) {
			p.lastSeen[process.Agent] = process.SeenAt
		}
	}
	return p, err
}

// HasCloud reports whether a process of sluice serve is up.
func (p Presence) HasCloud() bool { return p.up[""] }

// CheckCloudSeen returns an error if no process of sluice serve has ever used the store,
// which usually means that a variable selects another store than the Cloud's.
func CheckCloudSeen(ctx context.Context, s *store.Store) error {
	presence, err := Look(ctx, s)
	if _, seen := presence.lastSeen[""]; seen || err != nil {
		return err
	}
	return errors.New("no Cloud has served this store, so no applied Solution will run: " +
		"start sluice serve, or set SLUICE_DATABASE_URL or SLUICE_HOME to the values that it has")
}

// Absent names whom a run in progress cannot go on without, or returns "" if they are all there.
func (p Presence) Absent(ctx context.Context, run store.Run) string {
	agent := wire.AgentInWords(run.Agent)
	switch seen, known := p.lastSeen[run.Agent]; {
	case run.Result != wire.InProgress:
	case run.Agent == "":
		if there, _ := p.store.IsLocked(ctx, run.Solution); !there {
			return agent
		}
	case !known:
		return agent + ", which has never been seen"
	case !p.up[run.Agent]:
		return agent + ", last seen at " + wire.Time{Time: seen}.Text()
	case !p.HasCloud():
		return "the Cloud, which sluice serve starts"
	}
	return ""
}

// Show is Shown for whoever is absent.
func (p Presence) Show(ctx context.Context, run store.Run) wire.Run {
	return Shown(run, p.Absent(ctx, run))
}

// Shown returns a run as people see it. One in progress gets its status, and says what it is waiting for.
func Shown(run store.Run, absent string) wire.Run {
	if run.Result != wire.InProgress {
		return run.Run
	}
	run.Status, run.Details = wire.Running, "Waiting for "+run.Doing+"."
	switch {
	case absent != "":
		run.Status, run.Details = wire.Queued, "Waiting for "+absent+"."
	case run.Fault != "":
		run.Details = "Waiting to try again: " + run.Fault + "."
	case wire.IsPlace(run.Doing):
		run.Status = wire.Queued
	case run.Doing == "":
		run.Status, run.Details = wire.Queued, "Waiting for "+wire.AgentInWords(run.Agent)+"."
	}
	if !run.StopRequestedAt.IsZero() {
		run.Status = wire.Stopping
	}
	return run.Run
}

// WithoutCauses returns a run for readers who may not see data, which the cause of a fault may quote.
func WithoutCauses(run store.Run) store.Run {
	const withheld = "Only an operator may see the cause"
	run.Steps = slices.Clone(run.Steps)
	for i, step := range run.Steps {
		if step.Result == wire.FatalError && step.Details != "" {
			run.Steps[i].Details, run.Details = withheld, withheld+"."
		}
	}
	if run.Fault != "" {
		run.Fault, run.Details = strings.ToLower(withheld), withheld+"."
	}
	return run
}
