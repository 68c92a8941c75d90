package mysql

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// MariaDB joins by hash only when it is told that it may, and then does so even in place of a primary key,
// reading a whole table for a few rows.
const byIndex, byHash = "join_cache_level = 2", "join_cache_level = 4"

// joining allows hashing while do matches several rows with a table that has no index for them.
func joining[T any](ctx context.Context, s *Session, e *connector.Entity, match []string, rows int, do func() (T, error)) (result T, err error) {
	leading, isTable := s.leading[e.Name]
	indexed := slices.ContainsFunc(match, func(name string) bool { return slices.Contains(leading, name) })
	if !s.isMaria || rows < 2 || len(match) == 0 || !isTable || e.Borrows || indexed {
		return do()
	}
	if err := s.run(ctx, "SET "+byHash); err != nil {
		return result, err
	}
	result, err = do()
	return result, cmp.Or(err, s.run(ctx, "SET "+byIndex))
}

// Lookup implements connector.Finder.
func (s *Session) Lookup(ctx context.Context, l connector.Lookup) (connector.Found, error) {
	if err := s.checkZones(l.Entity, l.Where, l.Match); err != nil {
		return connector.Found{}, err
	}
	l.Where = s.decodeLatin1InFilter(l.Entity, l.Where)
	return joining(ctx, s, l.Entity, connector.Names(l.Match), l.Values.Len(), func() (connector.Found, error) { return s.DB.Lookup(ctx, l) })
}
