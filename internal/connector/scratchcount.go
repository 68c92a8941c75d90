package connector

import "context"

// ScratchCounter counts the rows of scratch tables.
type ScratchCounter interface {
	// CountRows returns the row counts of a scratch table and of the table that it serves.
	CountRows(ctx context.Context, s Scratch) (scratchRowCount, tableRowCount int64, err error)
	// CountDuplicates returns how many of the rows numbered minNumber or higher equal an earlier one of those rows,
	// as the table that s serves would compare them.
	CountDuplicates(ctx context.Context, s Scratch, minNumber int64) (int64, error)
}
