package mapping

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// replaySolution is the CheckpointKey.Solution of the rows that hold replay logs.
const replaySolution = connector.Reserved + "replay"

// secondaryCheckpoint is what a secondary database commits with a record's writes.
type secondaryCheckpoint struct {
	// LedgerVersion identifies the state of the ledger before that record. While the ledger still has it,
	// the record has been committed in the secondary only.
	LedgerVersion string    `json:"ledgerVersion"`
	RecordKey     string    `json:"recordKey,omitempty"`
	Log           replayLog `json:"log"`
}

// addSecondary has the Map log its calls to the database of l, and commit each record separately.
func (p *program) addSecondary(l *link, reason string) {
	p.way.separately(reason)
	if slices.ContainsFunc(p.secondaries, func(s *secondary) bool { return s.target == l.within }) {
		return
	}
	names := slices.Sorted(maps.Keys(p.sessions.links))
	first := slices.IndexFunc(names, func(name string) bool { return p.sessions.links[name].within == l.within })
	p.secondaries = append(p.secondaries, &secondary{name: names[first], target: l.within})
}

// getCheckpointKey returns the key of the row in s for the step or the message that has key in the ledger.
func (s *secondary) getCheckpointKey(key connector.CheckpointKey) connector.CheckpointKey {
	name := digest(key.Solution, key.Step, s.name)
	return connector.CheckpointKey{Store: key.Store, Solution: replaySolution, Step: name}
}

// takeCheckpoint fences earlier attempts out of s, and returns what they last committed there.
func (s *secondary) takeCheckpoint(
	ctx context.Context, key connector.CheckpointKey, fence connector.Fence,
) (last secondaryCheckpoint, err error) {
	stored, err := s.target.Take(ctx, s.getCheckpointKey(key), fence)
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &last)
	}
	if err != nil {
		return last, fmt.Errorf("take the checkpoint in %s: %w", s.name, err)
	}
	return last, nil
}

// saveCheckpoint stores the log of a record that has written to s, within the open transaction.
func (s *secondary) saveCheckpoint(
	ctx context.Context, key connector.CheckpointKey, fence connector.Fence, next secondaryCheckpoint,
) error {
	if s.replayed != nil || !s.hasWrites {
		return nil
	}
	next.Log = s.logged
	state, _ := json.Marshal(next) // strings, numbers and bytes always encode
	if err := s.target.Save(ctx, s.getCheckpointKey(key), fence, state); err != nil {
		return fmt.Errorf("save the checkpoint in %s: %w", s.name, err)
	}
	return nil
}

// recoverSecondaries moves into the Map's checkpoint the logs of a record that only secondary databases have committed.
// That record need not be the next one, whose log would replace it there.
func (r *runner) recoverSecondaries(ctx context.Context) error {
	last, recovered := r.journal.Last.Memory.Replay, map[string]step.PrivateBytes{}
	for _, s := range r.secondaries {
		stored, err := s.takeCheckpoint(ctx, r.Key, r.Tag().Fence)
		if err != nil {
			return err
		}
		if last.Version != "" && stored.LedgerVersion == last.Version {
			recovered[stored.RecordKey], _ = json.Marshal(stored.Log) // strings, numbers and bytes always encode
		}
	}
	if len(r.secondaries) == 0 || (last.Version != "" && len(recovered) == 0) {
		return nil
	}
	maps.Copy(recovered, last.Logs)
	return r.commit(ctx, func(next *checkpoint) error {
		next.Memory.Replay = step.ReplayState{Version: rand.Text(), Logs: recovered}
		return nil
	})
}

// getRecordKey is the same for every attempt at f from one Wait, even if its other columns have changed.
func (s *secondary) getRecordKey(f *frame) string {
	return seed(s.name, f.kept.Identity, f.kept.Bookmark)
}

// activateSecondaries prepares each secondary to log or to replay the calls of f.
func (r *runner) activateSecondaries(next *checkpoint, f *frame) {
	for _, s := range r.secondaries {
		s.isActive, s.replayed = true, nil
		if encoded, isLogged := next.Memory.Replay.Logs[s.getRecordKey(f)]; isLogged {
			s.replayed = &replayLog{}
			if json.Unmarshal(encoded, s.replayed) != nil { // another state directory has encrypted it
				s.replayed = &replayLog{IsIncomplete: true}
			}
		}
	}
}

// saveSecondaries saves the logs of f, which has been through the Blocks, and drops those that it has replayed.
func (r *runner) saveSecondaries(ctx context.Context, next *checkpoint, f *frame) error {
	if len(r.secondaries) == 0 {
		return nil
	}
	last := next.Memory.Replay
	logs := maps.Clone(last.Logs)
	for _, s := range r.secondaries {
		recordKey := s.getRecordKey(f)
		delete(logs, recordKey)
		saved := secondaryCheckpoint{LedgerVersion: last.Version, RecordKey: recordKey}
		if err := s.saveCheckpoint(ctx, r.Key, r.Tag().Fence, saved); err != nil {
			return err
		}
	}
	next.Memory.Replay = step.ReplayState{Version: rand.Text(), Logs: logs}
	return nil
}

// getLegVersion is the secondaryCheckpoint.LedgerVersion of a message before its leg commits.
func (d Delivery) getLegVersion() string { return fmt.Sprint("leg ", d.Leg) }

// takeSecondaries fences earlier attempts at a message out of the secondary databases, and prepares each to log or
// to replay the leg. The caller must call deactivateSecondaries.
func (p *prepared) takeSecondaries(ctx context.Context, d Delivery) error {
	for _, s := range p.secondaries {
		stored, err := s.takeCheckpoint(ctx, d.Key, connector.Fence{Attempt: d.Attempt})
		if err != nil {
			return err
		}
		if s.isActive = true; stored.LedgerVersion == d.getLegVersion() {
			s.replayed = &stored.Log
		}
	}
	return nil
}

func (p *prepared) deactivateSecondaries() {
	for _, s := range p.secondaries {
		s.isActive, s.replayed = false, nil
	}
}

// saveLeg saves the logs of a message's leg, within its transaction.
func (p *prepared) saveLeg(ctx context.Context, d Delivery) error {
	for _, s := range p.secondaries {
		next := secondaryCheckpoint{LedgerVersion: d.getLegVersion()}
		if err := s.saveCheckpoint(ctx, d.Key, connector.Fence{Attempt: d.Attempt}, next); err != nil {
			return err
		}
	}
	return nil
}

// forgetCheckpoints deletes a message's checkpoint in the ledger, and first those in the secondary databases.
func (p *prepared) forgetCheckpoints(ctx context.Context, d Delivery) error {
	fence := connector.Fence{Attempt: d.Attempt}
	for _, s := range p.secondaries {
		if err := s.target.Forget(ctx, s.getCheckpointKey(d.Key), fence); err != nil {
			return err
		}
	}
	return p.sessions.ledger.Forget(ctx, d.Key, fence)
}
