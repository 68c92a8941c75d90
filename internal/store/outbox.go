package store

import (
	"context"
	"math"
	"time"
)

// Route says who sends a message, and how.
type Route string

// The routes.
const (
	// ByCommand is mail about a foreground run, which that run's process sends.
	ByCommand Route = ""
	// ByCloud is mail that the Cloud sends.
	ByCloud Route = "cloud"
	// ByWebhook is an event that the Cloud posts, whose Body is JSON.
	ByWebhook Route = "webhook"
)

// Mail is a message in the outbox.
type Mail struct {
	// ID follows from what it tells of, so that it is queued once. A stop mail's is its run's.
	ID        string    `json:"id"`
	Route     Route     `json:"-"`
	To        string    `json:"to"`
	Subject   string    `json:"subject"`
	Body      string    `json:"-"`
	QueuedAt  time.Time `json:"queuedAt"`
	Attempts  int       `json:"attempts"`
	LastError string    `json:"lastError"`
}

// Enqueue puts a message in the outbox, unless one of its ID has been there.
func (s *Store) Enqueue(ctx context.Context, m Mail) error {
	_, err := s.db.exec(ctx, "INSERT INTO outbox (id, route, recipient, subject, body, queued_at) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
		m.ID, m.Route, m.To, m.Subject, m.Body, time.Now().UnixMilli())
	return err
}

// Unsent returns the messages that are still to go, oldest first.
func (s *Store) Unsent(ctx context.Context) ([]Mail, error) { return s.unsent(ctx, math.MaxInt64) }

// Sendable returns those of Unsent that LeaseMail would now grant.
func (s *Store) Sendable(ctx context.Context) ([]Mail, error) {
	return s.unsent(ctx, time.Now().UnixMilli())
}

func (s *Store) unsent(ctx context.Context, freeBy int64) ([]Mail, error) {
	fields := func(m *Mail) []any {
		return []any{&m.ID, &m.Route, &m.To, &m.Subject, &m.Body, instant{&m.QueuedAt}, &m.Attempts, &m.LastError}
	}
	return collect(ctx, s.reads, fields, `SELECT id, route, recipient, subject, body, queued_at, attempts, last_error FROM outbox
		WHERE sent_at = 0 AND leased_until <= $1 ORDER BY queued_at, id`, freeBy)
}

// LeaseMail reports whether the caller now has the sole right to send a message, for that long.
func (s *Store) LeaseMail(ctx context.Context, id string, length time.Duration) (bool, error) {
	now := time.Now()
	leased, err := s.db.exec(ctx, "UPDATE outbox SET leased_until = $3, attempts = attempts + 1 WHERE id = $1 AND sent_at = 0 AND leased_until <= $2",
		id, now.UnixMilli(), now.Add(length).UnixMilli())
	return leased > 0, err
}

// MailSent records that a message has been accepted.
func (s *Store) MailSent(ctx context.Context, id string) error {
	_, err := s.db.exec(ctx, "UPDATE outbox SET sent_at = $2, last_error = '' WHERE id = $1", id, time.Now().UnixMilli())
	return err
}

// MailFailed records why a message was not accepted, and keeps anyone from trying again before a time.
func (s *Store) MailFailed(ctx context.Context, id, cause string, notBefore time.Time) error {
	_, err := s.db.exec(ctx, "UPDATE outbox SET leased_until = $3, last_error = $2 WHERE id = $1", id, cause, notBefore.UnixMilli())
	return err
}

// DropFailedMail gives up on the messages that have been tried and not accepted, and returns how many.
func (s *Store) DropFailedMail(ctx context.Context) (int64, error) {
	return s.db.exec(ctx, "DELETE FROM outbox WHERE sent_at = 0 AND last_error <> ''")
}
