package connector

import (
	"context"
	"sync/atomic"

	"github.com/sluice/sluice/internal/record"
)

// Scanner reads an entity from end to end.
type Scanner interface {
	// Scan prepares a query. The first Next runs it. The session serves nothing else until the Cursor is closed.
	Scan(ctx context.Context, q Query) (Cursor, error)
	// Validate says whether the system would accept the query, without running it.
	Validate(ctx context.Context, q Query) error
}

// Query selects what to scan.
type Query struct {
	Entity  *Entity
	Columns []Column
	// Where is a filter in the system's own SQL.
	Where string
	// Key orders a table's rows, and must be among Columns. Without it a table's pages have no positions.
	Key []string
	// After is the position to go on from. Nil starts at the beginning.
	After Position
	// Until, if not nil, is the position at which the scan ends. It needs a Key that Identifies the rows.
	Until Position
	// Skip leaves out that many rows at the start, and Most, if it is set, ends the scan after that many. Skip needs Most.
	Skip, Most int
	// UpTo, if not nil, is the Key after which the scan ends, as Lookup returns it.
	// A row that only a NULL in its key puts later is still read.
	UpTo []record.Value
	// Since, if not nil, leaves out rows that are surely too old.
	Since *Since
	// Contended says that the caller will commit to the same database while the Cursor is open.
	Contended bool
	// Eager lets an API read further pages while the caller is still at work on one, up to its Limit.
	Eager bool
}

// Since is a coarse filter. It keeps at least every row whose Column is From or later, NULL, or unreadable as a time.
type Since struct {
	Column string
	// From is an Int, Date, Timestamp or Instant.
	From record.Value
}

// Position is the place after a row, in bytes that only its connector can read. It stays valid in a later session.
// Under a Key that Identifies the rows, every SQL database gives the same Position to the same values.
type Position []byte

// Cursor yields the pages of one scan.
type Cursor interface {
	// Next returns at least one row, unless the page is the last. The caller owns the page.
	Next(ctx context.Context, limit Limit) (Page, error)
	// Close ends the query if it is still running.
	Close() error
}

// Limit ends a page at whichever bound it reaches first.
type Limit struct {
	Rows, Bytes int
	// Late, if not nil, turns true when the caller wants what has been read so far.
	Late *atomic.Bool
}

// Reached reports whether a page of that size is full.
func (l Limit) Reached(rows, bytes int) bool {
	return rows > 0 && (rows >= l.Rows || bytes >= l.Bytes || (l.Late != nil && l.Late.Load()))
}

// Page is consecutive rows of a scan.
type Page struct {
	Rows record.Batch
	// Faults holds, by row, why a row cannot be used. Such a row still takes its place in Rows.
	Faults map[int]Fault
	// Lines holds each row's line in its file, and is nil for a table.
	Lines []int
	// Files holds the name of each row's file, where the entity has Files.
	Files []string
	// After returns the position after a row. It is nil if the scan cannot be resumed.
	After func(row int) Position
	// Last is true once the scan has reached its end.
	Last bool
}

// Fault is a row that was read but is not a valid record.
type Fault struct {
	Reason string
	// Text is the row as the file has it, when it could not be split into its columns.
	Text string
}

// Finder looks many records up at once. It needs only Read access, and no transaction.
type Finder interface {
	Lookup(ctx context.Context, l Lookup) (Found, error)
}

// Lookup asks for the rows that agree with each row of Values on the Match columns. NULL matches nothing.
type Lookup struct {
	Entity *Entity
	// Match may be empty. Every row then answers each row of Values, of which only the length counts.
	Match  []Column
	Values record.Batch
	// Columns may be empty.
	Columns []Column
	// Where is a filter on Entity, as Query's is.
	Where string
	// OrderBy orders the answers to each row of Values. The primary key breaks ties, so the order never varies.
	OrderBy []Order
	// Most is the most rows to answer each row of Values with. 0 is no limit.
	Most int
	// Budget, if it is set, lets the answer leave out the last rows of Values once it has passed that size. It never leaves out the first.
	Budget Limit
	// StrictBudget lets Budget leave out the first of several rows of Values too, which must then be asked alone.
	StrictBudget bool
	// Visit, if not nil, gets each row found as it arrives, and Found has none. It needs one row of Values.
	Visit func(row []record.Value) error
	// Lock keeps other transactions from changing the rows found until this one ends. It needs one row of Values.
	Lock bool
	// Memo, if not nil, is where the session may keep its statement for one row of Values. All else must be the same whenever it is used.
	Memo *string
}

// Order sorts by one column, with NULLs last in both directions.
type Order struct {
	Column     string
	Descending bool
}

// Found is the answer to a Lookup, in the order of its Values.
type Found struct {
	Rows record.Batch
	// For holds, for each of Rows, the row of the request that it answers.
	For []int
	// Unanswered counts the rows at the end of the request that a Budget left out.
	Unanswered int
}

// Executor runs a statement in the system's own language.
type Executor interface {
	// Execute binds the arguments to $1, $2 and so on, and returns the rows that the statement yields.
	// A data or constraint error is a rejection.
	Execute(ctx context.Context, statement string, args ...record.Value) (record.Batch, error)
	// Prepare checks one statement without running it, and refuses several. It needs only Read access.
	Prepare(ctx context.Context, statement string) (Statement, error)
	// DescribeQuery returns a SELECT as an entity with no key. It refuses two columns of one name.
	DescribeQuery(ctx context.Context, statement string) (*Entity, error)
}

// Statement is what a statement takes and yields.
type Statement struct {
	Args    int
	Columns []Column
}
