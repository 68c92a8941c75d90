package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"
	"uuid"

	"github.com/sluice/sluice/internal/step"
)

// ErrKeyReused says that an Idempotency-Key has come before, with other fields.
var ErrKeyReused = errors.New("the key has come before with other fields")

// MessageState is where a Message stands.
type MessageState string

// The states. The SQL spells them out, since an index serves only a query that does.
const (
	MessageOpen   MessageState = "open"
	MessageDone   MessageState = "done"
	MessageFailed MessageState = "failed"
)

// Message is one that a service has accepted.
type Message struct {
	ID, Package, Service string
	State                MessageState
	// Round counts the times that it has been reprocessed, Leg the Waits that it has entered, and Attempt all tries.
	Round, Leg, Attempt int64
	// Kept is its fields and its last Wait. It is empty once the message is done.
	Kept step.Kept
	// Calls are its API calls since its last Wait.
	Calls step.Calls
}

func hash(content ...[]byte) string {
	h := sha256.New()
	for _, part := range content {
		h.Write(part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// AcceptMessage keeps a message and returns its ID. With a key that has come before, that is the earlier message's.
func (s *Store) AcceptMessage(ctx context.Context, pkg, service, key string, kept step.Kept) (string, error) {
	if key != "" {
		key = hash([]byte(key))
	}
	type row struct{ id, digest string }
	digest := hash([]byte(toJSON(kept.Columns)), kept.Values)
	// The update changes nothing, and is there to return the earlier row.
	stored, err := one(collect(ctx, s.db, func(r *row) []any { return []any{&r.id, &r.digest} }, `
		INSERT INTO messages (id, package, service, key_hash, digest, kept, state) VALUES ($1, $2, $3, $4, $5, $6, 'open')
		ON CONFLICT (package, service, key_hash) WHERE key_hash <> '' DO UPDATE SET key_hash = $4 RETURNING id, digest`,
		uuid.NewV7().String(), pkg, service, key, digest, toJSON(kept)))
	if err == nil && stored.digest != digest {
		return "", ErrKeyReused
	}
	return stored.id, err
}

// Undispatched returns open messages whose workflows may not be running, and keeps others from getting them for a time.
// Only their names and Round are filled in.
func (s *Store) Undispatched(ctx context.Context, lease time.Duration, most int) ([]Message, error) {
	due := "state = 'open' AND dispatch_at <= " + s.now
	ids, err := collect(ctx, s.reads, itself[string], "SELECT id FROM messages WHERE "+due+" ORDER BY dispatch_at, id LIMIT $1", most)
	if len(ids) == 0 {
		return nil, err
	}
	return collect(ctx, s.db, func(m *Message) []any { return []any{&m.ID, &m.Package, &m.Service, &m.Round} },
		"UPDATE messages SET dispatch_at = "+s.now+" + $2 WHERE id IN "+s.members+" AND "+due+" RETURNING id, package, service, round", toJSON(ids), lease.Milliseconds())
}

// Dispatched records that messages have their workflows, and how long it is until that is made sure of again.
func (s *Store) Dispatched(ctx context.Context, ids []string, again time.Duration) error {
	// One that has been reprocessed meanwhile needs its next workflow.
	_, err := s.db.exec(ctx, "UPDATE messages SET dispatch_at = "+s.now+" + $2 WHERE id IN "+s.members+" AND dispatch_at > 0", toJSON(ids), again.Milliseconds())
	return err
}

// ClaimMessage begins an attempt at one round of a message, or returns ErrNotFound. Earlier attempts can then change nothing of it.
func (s *Store) ClaimMessage(ctx context.Context, id string, round int64) (Message, error) {
	fields := func(m *Message) []any {
		return []any{
			&m.ID, &m.Package, &m.Service, &m.State, &m.Round, &m.Leg, &m.Attempt,
			asJSON[step.Kept]{&m.Kept}, asJSON[step.Calls]{&m.Calls},
		}
	}
	return one(collect(ctx, s.db, fields, `UPDATE messages SET attempt = attempt + 1 WHERE id = $1 AND round = $2
		RETURNING id, package, service, state, round, leg, attempt, kept, calls`, id, round))
}

// The methods that use isAttempt return ErrNotFound if there has been a later attempt than the Message's.
const isAttempt = " WHERE id = $1 AND attempt = $2"

// ConfirmMessage changes nothing.
func (s *Store) ConfirmMessage(ctx context.Context, m Message) error {
	_, err := one(collect(ctx, s.reads, itself[string], "SELECT id FROM messages"+isAttempt, m.ID, m.Attempt))
	return err
}

// StageMessageLeg stores the result of a leg that is about to commit. It has no effect until ParkMessage.
func (s *Store) StageMessageLeg(ctx context.Context, m Message, result string) error {
	return s.db.change(ctx, "UPDATE messages SET staged = $3"+isAttempt, m.ID, m.Attempt, result)
}

// LoadStagedMessageLeg returns the last result that any attempt gave to StageMessageLeg.
func (s *Store) LoadStagedMessageLeg(ctx context.Context, m Message) (string, error) {
	return one(collect(ctx, s.reads, itself[string], "SELECT staged FROM messages"+isAttempt, m.ID, m.Attempt))
}

// ParkMessage ends a leg in a Wait. Its workflow need not be made sure of until it is overdue.
func (s *Store) ParkMessage(ctx context.Context, m Message, due time.Time, bookmark []byte) error {
	const overdue = time.Minute
	m.Kept.Bookmark = bookmark
	return s.db.change(ctx,
		"UPDATE messages SET leg = $3, kept = $4, staged = '', calls = '{}', dispatch_at = $5"+isAttempt,
		m.ID, m.Attempt, m.Leg+1, toJSON(m.Kept), millis(due.Add(overdue)))
}

// FinishMessage ends the last leg, and drops the fields.
func (s *Store) FinishMessage(ctx context.Context, m Message) error {
	return s.db.change(ctx,
		"UPDATE messages SET state = 'done', kept = '{}', staged = '', calls = '{}', ended_at = "+s.now+isAttempt,
		m.ID, m.Attempt)
}

// FailMessage makes it a failed record of its package, which then holds its fields. The record's pass is the message's ID.
func (s *Store) FailMessage(ctx context.Context, m Message, block, reason string) error {
	m.Kept.Key = "message " + m.ID
	m.Calls.InDoubt = false // only a person's reprocess reopens the message, and that sends the call again
	return s.transact(ctx, func(tx *Store) error {
		if err := tx.db.change(ctx, "UPDATE messages SET state = 'failed', kept = '{}', staged = '', calls = $4, "+
			"ended_at = "+s.now+isAttempt+" AND state = 'open' AND leg = $3",
			m.ID, m.Attempt, m.Leg, toJSON(m.Calls)); err != nil {
			return err
		}
		sequence, err := incrementFailedSequence(ctx, tx.db, m.Package)
		if err != nil {
			return err
		}
		_, err = tx.db.exec(ctx, `INSERT INTO failed_records
			(solution, step, pass, number, run, failed_at, block, reason, kept, digest, identity, sequence)
			VALUES ($1, $2, $3, 1, '', `+s.now+`, $4, $5, $6, '', 0, $7)`,
			m.Package, m.Service, m.ID, block, reason, toJSON(m.Kept), sequence)
		return err
	})
}

// ReopenMessages turns a package's failed records into open messages again, or only those of some messages, and returns their IDs.
func (s *Store) ReopenMessages(ctx context.Context, pkg string, only ...string) (ids []string, err error) {
	err = s.transact(ctx, func(tx *Store) (err error) {
		ids, err = collect(ctx, tx.db, itself[string], `
			UPDATE messages SET state = 'open', round = round + 1, attempt = attempt + 1, dispatch_at = 0, ended_at = 0, kept = f.kept
			FROM failed_records f WHERE f.solution = $2 AND f.pass = messages.id AND state = 'failed' AND ($3 OR f.pass IN `+s.members+") RETURNING id",
			toJSON(append([]string{}, only...)), pkg, len(only) == 0)
		if err == nil {
			_, err = tx.db.exec(ctx, "DELETE FROM failed_records WHERE solution = $2 AND pass IN "+s.members, toJSON(ids), pkg)
		}
		return err
	})
	return ids, err
}

// MessageStates counts the messages with those IDs by state.
func (s *Store) MessageStates(ctx context.Context, ids []string) (map[MessageState]int64, error) {
	counts := map[MessageState]int64{}
	return counts, each(ctx, s.reads, itself[MessageState], func(state MessageState) error {
		counts[state]++
		return nil
	}, "SELECT state FROM messages WHERE id IN "+s.members, toJSON(ids))
}

// CountOpenMessages returns how many of a package's have been accepted and have not ended.
func (s *Store) CountOpenMessages(ctx context.Context, pkg string) (int, error) {
	return one(collect(ctx, s.reads, itself[int], "SELECT count(*) FROM messages WHERE state = 'open' AND package = $1", pkg))
}

// OpenMessageCounts is CountOpenMessages for every package that has any.
func (s *Store) OpenMessageCounts(ctx context.Context) (map[string]int64, error) {
	return tally(ctx, s.reads, "SELECT package, count(*) FROM messages WHERE state = 'open' GROUP BY package")
}

// PruneMessages forgets those that ended before a time, and so their keys. It spares those that are still failed records.
func (s *Store) PruneMessages(ctx context.Context, before time.Time) (err error) {
	for deleted := int64(pruneBatch); deleted == pruneBatch && err == nil; {
		deleted, err = s.db.exec(ctx, `DELETE FROM messages WHERE state <> 'open' AND id IN (SELECT id FROM messages m WHERE state <> 'open' AND ended_at < $1
			AND NOT EXISTS (SELECT 1 FROM failed_records WHERE solution = m.package AND step = m.service AND pass = m.id) LIMIT $2)`, millis(before), pruneBatch)
	}
	return err
}
