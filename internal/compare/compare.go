// Package compare finds the rows in which two tables differ, in bounded memory and whatever order they come in.
//
// It reduces each row to a digest of its key and one of its content, sorts the digests of each side and merges them.
// So no collation matters, and no value reaches a disk. The rows to be listed are then found by a second reading.
package compare

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Tables is one comparison.
type Tables struct {
	Source, Target Side
	Columns        []Column
	// Key holds the places in Columns of those that identify a row. With none, rows are counted by their whole content.
	Key []int
	// LastWins says that of the source's rows with one key, only the last counts.
	LastWins bool
	// Keeps says that the target may have rows that the source lacks.
	Keeps bool
	// Limit is the most rows to list.
	Limit int
}

// Side is one of the tables.
type Side struct {
	// Read passes every page to visit, until that returns an error. It may be called twice.
	Read func(ctx context.Context, visit func(connector.Page) error) error
	// Places holds the place in a page of each of the Columns, or -1 for one that this side lacks.
	Places []int
	// Marked says that a page has one more column at its end. A row with a value there does not count.
	Marked bool
	// Notation is how its text spells numbers and dates.
	Notation record.Notation
}

// Counts says what became of the rows.
type Counts struct {
	Same      int64 `json:"same"`
	Missing   int64 `json:"missing"`
	Extra     int64 `json:"extra"`
	Different int64 `json:"different"`
	// Kept counts the rows that only the target has, where that is no difference.
	Kept int64 `json:"kept"`
}

// Differences returns how many rows differ.
func (c Counts) Differences() int64 { return c.Missing + c.Extra + c.Different }

// Result is what a comparison found.
type Result struct {
	Counts
	// Rows lists some of the differences, in the order of their keys.
	Rows []Row `json:"rows"`
	// Superseded counts the source's rows that LastWins left out.
	Superseded int64 `json:"superseded"`
	// Moved says that a row changed between the two readings, and so could not be listed.
	Moved bool `json:"-"`
}

// Compare reads both tables at once.
func (t *Tables) Compare(ctx context.Context) (Result, error) {
	source, target := t.digesters()
	sorted := [2]*sorter{{lastWins: t.LastWins && len(t.Key) > 0}, {}}
	defer sorted[0].close()
	defer sorted[1].close()
	var rowCounts [2]int64
	both, reading := errgroup.WithContext(ctx)
	for i, d := range []*digester{source, target} {
		both.Go(func() error {
			var rowCount int64
			err := d.each(reading, func(e entry, _ *connector.Page, _ int) error {
				rowCount++
				return sorted[i].add(e)
			})
			rowCounts[i] = rowCount
			return err
		})
	}
	if err := both.Wait(); err != nil {
		return Result{}, err
	}
	m := merger{Tables: t, source: sorted[0].merged(), target: sorted[1].merged()}
	m.run()
	if err := errors.Join(m.source.err, m.target.err); err != nil {
		return Result{}, err
	}
	rows, err := t.list(ctx, m.earliest(), source, target)
	superseded := rowCounts[0] - m.counts.Same - m.counts.Different - m.counts.Missing
	return Result{Counts: m.counts, Rows: rows, Superseded: superseded, Moved: len(rows) < len(m.findings)}, err
}
