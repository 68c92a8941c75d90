package mysql

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// FindUnlisted implements connector.UnlistedFinder.
func (s *Session) FindUnlisted(ctx context.Context) ([]connector.UnlistedRelation, error) {
	return s.QueryUnlisted(ctx, `
		SELECT LOWER(table_type), '', table_name FROM information_schema.tables
		WHERE table_schema = $1 AND table_type IN ('VIEW', 'SEQUENCE') ORDER BY 1, 3`, record.NewText(s.schema))
}
