package sqldb

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
)

// CountRows implements connector.ScratchCounter.
func (db *DB) CountRows(ctx context.Context, s connector.Scratch) (scratchRowCount, tableRowCount int64, err error) {
	counts, err := db.all(ctx, fmt.Sprintf("SELECT (SELECT count(*) FROM %s), (SELECT count(*) FROM %s)",
		db.scratch(s), db.Table(s.Entity.Name)))
	if err != nil {
		return 0, 0, err
	}
	return counts.Cell(0, 0).Int(), counts.Cell(0, 1).Int(), nil
}

// CountDuplicates implements connector.ScratchCounter.
func (db *DB) CountDuplicates(ctx context.Context, s connector.Scratch, minNumber int64) (int64, error) {
	rows := fmt.Sprintf("FROM %s WHERE %s >= %d", db.scratch(s), NumberColumn, minNumber)
	counts, err := db.all(ctx, fmt.Sprintf(
		"SELECT (SELECT count(*) %[1]s) - (SELECT count(*) FROM (SELECT DISTINCT %[2]s %[1]s) distinct_rows)",
		rows, collated(s.Columns)))
	if err != nil {
		return 0, err
	}
	return counts.Cell(0, 0).Int(), nil
}
