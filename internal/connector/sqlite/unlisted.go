package sqlite

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
)

// FindUnlisted implements connector.UnlistedFinder. A virtual table stands for its shadow tables.
func (s *Session) FindUnlisted(ctx context.Context) ([]connector.UnlistedRelation, error) {
	return s.QueryUnlisted(ctx, `
		SELECT iif(type = 'view', type, 'virtual table'), '', name FROM pragma_table_list
		WHERE schema = 'main' AND type IN ('view', 'virtual') ORDER BY 1, 3`)
}
