package postgres

import (
	"context"

	"github.com/sluice/sluice/internal/record"
)

// ListBaseTables implements connector.BaseTableFinder. A materialized view holds its own rows.
func (s *Session) ListBaseTables(ctx context.Context, name string) ([]string, error) {
	rows, err := s.Execute(ctx, `
		WITH RECURSIVE base(id) AS (
			SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE nspname = $1 AND relname = $2::text
			UNION
			SELECT part.id FROM base JOIN pg_class c ON c.oid = base.id, LATERAL (
				SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
				WHERE c.relkind = 'v' AND ev_class = c.oid AND ev_type = '1' AND refclassid = 'pg_class'::regclass
				UNION ALL
				SELECT inhrelid FROM pg_inherits WHERE c.relkind = 'p' AND inhparent = c.oid) AS part(id))
		SELECT id::text FROM base`, record.NewText(s.schema), record.NewText(name))
	ids := make([]string, rows.Len())
	for i := range ids {
		ids[i] = rows.Cell(i, 0).Raw()
	}
	return ids, err
}
