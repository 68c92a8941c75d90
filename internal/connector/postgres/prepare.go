package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

const (
	// mostKept is how many statements a connection keeps prepared.
	mostKept = 128
	// A statement is prepared again after fewestUses, and then after twice as many each time, up to mostUses.
	// The server would hold to a plan made while a table was empty.
	fewestUses, mostUses = 500, 32_000
)

// statement is how to run some SQL and read its rows.
type statement struct {
	// name is empty unless the server keeps it.
	name    string
	types   []record.Type
	formats []int16
	// uses counts up to life.
	uses, life int
	described  *pgconn.StatementDescription
}

// keptStatements is the statements that the server keeps for a connection.
type keptStatements struct {
	bySQL map[string]*statement
	named int
	// spent names those that are yet to be freed.
	spent []string
	// shapes holds each table's OID and columns as they were last described, by its ID.
	shapes map[string]string
}

func newKeptStatements() keptStatements {
	return keptStatements{bySQL: map[string]*statement{}, shapes: map[string]string{}}
}

// notice forgets the statements if a table has changed, since the server would refuse to run them.
func (k *keptStatements) notice(oid record.Value, e *connector.Entity) {
	shape := fmt.Sprintf("%s %#v", oid, e.Columns)
	if before, known := k.shapes[e.ID]; known && before != shape {
		k.forget()
	}
	k.shapes[e.ID] = shape
}

func (k *keptStatements) drop(sql string) {
	k.spent = append(k.spent, k.bySQL[sql].name)
	delete(k.bySQL, sql)
}

func (k *keptStatements) forget() {
	for sql := range k.bySQL {
		k.drop(sql)
	}
}

// doubt forgets the statements after an error that says a table has changed under one.
func (k *keptStatements) doubt(err error) {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok && (isOutdated(pg) || hasPrefix(pg.Code, "42", "26")) {
		k.forget()
	}
}

func (d driver) prepare(ctx context.Context, r sqldb.Request) (*statement, error) {
	kept, life := &d.kept, fewestUses
	var name string
	if r.Plan == sqldb.Reused {
		switch known := kept.bySQL[r.SQL]; {
		case known != nil && known.uses < known.life:
			known.uses++
			return known, nil
		case known != nil:
			life = min(2*known.life, mostUses)
			kept.drop(r.SQL)
		case len(kept.bySQL) >= mostKept:
			kept.forget()
		}
		kept.named++
		name = fmt.Sprint(connector.Reserved, kept.named)
	}
	described, err := d.parse(ctx, name, r.SQL)
	if err != nil {
		return nil, err
	}
	s := &statement{name: name, life: life, described: described}
	s.types, s.formats = make([]record.Type, len(described.Fields)), make([]int16, len(described.Fields))
	for i, field := range described.Fields {
		var isBinary bool
		if s.types[i], isBinary = d.builtinType(field.DataTypeOID, int(field.TypeModifier)); isBinary {
			s.formats[i] = pgtype.BinaryFormatCode
		}
	}
	if s.name != "" {
		kept.bySQL[r.SQL] = s
	}
	return s, nil
}

// parse sends the queue first, since the statement may need its table, or fail and need its savepoint.
func (d driver) parse(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	if err := d.flush(ctx); err != nil {
		return nil, err
	}
	for ; len(d.kept.spent) > 0; d.kept.spent = d.kept.spent[1:] {
		if err := d.conn.Deallocate(ctx, d.kept.spent[0]); err != nil {
			return nil, failure(ctx, err)
		}
	}
	described, err := d.conn.Prepare(ctx, name, sql, nil)
	return described, failure(ctx, err)
}

func (d driver) Check(ctx context.Context, tokens []sqldb.Token) (connector.Statement, error) {
	described, err := d.parse(ctx, "", sqldb.Spell(tokens))
	if err != nil {
		return connector.Statement{}, err
	}
	checked := connector.Statement{Args: len(described.ParamOIDs)}
	if len(described.Fields) == 0 {
		return checked, nil
	}
	var cells []record.Value
	for _, field := range described.Fields {
		cells = append(cells, record.NewInt(int64(field.DataTypeOID)), record.NewInt(int64(field.TypeModifier)))
	}
	args, err := arrays(record.NewBatch(2, cells))
	if err != nil {
		return checked, err
	}
	rows, err := d.Execute(ctx, "SELECT "+typeColumns+`
		FROM unnest($1::oid[], $2::integer[]) WITH ORDINALITY AS field(type, modifier, n) JOIN pg_type t ON t.oid = type ORDER BY n`, args...)
	for i := range rows.Len() {
		checked.Columns = append(checked.Columns, d.typedColumn(described.Fields[i].Name, rows.Row(i), false))
	}
	return checked, err
}
