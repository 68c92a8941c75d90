package postgres

import (
	"context"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

func (s *Session) describeReferences(ctx context.Context, oid record.Value, e *connector.Entity) error {
	// A key to a partitioned table has a copy for each partition, which says nothing more.
	rows, err := s.Execute(ctx, `
		SELECT n = 1, nspname, p.relname, own.attname, theirs.attname,
		       confupdtype IN ('n', 'd'), confdeltype IN ('c', 'n', 'd')
		FROM pg_constraint c JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace ns ON ns.oid = p.relnamespace,
		     unnest(conkey, confkey) WITH ORDINALITY AS k(own, theirs, n), pg_attribute own, pg_attribute theirs
		WHERE c.conrelid = $1 AND c.contype = 'f'
		  AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = c.conparentid AND whole.conrelid = c.conrelid)
		  AND own.attrelid = c.conrelid AND own.attnum = k.own AND theirs.attrelid = p.oid AND theirs.attnum = k.theirs
		ORDER BY c.conname, n`, oid)
	s.SetReferences(e, s.schema, rows)
	return err
}

// reaches are the ways in which a read or a write involves more than a table's description shows.
// The conditions are on its row c in pg_class, and on family, which is the table and its partitions.
var reaches = []struct {
	hides     string
	borrows   bool
	condition string
}{
	{sqldb.IsView, true, "relkind IN ('v', 'm')"},
	{"is a foreign table", true, "relkind = 'f'"},
	{"is a partition", true, "relispartition"},
	{"has a foreign table as a partition", true, "EXISTS (SELECT FROM pg_foreign_table WHERE ftrelid = ANY (family))"},
	{"has table inheritance", true, "relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent))"},
	{"has row security", true, "relrowsecurity"},
	{sqldb.HasTrigger, false, "EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (family) AND NOT tgisinternal AND tgenabled <> 'D')"},
	{"has a rule", false, "EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_enabled <> 'D')"},
	// $2 counts the indexes in Unique. Not every server has the column indnullsnotdistinct.
	{sqldb.HasOddIndex, false, `
		(SELECT count(*) > $2 FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion))
		OR EXISTS (SELECT FROM pg_index i WHERE indrelid = c.oid AND indisunique AND (
			to_jsonb(i) @> '{"indnullsnotdistinct": true}'
			OR EXISTS (SELECT FROM unnest(indkey::int2[], indcollation::oid[]) AS part(attnum, used), pg_attribute a, pg_collation l
			           WHERE attrelid = c.oid AND a.attnum = part.attnum AND used <> attcollation AND l.oid = used AND NOT collisdeterministic)))`},
	{"has a partition with constraints of its own", false, `
		EXISTS (SELECT FROM pg_constraint WHERE conrelid = ANY (family) AND conrelid <> c.oid AND contype = 'f' AND conparentid = 0)
		OR EXISTS (SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid
		           WHERE indrelid = ANY (family) AND indrelid <> c.oid AND (indisunique OR indisexclusion) AND NOT i.relispartition)`},
}

func (s *Session) describeReach(ctx context.Context, oid record.Value, e *connector.Entity) error {
	conditions := []string{
		"EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND confrelid = ANY (family))", "row_security_active(c.oid)",
	}
	for _, reach := range reaches {
		conditions = append(conditions, reach.condition)
	}
	rows, err := s.Execute(ctx, "SELECT "+strings.Join(conditions, ", ")+`
		FROM pg_class c, array_append(ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)), c.oid) AS family
		WHERE c.oid = $1`, oid, record.NewInt(int64(len(e.Unique))))
	if err != nil || rows.Len() == 0 {
		return err
	}
	e.Referred, e.HasRowSecurity = rows.Cell(0, 0).Bool(), rows.Cell(0, 1).Bool()
	for i, reach := range reaches {
		if rows.Cell(0, i+2).Bool() {
			e.Hides, e.Borrows = reach.hides, reach.borrows
			break
		}
	}
	return nil
}
