package postgres

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// FindUnlisted implements connector.UnlistedFinder. It includes the other schemas only if the session has the default
// one, since a connection that names another does not ask for the whole database. It omits extensions' relations.
func (s *Session) FindUnlisted(ctx context.Context) ([]connector.UnlistedRelation, error) {
	return s.QueryUnlisted(ctx, `
		SELECT CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table'
		       ELSE 'table' END, nullif(nspname, $1), relname
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
		  AND CASE WHEN nspname = $1 THEN relkind NOT IN ('r', 'p')
		      ELSE $1 = current_schema() AND nspname <> 'information_schema' AND NOT starts_with(nspname, 'pg_') END
		  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
		ORDER BY 1, 2, 3`, record.NewText(s.schema))
}
