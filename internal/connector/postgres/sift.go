package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/libpq"
	"github.com/sluice/sluice/internal/record"
)

// siftBody applies the rows in chunks, given the count of rows, the most in a chunk, and an array for each column.
// A chunk is a third of the distance between rejections, and one that fails is bisected. Each row that it yields
// starts with its chunk's bounds, and has either an error or a created row.
// Its variables have Sluice's prefix, written @, so that no column is taken for one.
const siftBody = `
DECLARE
	@lo integer := 1;
	@hi integer;
	@suspect integer := 0; -- a row up to this one is known to fail
	@refused integer := 0; -- the last row that failed alone
	@gap integer := 96;
	@message text;
	@detail text;
BEGIN
	WHILE @lo <= $1 LOOP
		@hi := CASE WHEN @lo <= @suspect THEN greatest((@lo + @suspect - 1) / 2, @lo)
		            ELSE least(@lo + least(greatest(@gap, @lo - @refused) / 3, $2 - 1), $1) END;
		BEGIN
			%s
			@lo := @hi + 1;
		EXCEPTION WHEN %s THEN
			GET STACKED DIAGNOSTICS @message = MESSAGE_TEXT, @detail = PG_EXCEPTION_DETAIL;
			@0 := @lo; @1 := @hi; @2 := SQLSTATE; @3 := @message; @4 := @detail;
			RETURN NEXT;
			@suspect := @hi;
			IF @lo = @hi THEN
				@gap := @lo - @refused; @refused := @lo; @lo := @lo + 1;
			END IF;
		END;
	END LOOP;
END`

// siftColumns are the types of what the function yields ahead of a created row.
var siftColumns = []string{"integer", "integer", "text", "text", "text"}

func prefixed(sql string) string { return strings.ReplaceAll(sql, "@", connector.Reserved) }

// Sift implements sqldb.Sifter, with a temporary function. Unlike a DO block, that takes arguments and keeps its plans.
func (d driver) Sift(ctx context.Context, s sqldb.Sifting) (sqldb.Sifted, error) {
	var err error
	if s.Rows, err = d.money.formatRows(s.Columns, s.Rows); err != nil {
		return sqldb.Sifted{}, err
	}
	args, err := siftArgs(s)
	if err != nil {
		return sqldb.Sifted{}, err
	}
	name, err := d.define(ctx, siftFunction(s))
	if err != nil {
		return sqldb.Sifted{}, err
	}
	params := make([]string, len(args))
	for i := range params {
		params[i] = param(i + 1)
	}
	rows, err := d.Fetch(ctx, sqldb.Request{SQL: "SELECT * FROM " + name + "(" + strings.Join(params, ", ") + ")", Args: args})
	if err != nil {
		return sqldb.Sifted{}, err
	}
	return readSifted(rows)
}

func siftArgs(s sqldb.Sifting) ([]record.Value, error) {
	most := s.Rows.Len()
	if s.Singly {
		most = 1
	}
	creates := make([]record.Value, len(s.Creates))
	for i, is := range s.Creates {
		creates[i] = record.NewBool(is)
	}
	flags, _ := arrays(record.NewBatch(1, creates)) // only text can fail
	columns, err := arrays(s.Rows)
	return slices.Concat([]record.Value{record.NewInt(int64(s.Rows.Len())), record.NewInt(int64(most))}, flags, columns), err
}

// siftFunction returns what follows the name in CREATE FUNCTION.
func siftFunction(s sqldb.Sifting) string {
	params := []string{"integer", "integer", "boolean[]"}
	var given strings.Builder
	for _, column := range s.Columns {
		element := baseType(column)
		if column.Base != "" || column.Type.Opaque { // a value that the type lacks then fails only its own chunk
			element = textType.Native
		}
		// Taking an element costs the same wherever it lies. Taking a slice would not.
		params = append(params, element+"[]")
		fmt.Fprintf(&given, "%s AS %s, ", cast(param(len(params))+prefixed("[@n]"), baseType(column)), sqldb.Quote(column.Name))
	}
	chunk := func(creates string) string {
		return "(SELECT " + given.String() + prefixed("@n FROM generate_series(@lo, @hi) AS @n WHERE $3[@n] = "+creates+")")
	}

	yields, returning := slices.Clone(siftColumns), prefixed("@lo, @hi, NULL::text, NULL::text, NULL::text")
	for _, column := range s.Return {
		yields = append(yields, getReadType(column))
		returning += ", " + cast(sqldb.Quote(column.Name), getReadType(column))
	}
	for i := range yields {
		yields[i] = fmt.Sprint(connector.Reserved, i, " ", yields[i])
	}
	var statements string
	if slices.Contains(s.Creates, false) {
		statements = s.Change(chunk("false")) + ";\n"
	}
	switch {
	case !slices.Contains(s.Creates, true):
	case len(s.Return) > 0:
		statements += "RETURN QUERY " + s.Create(chunk("true")) + " RETURNING " + returning + ";"
	default:
		statements += s.Create(chunk("true")) + ";"
	}

	conditions := make([]string, len(rejections))
	for i, code := range rejections {
		conditions[i] = "SQLSTATE '" + (code + "000")[:5] + "'"
	}
	// A plan made for each chunk would copy the arrays.
	settings := "SET plan_cache_mode = force_generic_plan"
	if s.Plan == sqldb.ByIndex {
		settings += " SET enable_seqscan = off " + strings.Join(byIndex, " ")
	}
	body := "#variable_conflict use_column" + fmt.Sprintf(prefixed(siftBody), statements, strings.Join(conditions, " OR "))
	return fmt.Sprintf("(%s) RETURNS TABLE (%s) LANGUAGE plpgsql %s AS %s", strings.Join(params, ", "), strings.Join(yields, ", "), settings, libpq.QuoteLiteral(body))
}

// define returns the name of a temporary function. It looks each time, since a rollback may have undone it.
func (d driver) define(ctx context.Context, function string) (string, error) {
	name := fmt.Sprintf("pg_temp.%ssift_%x", connector.Reserved, xxhash.Sum64String(function))
	rows, err := d.Execute(ctx, `
		SELECT to_regproc($1) IS NOT NULL FROM pg_language l
		WHERE lanname = 'plpgsql' AND has_language_privilege(l.oid, 'USAGE') AND has_database_privilege(current_database(), 'TEMPORARY')`,
		record.NewText(name))
	switch {
	case err != nil:
	case rows.Len() == 0:
		err = errors.ErrUnsupported
	case !rows.Cell(0, 0).Bool():
		err = d.Queue(ctx, "CREATE FUNCTION "+name+function)
	}
	return name, err
}

func readSifted(rows record.Batch) (sqldb.Sifted, error) {
	sifted := sqldb.Sifted{Rejections: map[int]error{}}
	var created [][]record.Value
	for i := range rows.Len() {
		row := rows.Row(i)
		lo, hi, code := row[0], row[1], row[2]
		if code.IsNull() {
			created = append(created, row)
			continue
		}
		for len(created) > 0 && created[len(created)-1][0] == lo { // what a chunk yields outlives its rollback
			created = created[:len(created)-1]
		}
		cause := classify(&pgconn.PgError{Code: code.Raw(), Message: row[3].Raw(), Detail: row[4].Raw()})
		if !connector.IsRejected(cause) { // to catch one code of a class, the function may have to catch them all
			return sifted, cause
		}
		if lo == hi {
			sifted.Rejections[int(lo.Int())-1] = cause
		}
	}
	for _, row := range created {
		sifted.Returned = append(sifted.Returned, row[len(siftColumns):])
	}
	return sifted, nil
}
