package postgres

import (
	"context"
	"fmt"
	"regexp"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/libpq"
	"github.com/sluice/sluice/internal/record"
)

// sequenced is a column whose default draws on a sequence.
type sequenced struct {
	connector.Column
	sequence    string
	start, step int64
	// expression is the default, with n in place of the number.
	expression string
	// These say whether the role may read the sequence and the column.
	readsSequence, usesSequence, readsColumn bool
}

// nextval matches a call as the server spells it.
var nextval = regexp.MustCompile(`nextval\('(?:[^']|'')*'::regclass\)`)

// Number implements sqldb.Numberer.
func (d driver) Number(ctx context.Context, e *connector.Entity, given []connector.Column, n int) ([]connector.Column, [][]record.Value, error) {
	rows, err := d.Execute(ctx, `
		SELECT DISTINCT ON (attnum) attname, seqrelid::regclass::text, seqstart, seqincrement, coalesce(pg_get_expr(adbin, adrelid), 'n'),
		       has_sequence_privilege(seqrelid, 'SELECT'), has_sequence_privilege(seqrelid, 'USAGE'), has_column_privilege(attrelid, attnum, 'SELECT')
		FROM pg_attribute LEFT JOIN pg_attrdef def ON adrelid = attrelid AND adnum = attnum,
		LATERAL (SELECT refobjid FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND objid = def.oid AND refclassid = 'pg_class'::regclass
		         UNION ALL
		         SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
		                                       AND classid = 'pg_class'::regclass AND deptype = 'i') AS used(oid)
		JOIN pg_sequence ON seqrelid = used.oid
		WHERE attrelid = $1::text::regclass ORDER BY attnum`, record.NewText(d.Table(e.Name)))
	var columns []connector.Column
	var values [][]record.Value
	for i := range rows.Len() {
		row := rows.Row(i)
		at := connector.Index(e.Columns, row[0].Raw())
		if at < 0 || connector.Index(given, row[0].Raw()) >= 0 {
			continue
		}
		numbers, err := d.number(ctx, e, n, sequenced{
			Column: e.Columns[at], sequence: row[1].Raw(), start: row[2].Int(), step: row[3].Int(), expression: nextval.ReplaceAllString(row[4].Raw(), "n"),
			readsSequence: row[5].Bool(), usesSequence: row[6].Bool(), readsColumn: row[7].Bool(),
		})
		if err != nil {
			return nil, nil, fmt.Errorf("number %s: %w", row[0].Raw(), err)
		}
		columns, values = append(columns, e.Columns[at]), append(values, numbers)
	}
	return columns, values, err
}

// number goes on from the furthest of the sequence, the column and the numbers that it has already given.
func (d driver) number(ctx context.Context, e *connector.Entity, n int, c sequenced) ([]record.Value, error) {
	furthest, extreme := "greatest", "max"
	if c.step < 0 {
		furthest, extreme = "least", "min"
	}
	last, ok := d.rehearsed[c.sequence]
	if !ok {
		last = c.start - c.step
	}
	taken := "$1::bigint"
	switch {
	case c.readsSequence:
		taken += ", (SELECT last_value - CASE WHEN is_called THEN 0 ELSE $2::bigint END FROM " + c.sequence + ")"
	case c.usesSequence:
		taken += ", pg_sequence_last_value(" + libpq.QuoteLiteral(c.sequence) + ")"
	}
	if c.readsColumn && c.expression == "n" && (c.Type.Kind == record.Int || c.Type.Kind == record.Decimal) {
		taken += fmt.Sprintf(", (SELECT %s(%s)::bigint FROM %s)", extreme, sqldb.Quote(c.Name), d.Table(e.Name))
	}
	rows, err := d.Execute(ctx, fmt.Sprintf(`
		SELECT n, CAST(%s AS %s)
		FROM (SELECT i, %s(%s) + i * $2::bigint AS n FROM generate_series(1, $3::integer) AS i) numbers ORDER BY i`,
		c.expression, baseType(c.Column), furthest, taken), record.NewInt(last), record.NewInt(c.step), record.NewInt(int64(n)))
	values := make([]record.Value, rows.Len())
	for i := range values {
		d.rehearsed[c.sequence], values[i] = rows.Cell(i, 0).Int(), rows.Cell(i, 1)
	}
	return values, err
}
