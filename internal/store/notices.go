package store

import (
	"context"
	"time"
)

// Notice is what has happened to one subject, a Solution or an Agent, in one way, and what has been said of it.
type Notice struct {
	Event, Subject string
	// Held counts the times that it has happened since the last notice, and Latest identifies the last of them.
	Held   int64
	Latest string
	// No notice follows the one at SentAt before QuietUntil.
	SentAt, QuietUntil time.Time
}

// HoldNotice counts an event toward the next notice, unless latest says that it has been counted.
func (s *Store) HoldNotice(ctx context.Context, event, subject, latest string) error {
	_, err := s.db.exec(ctx, `INSERT INTO notices AS old (event, subject, held, latest, sent_at, quiet_until) VALUES ($1, $2, 1, $3, 0, 0)
		ON CONFLICT (event, subject) DO UPDATE SET held = old.held + 1, latest = $3 WHERE old.latest <> $3`, event, subject, latest)
	return err
}

// DueNotices returns those that hold events and are no longer quiet.
func (s *Store) DueNotices(ctx context.Context, now time.Time) ([]Notice, error) {
	fields := func(n *Notice) []any {
		return []any{&n.Event, &n.Subject, &n.Held, &n.Latest, instant{&n.SentAt}, instant{&n.QuietUntil}}
	}
	return collect(ctx, s.reads, fields,
		"SELECT event, subject, held, latest, sent_at, quiet_until FROM notices WHERE held > 0 AND quiet_until <= $1 ORDER BY event, subject", millis(now))
}

// NoticeSent records that a notice has told of the events that it held, and takes its new times.
func (s *Store) NoticeSent(ctx context.Context, n Notice) error {
	return s.db.change(ctx, "UPDATE notices SET held = held - $3, sent_at = $4, quiet_until = $5 WHERE event = $1 AND subject = $2",
		n.Event, n.Subject, n.Held, millis(n.SentAt), millis(n.QuietUntil))
}
