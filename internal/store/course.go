package store

import (
	"context"
	"math/bits"
	"time"
)

// Sample is how many records a run had finished at a moment.
type Sample struct {
	At        time.Time
	Processed int64
}

// slotOf gives samples slots of 256 ms at first, and then 64 slots each time that the run's age doubles. A day takes under 900.
func slotOf(age time.Duration) int64 {
	ms := max(age.Milliseconds(), 0)
	width := int64(1) << max(bits.Len64(uint64(ms))-7, 8)
	return ms / width * width
}

// sample keeps the latest count of each slot. It rides in a report's transaction, so it costs the run no commit.
func sample(ctx context.Context, tx *Store, run string, started, now time.Time) error {
	_, err := tx.db.exec(ctx, `INSERT INTO samples (run, slot, taken_at, processed) SELECT $1, $2, $3, coalesce(sum(processed), 0) FROM steps WHERE run = $1
		ON CONFLICT (run, slot) DO UPDATE SET taken_at = $3, processed = excluded.processed`, run, slotOf(now.Sub(started)), millis(now))
	return err
}

// Samples returns a run's, oldest first.
func (s *Store) Samples(ctx context.Context, run string) ([]Sample, error) {
	fields := func(s *Sample) []any { return []any{instant{&s.At}, &s.Processed} }
	return collect(ctx, s.reads, fields, "SELECT taken_at, processed FROM samples WHERE run = $1 ORDER BY slot", run)
}

// Span is from when a step began until it was last worked on. It is zero for a step that never was.
type Span struct{ From, Until time.Time }

// Spans returns those of a run's steps, in their order.
func (s *Store) Spans(ctx context.Context, run string) ([]Span, error) {
	fields := func(s *Span) []any { return []any{instant{&s.From}, instant{&s.Until}} }
	return collect(ctx, s.reads, fields, "SELECT started_at, worked_at FROM steps WHERE run = $1 ORDER BY place", run)
}

// Delivery is how a message in the outbox has fared.
type Delivery struct {
	To, LastError    string
	QueuedAt, SentAt time.Time
}

// Delivery returns that of one message, or ErrNotFound.
func (s *Store) Delivery(ctx context.Context, id string) (Delivery, error) {
	fields := func(d *Delivery) []any { return []any{&d.To, &d.LastError, instant{&d.QueuedAt}, instant{&d.SentAt}} }
	return one(collect(ctx, s.reads, fields, "SELECT recipient, last_error, queued_at, sent_at FROM outbox WHERE id = $1", id))
}
