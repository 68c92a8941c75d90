package sqldb

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Driver is one connection to a database.
type Driver interface {
	// Exec runs a statement and returns how many rows it changed.
	Exec(ctx context.Context, sql string, args ...record.Value) (int64, error)
	// Queue runs a statement no later than the next one, which may be the one to report its failure.
	Queue(ctx context.Context, sql string) error
	// Query starts a statement that may yield rows.
	Query(ctx context.Context, r Request) (Stream, error)
	// Check describes one statement without running it.
	Check(ctx context.Context, tokens []Token) (connector.Statement, error)
	// Insert adds rows by the database's bulk path.
	Insert(ctx context.Context, in Insert) error
	// Relate makes rows readable by the next statement, even in a session that cannot write.
	Relate(ctx context.Context, columns []connector.Column, rows record.Batch) (Relation, error)
	// Exists reports whether a table is there.
	Exists(ctx context.Context, table string) (bool, error)
	// Fold is connector.Definer's.
	Fold(name string) string
	// Commit ends the transaction. The context can end a wait to commit, but not a commit that has begun.
	Commit(ctx context.Context) error
	// Rollback undoes the transaction.
	Rollback(ctx context.Context) error
}

// Request is a statement to run.
type Request struct {
	SQL  string
	Args []record.Value
	Plan Plan
	// Brief says that the Stream is read and closed under the context that started it.
	Brief bool
	// Yields, if not nil, is the columns that it selects, each through Dialect.Read.
	Yields []connector.Column
	// Key holds the places among them of the columns that make a position.
	Key []int
	// Own says that it holds SQL that a user wrote.
	Own bool
}

// Plan is advice to a database whose planner goes by estimates.
type Plan uint8

// The kinds of advice.
const (
	// ByCost plans for the arguments and for the tables as they now are.
	ByCost Plan = iota
	// ByIndex prefers indexes to sorting or hashing a whole table.
	ByIndex
	// Reused is for a small statement that will come again, where planning is most of the work.
	Reused
	// Unrun is for a query of no rows, which only has to be accepted.
	Unrun
)

// Relation is rows as SQL reads them after FROM. It has their columns, and NumberColumn, which counts from 1.
type Relation struct {
	SQL  string
	Args []record.Value
}

// Blocker is a Driver whose open queries can keep writers out. Where it is cheap, a scan ends its query after each page.
type Blocker interface {
	// Sorts reports whether a query must read all of its rows before it yields one.
	Sorts(ctx context.Context, r Request) (bool, error)
	// Spool is Query, but holds no lock once it returns.
	Spool(ctx context.Context, r Request) (Stream, error)
}

// Sifter is a Driver whose server can find the rejected rows of a write, which saves a round trip for each attempt.
type Sifter interface {
	// Sift returns errors.ErrUnsupported, having done nothing, if the session lacks the right.
	Sift(ctx context.Context, s Sifting) (Sifted, error)
}

// Sifting is rows to apply in order.
type Sifting struct {
	Columns []connector.Column
	Rows    record.Batch
	// Creates says, by row, whether Create applies it or Change.
	Creates []bool
	// Create and Change return the statement that applies a Relation's rows.
	Create, Change func(relation string) string
	// Return is what to return of each created row.
	Return []connector.Column
	// Singly forbids a statement to take more than one row.
	Singly bool
	Plan   Plan
}

// Sifted is the result of a Sifting.
type Sifted struct {
	Rejections map[int]error
	// Returned has a row for each one created, in order, if the Sifting had Return.
	Returned [][]record.Value
}

// Numberer is a Driver whose sequences do not roll back.
type Numberer interface {
	// Number returns the columns that a sequence fills, other than those given, and their values for n new rows.
	// It advances no sequence, and repeats no number until the transaction is rolled back.
	Number(ctx context.Context, e *connector.Entity, given []connector.Column, n int) ([]connector.Column, [][]record.Value, error)
}

// Nester is a Driver whose savepoint replaces an earlier one of the same name.
type Nester interface {
	// Depth counts the connection's open savepoints.
	Depth() *int
}

// Tabler is a Driver that makes Sluice's own tables itself, for a database where that would end the transaction.
type Tabler interface {
	// Temporary returns the name of an empty temporary table with the columns and NumberColumn, which is to take that many rows.
	Temporary(ctx context.Context, columns []connector.Column, rows int) (string, error)
	// CreateScratch replaces a scratch table, and indexes both its columns and its numbers.
	CreateScratch(ctx context.Context, table string, s connector.Scratch) error
	// DropLater removes a table, if it is there, once the transaction has committed.
	DropLater(ctx context.Context, table string) error
}

// Stream is the result of a query, read as it arrives.
type Stream interface {
	Next(ctx context.Context, limit connector.Limit) (rows record.Batch, last bool, err error)
	Close() error
}

// Insert is rows for a table.
type Insert struct {
	// Table is ready for SQL.
	Table   string
	Columns []connector.Column
	Rows    record.Batch
	// Number, if not nil, gives each row's value for one more column, NumberColumn.
	Number func(row int) int64
}

// FromOne numbers the rows of a Relation.
func FromOne(row int) int64 { return int64(row) + 1 }

// ColumnList returns the quoted names of the columns that the Insert writes.
func (in Insert) ColumnList() string {
	if in.Number != nil {
		return list(in.Columns) + ", " + NumberColumn
	}
	return list(in.Columns)
}
