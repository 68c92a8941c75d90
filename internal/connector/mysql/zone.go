package mysql

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// A user's filter, a default and a trigger expect the server's time zone. But the text of a TIMESTAMP is in the session's,
// and names two instants when the clocks go back. So a statement that carries such text runs in UTC.

func isZoned(c connector.Column) bool { return strings.HasPrefix(c.Base, "timestamp") }

func isInstant(v record.Value) bool { return v.Kind() == record.Instant }

func (l *link) isAlwaysUTC() bool { return l.zoneName == "UTC" || l.zoneName == utc }

// useZone readies the session for the next statement.
func (l *link) useZone(ctx context.Context, local bool) error {
	if l.isAlwaysUTC() || l.inUTC != local {
		return nil
	}
	zone := utc
	if local {
		zone = l.zone
	}
	err := l.run(ctx, "SET time_zone = "+quoteText(zone))
	if err == nil {
		l.inUTC = !local
	}
	return err
}

// writing chooses the zone for a write to the columns, until the function that it returns is called.
func (l *link) writing(columns []connector.Column) (done func()) {
	l.local = !slices.ContainsFunc(columns, isZoned)
	return func() { l.local = false }
}

// Now implements connector.Clock.
func (s *Session) Now(ctx context.Context) (time.Time, error) {
	if err := s.useZone(ctx, true); err != nil {
		return time.Time{}, err
	}
	rows, err := s.rows(ctx, "SELECT UTC_TIMESTAMP(6), NOW(6)")
	if err != nil {
		return time.Time{}, err
	}
	now, wall := rows.Cell(0, 0), rows.Cell(0, 1)
	return connector.InZone(time.Unix(now.Int(), int64(now.Nanos())), s.zoneName, int(wall.Int()-now.Int())), nil
}
