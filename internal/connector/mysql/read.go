package mysql

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Validate implements connector.Scanner.
func (s *Session) Validate(ctx context.Context, q connector.Query) error {
	if err := s.checkScan(q); err != nil {
		return err
	}
	q.Where = s.decodeLatin1InFilter(q.Entity, q.Where)
	return s.DB.Validate(ctx, q)
}

// Scan implements connector.Scanner.
func (s *Session) Scan(ctx context.Context, q connector.Query) (connector.Cursor, error) {
	if err := s.checkScan(q); err != nil {
		return nil, err
	}
	q.Where = s.decodeLatin1InFilter(q.Entity, q.Where)
	return s.DB.Scan(ctx, q)
}

func (s *Session) checkScan(q connector.Query) error {
	for _, position := range []connector.Position{q.After, q.Until} {
		key, _ := record.Decode(position) // the scan reports one that is corrupt
		if slices.ContainsFunc(key, func(v record.Value) bool { return v.Kind() == record.Text && !utf8.ValidString(v.Raw()) }) {
			return fmt.Errorf("a key of %s has bytes that are no character of its column's character set: mend that row", q.Entity.Name)
		}
	}
	return s.checkZones(q.Entity, q.Where, connector.Select(q.Entity.Columns, q.Key))
}

// checkZones refuses a statement that would need the server's zone for a user's SQL, and UTC to name its rows.
func (s *Session) checkZones(e *connector.Entity, where string, key []connector.Column) error {
	at := slices.IndexFunc(key, isZoned)
	if at < 0 || s.isAlwaysUTC() || (where == "" && !e.Borrows) {
		return nil
	}
	return fmt.Errorf("%s has a filter or is a view, so the TIMESTAMP %s cannot be in its key or match on a server whose zone is %s and not UTC: give one without it",
		e.Name, key[at].Name, s.zoneName)
}
