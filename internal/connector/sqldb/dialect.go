package sqldb

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Dialect is how a database's SQL differs from the rest.
type Dialect struct {
	// Database is connector.Entity's.
	Database string
	// Schema qualifies every table, and is ready for SQL.
	Schema string
	// Param returns the placeholder of the nth argument, from 1.
	Param func(n int) string
	// Typed returns a placeholder as a value that can be compared with a column, or written to it.
	Typed func(param string, c connector.Column) string
	// Read returns the expression that selects a column's value unaltered.
	Read func(column string, c connector.Column) string
	// Rank returns the expression that sorts a value of a column.
	Rank func(value string, c connector.Column) string
	// Same returns a condition that the rows t and s are identical in the columns, NULLs included.
	Same func(columns []connector.Column) string
	// Image returns an expression that is equal for identical rows only, and can be grouped by.
	Image func(columns []string) string
	// Ties returns terms for ORDER BY that put rows in the same order every time, whatever their types.
	Ties func(columns []string) string
	// Among returns a condition, never NULL, that the key of the row t is in a table.
	Among func(key []connector.Column, table string) string
	// Since returns the condition of a connector.Since on a value of a column, or "" to keep every row.
	// bind returns the placeholder of an argument.
	Since func(value string, c connector.Column, from record.Value, bind func(record.Value) string) string
	// Enclosed returns the length of the block comment or the quoted token that starts the SQL, where that is not
	// standard. Otherwise it returns 0.
	Enclosed func(sql string) int
	// Begin starts a transaction that will write, and checks its constraints as each statement ends.
	Begin string
	// ForUpdate follows a query to lock the rows that it gives of t. It is empty where Begin locks everything.
	ForUpdate string
	// Truncate precedes the name of a temporary table to empty it.
	Truncate string
	// Index is a format for what follows CREATE, given the names of the schema, the index, the table and the columns.
	Index string
	// Override lets INSERT write a column that the database would otherwise number.
	Override string
	// OrAbort follows INSERT or UPDATE to overrule a table that would settle a conflict by dropping a row.
	OrAbort string
	// Serialize makes other sessions' set-up of the ledger wait until this transaction ends.
	Serialize string
	// Stages sends all that is written through Driver.Insert, for a database that would alter some values unchecked.
	Stages bool

	// The rest is for a database that strays further from the standard. Each zero value is the standard's way.

	// Exact returns an expression for a value of a column that sorts as it compares, and whose text has all of it.
	Exact func(value string, c connector.Column) string
	// Bound returns a placeholder as a value of a key's column, for a database that would not infer that.
	Bound func(param string, c connector.Column) string
	// Own respells SQL that a user wrote, so that it means in this session what it does in theirs.
	Own func(sql string) string
	// Remark is one more sign that begins a comment to the end of the line.
	Remark string
	// NullsFirst says that NULL sorts lowest, and that there is no NULLS LAST.
	NullsFirst bool
	// Unrolls says that no index serves a comparison of rows, so it is spelt column by column.
	Unrolls bool
	// Joins says that UPDATE and DELETE name their other table as a join.
	Joins bool
	// ChecksEachRow says that a foreign key is checked after each row, not at the end of the statement. It needs Joins.
	ChecksEachRow bool
	// Defaults follows a table's name in an INSERT of no columns.
	Defaults string
	// Name and Document are the types of the ledger's keys and of its states.
	Name, Document string
	// Ignore is a format for what follows an INSERT to leave a row with the same key alone, given a column's name.
	Ignore string
	// Options follows the columns of every table that Sluice creates.
	Options string
	// Mark follows those of a Marked table, in place of the constraint.
	Mark string
	// Returning inserts rows in order and returns columns of each, for a database with no RETURNING.
	Returning func(ctx context.Context, e *connector.Entity, in Insert, columns []connector.Column) (record.Batch, error)
}
