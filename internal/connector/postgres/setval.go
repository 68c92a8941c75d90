package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// columnSequencesQuery selects each numeric column of table $1 that takes its default straight from a sequence,
// whether or not it owns that sequence. It prefers pg_depend, since to_regclass needs USAGE on the sequence's schema.
const columnSequencesQuery = `
	SELECT attname, seqrelid::regclass::text, seqrelid::bigint, seqincrement > 0, seqmin, seqmax, concat_ws(' and ',
		CASE WHEN NOT has_schema_privilege(relnamespace, 'USAGE')
			THEN 'USAGE on the schema ' || relnamespace::regnamespace::text END,
		CASE WHEN NOT (has_sequence_privilege(seqrelid, 'SELECT') AND has_sequence_privilege(seqrelid, 'UPDATE'))
			THEN 'SELECT and UPDATE on the sequence' END,
		CASE WHEN NOT has_column_privilege(attrelid, attnum, 'SELECT') THEN 'SELECT on the column' END)
	FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid
		AND coalesce(nullif(typbasetype, 0), t.oid) = ANY ('{int2,int4,int8,numeric}'::regtype[])
	LEFT JOIN pg_attrdef def ON adrelid = attrelid AND adnum = attnum
	CROSS JOIN replace(substring(pg_get_expr(adbin, adrelid) FROM $2), '''''', '''') AS called_name
	JOIN pg_sequence ON seqrelid = coalesce(
		(SELECT refobjid FROM pg_depend JOIN pg_sequence s ON s.seqrelid = refobjid
		 WHERE called_name IS NOT NULL AND classid = 'pg_attrdef'::regclass AND objid = def.oid
		   AND refclassid = 'pg_class'::regclass LIMIT 1),
		to_regclass(coalesce(called_name, pg_get_serial_sequence($1, attname)))::oid)
	JOIN pg_class c ON c.oid = seqrelid
	WHERE attrelid = $1::text::regclass AND NOT attisdropped ORDER BY 3`

// nextvalDefault captures the sequence name in a default that is a call of nextval, with any casts.
const nextvalDefault = `^\(?nextval\(+'((?:[^']|'')+)'(?:::text\))?::regclass\)(?:\)::[a-z]+)?$`

// ListSequences implements connector.SequenceAdvancer.
func (s *Session) ListSequences(ctx context.Context, e *connector.Entity) ([]connector.Sequence, error) {
	if !slices.ContainsFunc(e.Columns, func(c connector.Column) bool { return c.HasDefault }) {
		return nil, nil
	}
	rows, err := s.Execute(ctx, columnSequencesQuery, record.NewText(s.Table(e.Name)), record.NewText(nextvalDefault))
	if err != nil {
		return nil, fmt.Errorf("list the sequences of %s: %w", e.Name, err)
	}
	sequences := make([]connector.Sequence, rows.Len())
	for i := range sequences {
		row := rows.Row(i)
		sequences[i] = connector.Sequence{
			Column: row[0].Raw(), Name: row[1].Raw(), ID: row[2].Int(), IsAscending: row[3].Bool(),
			MinValue: row[4].Int(), MaxValue: row[5].Int(), MissingGrant: row[6].Raw(),
		}
	}
	return sequences, nil
}

// Settle implements connector.Definer.
func (s *Session) Settle(ctx context.Context, e *connector.Entity) error {
	sequences, err := s.ListSequences(ctx, e)
	for _, sequence := range sequences {
		if err := s.AdvancePastColumn(ctx, e, sequence); err != nil {
			return err
		}
	}
	return err
}

// AdvancePastColumn implements connector.SequenceAdvancer.
func (s *Session) AdvancePastColumn(ctx context.Context, e *connector.Entity, sequence connector.Sequence) error {
	aggregate := "max"
	if !sequence.IsAscending {
		aggregate = "min"
	}
	lastUsed := fmt.Sprintf("%s(%s)::bigint FROM %s WHERE %[2]s BETWEEN %[4]d AND %d",
		aggregate, sqldb.Quote(sequence.Column), s.Table(e.Name), sequence.MinValue, sequence.MaxValue)
	s.queued = append(s.queued, buildSequenceLock(sequence))
	_, err := driver{s}.Exec(ctx, buildSetval(sequence, lastUsed))
	if err == nil {
		return nil
	}
	if sequence.MissingGrant != "" {
		err = fmt.Errorf("%w: grant the role %s", err, sequence.MissingGrant)
	}
	return fmt.Errorf("advance the sequence %s of column %s: %w", sequence.Name, sequence.Column, err)
}

// AdvancePastValue implements connector.SequenceAdvancer, with no round trip of its own. The rollback releases the
// lock, which would otherwise serialize commits, and does not undo setval.
func (s *Session) AdvancePastValue(_ context.Context, sequence connector.Sequence, value int64) error {
	const savepoint = "SAVEPOINT " + connector.Reserved + "sequence"
	s.queued = append(s.queued, savepoint, buildSequenceLock(sequence),
		buildSetval(sequence, strconv.FormatInt(value, 10)), "ROLLBACK TO "+savepoint, "RELEASE "+savepoint)
	return nil
}

// buildSequenceLock returns the statement that must precede buildSetval's, whose read and write are not atomic.
func buildSequenceLock(sequence connector.Sequence) string {
	return fmt.Sprintf("SELECT pg_advisory_xact_lock(hashtext('sluice sequence'), %d::oid::integer)", sequence.ID)
}

// buildSetval returns a statement that moves sequence past the value of "SELECT lastUsed", unless it is past it.
// It reads the sequence relation, since no function reports the position of one that is restarted and unused.
func buildSetval(sequence connector.Sequence, lastUsed string) string {
	operator := ">"
	if !sequence.IsAscending {
		operator = "<"
	}
	return fmt.Sprintf(`
		SELECT setval(%d::oid, last_used) FROM %s s, (SELECT %s) AS t(last_used)
		WHERE last_used %s last_value OR (last_used = last_value AND NOT is_called)`,
		sequence.ID, sequence.Name, lastUsed, operator)
}
