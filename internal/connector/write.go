package connector

import (
	"context"

	"github.com/sluice/sluice/internal/record"
)

// Target is a system that can be replicated into exactly once.
type Target interface {
	Session
	Scanner
	Finder
	Transactor
	Writer
	Definer
	Ledger
	LeaseStore
	Sweeper
	Stager
	ScratchCounter
	Pruner
}

// Transactor gives the caller the session's one transaction.
type Transactor interface {
	// Transact commits if do returns nil, and rolls back otherwise. Once begun, a commit is not cancelled.
	Transact(ctx context.Context, do func() error) error
	// Try, within a transaction, undoes what do wrote if it returns a rejection, so that the transaction can go on.
	Try(ctx context.Context, do func() error) error
}

// Writer writes records in bulk, within a transaction.
type Writer interface {
	// Write applies every row, or returns an error. A rejection does not say which row caused it: see Write.Salvage.
	Write(ctx context.Context, w Write) (Written, error)
}

// Op is what a Write does with each row.
type Op uint8

// The operations.
const (
	Create Op = iota
	Update
	Upsert
	Delete
)

// Write is one operation on many rows. Where rows agree on Match, the last one wins.
type Write struct {
	Op     Op
	Entity *Entity
	// Columns are the target's columns that Rows holds, each value already of its column's type.
	// A Create with none inserts default values.
	Columns []Column
	Rows    record.Batch
	// Match names the Columns that find a row, for all but Create. It needs no index. A NULL there is a rejection.
	Match []string
	// Distinct promises that no two rows agree on Match and that none has a NULL there, which saves checking.
	Distinct bool
	// Return asks for these columns of each row, as written, or for Delete as they were.
	Return []Column
	// CreateOnly names the Columns that an Upsert writes only to a row that it creates, and does not compare.
	// With these or Salvage, an Upsert of nothing else but Match leaves a row alone even if its key is spelt otherwise.
	CreateOnly []string
	// Touched names the Columns that are written whenever the row is, and are not compared.
	Touched []string
	// Salvage, with Distinct rows, applies those that can be, as if one at a time in order. The others are Refused.
	// It leaves the spelling of the Match columns alone. Write then returns no rejection, and leaves the transaction usable without a Try.
	Salvage bool
	// Rehearsal says that the caller will roll back, so new rows are numbered without advancing any sequence.
	Rehearsal bool
}

// Outcome is what became of one row of a Write.
type Outcome uint8

// The outcomes. A row that matches several is a rejection instead.
const (
	Unchanged Outcome = iota
	Created
	Updated
	Deleted
	// Missed is an Update or Delete that matched nothing.
	Missed
	// Superseded is a row that a later one in the same Write replaced.
	Superseded
	// Refused is a row that a Write with Salvage left out.
	Refused
)

// Written is the result of a Write.
type Written struct {
	Outcomes []Outcome
	// Returned answers every row that was Created, Updated, Unchanged or Deleted, if the Write had Return.
	Returned Found
	// Rejections holds the cause of each Refused row.
	Rejections map[int]error
}

// Pruner deletes by range.
type Pruner interface {
	// Prune deletes the rows whose integer column is from lo to hi inclusive.
	Prune(ctx context.Context, e *Entity, column string, lo, hi int64) error
}

// Definer creates tables and grows them.
type Definer interface {
	// Fold returns the form in which the system compares a name. If that is shorter, the name does not fit.
	Fold(name string) string
	// Adopt returns the type that a new column gets to hold values of t.
	Adopt(t record.Type) record.Type
	// Create makes a Marked table, with the entity's key. Only the key is NOT NULL.
	Create(ctx context.Context, e *Entity) error
	// AddColumn adds a column of an adopted type.
	AddColumn(ctx context.Context, e *Entity, c Column) error
	// Widen gives a column an adopted type that covers its present one.
	Widen(ctx context.Context, e *Entity, c Column) error
	// IsEmpty reports whether a table has no rows.
	IsEmpty(ctx context.Context, e *Entity) (bool, error)
	// Settle moves a table's sequences past the values that were written to it.
	Settle(ctx context.Context, e *Entity) error
}

// Uniter is a Definer with types that differ in more than a record.Type shows, such as the labels of two enums.
type Uniter interface {
	// Union is record.Union for two of the system's own types.
	Union(have, want record.Type) (record.Type, bool)
}

// DeletedAt is the column that marks a soft delete, where no other is asked for.
const DeletedAt = Reserved + "deleted_at"

// Scratch is a table of Sluice's own that serves one step, and lasts from one transaction to the next.
type Scratch struct {
	// ID is the same for every run of the step.
	ID string
	// Entity is the table that it serves, and Columns are those of its columns that the scratch table has too.
	Entity  *Entity
	Columns []Column
	// Unique makes Fill reject a row that equals an earlier one, as Entity would compare them.
	Unique bool
	// Gone says that it holds the keys that the source has lost, and not those that it has.
	Gone bool
	// Staying, if it is set, is how many rows a Sweep will leave, which spares it counting them.
	Staying int64
	// Marking is how a soft Sweep marks a row.
	Marking Marking
}

// Marking is the columns of a soft delete. The zero Marking sets DeletedAt to the present.
type Marking struct {
	// Column is set to At, and cleared by Unmark. Both set Touch, if there is one, to TouchAt.
	Column, Touch string
	At, TouchAt   record.Value
}

// Scratcher keeps scratch tables.
type Scratcher interface {
	// NewScratch makes an empty scratch table, in place of any that an earlier run left.
	NewScratch(ctx context.Context, s Scratch) error
	// Fill adds rows, and numbers each as first plus its Origin.
	Fill(ctx context.Context, s Scratch, first int64, rows record.Batch) error
	// DropScratch removes a scratch table if it is there.
	DropScratch(ctx context.Context, s Scratch) error
}

// Sweeper removes what a source no longer has.
type Sweeper interface {
	Scratcher
	// Sweep deletes the rows whose keys are not in seen, or that are in it if it is Gone. If soft, it marks them instead.
	Sweep(ctx context.Context, seen Scratch, soft bool) (Removal, error)
	// Unmark clears the mark of the rows whose keys are in seen.
	Unmark(ctx context.Context, seen Scratch) error
}

// Removal says how many rows went, of how many.
type Removal struct{ Gone, Before int64 }

// Stager publishes rows that have no key from a scratch table.
type Stager interface {
	Scratcher
	// Clear deletes every row of the table that stage serves, and returns how many there were.
	// If the table is Referred, it leaves the rows that stage has too, and takes them out of stage.
	Clear(ctx context.Context, stage Scratch) (int64, error)
	// Subtract takes out of stage, one for one, the rows that its table already has.
	Subtract(ctx context.Context, stage Scratch) error
	// Publish copies the staged rows numbered from lo up to hi into the table.
	Publish(ctx context.Context, stage Scratch, lo, hi int64) error
	// Staged returns one staged row.
	Staged(ctx context.Context, stage Scratch, number int64) ([]record.Value, error)
}
