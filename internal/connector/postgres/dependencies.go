package postgres

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// withFamily defines family as the table $1 and its partitions.
const withFamily = `WITH RECURSIVE family AS (
	SELECT $1::regclass::oid AS oid UNION SELECT relid::oid FROM pg_partition_tree($1::regclass))`

// selectDependentExpression has a row if a check or a default, of a column or of its domain, may read other rows.
// It does not trust a function's volatility, since PostgreSQL does not verify it.
const selectDependentExpression = withFamily + `,
	types AS (
		SELECT atttypid AS oid FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
		UNION SELECT greatest(typbasetype, typelem) FROM types JOIN pg_type USING (oid)),
	expressions AS (
		SELECT tableoid AS class, oid, pg_get_expr(adbin, adrelid) AS source FROM pg_attrdef
		WHERE adrelid IN (TABLE family)
		UNION ALL SELECT tableoid, oid, pg_get_constraintdef(oid) FROM pg_constraint
		WHERE contype = 'c' AND (conrelid IN (TABLE family) OR (conrelid = 0 AND contypid IN (TABLE types)))
		UNION ALL SELECT tableoid, oid, typdefault FROM pg_type WHERE typtype = 'd' AND oid IN (TABLE types))
	SELECT 1 FROM expressions e
	WHERE source ~ '\m(currval|lastval|\w+_to_xml\w*|ts_stat|ts_rewrite)\(' OR EXISTS (
		SELECT FROM pg_depend d
		LEFT JOIN pg_operator o ON refclassid = o.tableoid AND o.oid = refobjid
		JOIN pg_proc p ON p.oid = CASE WHEN refclassid = 'pg_proc'::regclass THEN refobjid ELSE oprcode::oid END
		JOIN pg_language l ON l.oid = prolang AND lanname NOT IN ('c', 'internal')
		WHERE classid = e.class AND objid = e.oid)
	LIMIT 1`

// FindHiddenDependency implements connector.DependencyFinder.
func (s *Session) FindHiddenDependency(ctx context.Context, e *connector.Entity, updated []string) (string, error) {
	table := record.NewText(s.Table(e.Name))
	rows, err := s.Execute(ctx, selectDependentExpression, table)
	if rows.Len() > 0 {
		return connector.HasDependentExpression, nil
	}
	if err != nil || !e.Referred || len(updated) == 0 {
		return "", err
	}
	return s.FindReferencedUpdate(ctx, updated, withFamily+`
		SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey)
		WHERE contype = 'f' AND confrelid IN (TABLE family)`, table)
}
