package postgres

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// Entities implements connector.Session. A partitioned table is one entity, and its partitions are none.
func (s *Session) Entities(ctx context.Context) ([]string, error) {
	rows, err := s.Execute(ctx, `
		SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname = $1 AND relkind IN ('r', 'p') AND NOT relispartition AND NOT starts_with(relname, $2)
		ORDER BY relname`, record.NewText(s.schema), record.NewText(connector.Reserved))
	return firstColumn(rows), err
}

func firstColumn(rows record.Batch) []string {
	var names []string
	for i := range rows.Len() {
		names = append(names, rows.Cell(i, 0).Raw())
	}
	return names
}

// relation returns a table's OID, estimated rows, whether it is marked, and its inheritance children, or no row.
func (s *Session) relation(ctx context.Context, name string) (record.Batch, error) {
	return s.Execute(ctx, `
		SELECT c.oid::bigint, greatest(reltuples, 0)::bigint,
		       EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND conname = $3),
		       (SELECT string_agg(inhrelid::regclass::text, ', ' ORDER BY inhrelid::regclass::text)
		        FROM pg_inherits WHERE inhparent = c.oid AND relkind <> 'p')
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname = $1 AND relname = $2::text AND relkind IN ('r', 'p', 'v', 'm', 'f')`,
		record.NewText(s.schema), record.NewText(name), record.NewText(sqldb.Marker))
}

// Describe implements connector.Session.
func (s *Session) Describe(ctx context.Context, name string) (*connector.Entity, error) {
	relation, err := s.relation(ctx, name)
	if err != nil {
		return nil, err
	}
	if relation.Len() == 0 {
		return nil, connector.ErrNoEntity
	}
	oid := relation.Cell(0, 0)
	e := s.NewEntity(name)
	e.Rows, e.Marked = relation.Cell(0, 1).Int(), relation.Cell(0, 2).Bool()
	if children := relation.Cell(0, 3); !children.IsNull() {
		e.HasChildren = true
		e.Notes = []string{"only its own rows are read: the tables that inherit from it are separate entities (" +
			children.Raw() + ")"}
	}
	if e.ColumnVersion, err = s.ReadColumnVersion(ctx, name); err != nil {
		return nil, err
	}
	for _, describe := range []func(context.Context, record.Value, *connector.Entity) error{
		s.describeColumns, s.describeKeys, s.describeReferences, s.describeReach,
	} {
		if err := describe(ctx, oid, e); err != nil {
			return nil, err
		}
	}
	s.kept.notice(oid, e)
	return e, nil
}

// typeColumns selects what typedColumn reads, given a type's row t in pg_type and its modifier.
// It reduces a user's type to text, since a target may lack it.
const typeColumns = `t.oid::bigint, modifier, typtype = 'e', format_type(t.oid, -1),
	CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN format_type(t.oid, modifier) WHEN typcategory = 'A' THEN 'text[]' ELSE 'text' END,
	EXISTS (SELECT FROM pg_type e WHERE e.oid = t.typelem AND 'money'::regtype IN (e.oid, e.typbasetype))`

// refersToCatalog matches the built-in types whose values another database would refuse, and which therefore are text there.
var refersToCatalog = regexp.MustCompile(`^(reg(class|collation|config|dictionary|namespace|oper|operator|proc|procedure|role|type)|aclitem|pg_node_tree)(\[\])?$`)

func (l *link) typedColumn(name string, row []record.Value, isDomain bool) connector.Column {
	oid, modifier, isEnum, base, native := uint32(row[0].Int()), int(row[1].Int()), row[2].Bool(), row[3].Raw(), row[4].Raw()
	if isMoneyArray := row[5].Bool(); isMoneyArray {
		base, native = moneyArrayName, moneyArrayName
	}
	t, binary := l.builtinType(oid, modifier)
	if refersToCatalog.MatchString(base) {
		native = textType.Native + native[len(strings.TrimSuffix(native, "[]")):]
	}
	if !binary && !isEnum { // the binary form of an enum is its label
		t.Native, t.Opaque, t.Lossy = native, true, native != textType.Native && isLossy(base, modifier)
	}
	var decoding string
	if isMoney(&t) {
		t.Scale = l.money.columnType.Scale
		decoding = fmt.Sprint("scale ", t.Scale)
	} else if binary && !isDomain {
		base = ""
	}
	return connector.Column{
		Name: name, Type: t, Base: base, Loose: isLoose(t), Lists: listsOf(t.Native),
		UnvalidatedText: l.mayHoldInvalidText(t), Decoding: decoding,
	}
}

// describeColumns reduces a domain to its base type.
func (s *Session) describeColumns(ctx context.Context, oid record.Value, e *connector.Entity) error {
	rows, err := s.Execute(ctx, `
		WITH RECURSIVE reduced AS (
			SELECT attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute
			WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
			UNION ALL
			SELECT attnum, typbasetype, typtypmod FROM reduced JOIN pg_type t ON t.oid = type AND typtype = 'd')
		SELECT attname, type <> atttypid, attnotnull, atthasdef OR attidentity <> '', attgenerated <> '', attidentity = 'a',
		       EXISTS (SELECT FROM pg_collation c WHERE c.oid = attcollation AND NOT collisdeterministic), `+typeColumns+`
		FROM reduced JOIN pg_type t ON t.oid = type AND typtype <> 'd'
		JOIN pg_attribute a ON attrelid = $1 AND a.attnum = reduced.attnum
		ORDER BY a.attnum`, oid)
	for i := range rows.Len() {
		row := rows.Row(i)
		c := s.typedColumn(row[0].Raw(), row[7:], row[1].Bool())
		c.NotNull, c.HasDefault, c.Generated, c.Fixed, c.Loose = row[2].Bool(), row[3].Bool(), row[4].Bool(), row[5].Bool(), row[6].Bool() || c.Loose
		e.Columns = append(e.Columns, c)
	}
	return err
}

func (s *Session) describeKeys(ctx context.Context, oid record.Value, e *connector.Entity) error {
	// Under a stricter collation than its column's, an index admits rows that the column takes as equal.
	rows, err := s.Execute(ctx, `
		SELECT attname, n = indnkeyatts, indisprimary
		FROM pg_index, unnest(indkey) WITH ORDINALITY AS k(attnum, n), pg_attribute a
		WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
		  AND n <= indnkeyatts AND attrelid = indrelid AND a.attnum = k.attnum
		  AND NOT EXISTS (SELECT FROM unnest(indkey::int2[], indcollation::oid[]) AS part(attnum, used), pg_attribute p, pg_collation own
		                  WHERE p.attrelid = indrelid AND p.attnum = part.attnum AND own.oid = p.attcollation
		                    AND own.oid <> used AND NOT collisdeterministic)
		ORDER BY indexrelid, n`, oid)
	var index []string
	for i := range rows.Len() {
		row := rows.Row(i)
		if index = append(index, row[0].Raw()); !row[1].Bool() {
			continue
		}
		if row[2].Bool() {
			e.Key = index
		}
		e.Unique = append(e.Unique, index)
		index = nil
	}
	return err
}

// Fold implements connector.Definer.
func (s *Session) Fold(name string) string {
	const maxNameBytes = 63
	return name[:min(len(name), maxNameBytes)]
}
