package sqldb

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Location implements connector.Locator.
func (db *DB) Location() connector.Location {
	return connector.Location{Database: db.dialect.Database, Schema: db.dialect.Schema}
}

// queryCheckpoints returns no rows if the table of checkpoints does not exist.
func (db *DB) queryCheckpoints(ctx context.Context, format string, args ...record.Value) (record.Batch, error) {
	exists, err := db.driver.Exists(ctx, checkpoints)
	if !exists {
		return record.Batch{}, err
	}
	return db.all(ctx, db.bind(format, checkpoints, len(args)), args...)
}

// ListLeases implements connector.LeaseStore.
func (db *DB) ListLeases(ctx context.Context) (map[string][]byte, error) {
	rows, err := db.queryCheckpoints(ctx, "SELECT solution, state FROM %[1]s WHERE store_id = '' AND state IS NOT NULL")
	leases := make(map[string][]byte, rows.Len())
	for i := range rows.Len() {
		leases[rows.Cell(i, 0).Raw()] = []byte(rows.Cell(i, 1).Raw())
	}
	return leases, err
}

// SwapLease implements connector.LeaseStore.
func (db *DB) SwapLease(ctx context.Context, solution string, previous, next []byte) (bool, error) {
	const update = "UPDATE %[1]s SET state = %[6]s WHERE " + isCheckpoint + " AND coalesce(state, '') = %[5]s"
	args := keyArgs(connector.LeaseKey(solution), record.NewText(string(previous)), record.NewText(string(next)))
	rowCount, err := db.driver.Exec(ctx, db.bind(update, checkpoints, len(args)), args...)
	return rowCount > 0, err
}

// ListFences implements connector.LeaseStore.
func (db *DB) ListFences(ctx context.Context, solution string) ([]connector.StoredFence, error) {
	rows, err := db.queryCheckpoints(ctx, `SELECT store_id, fence_run, state IS NOT NULL FROM %[1]s
		WHERE store_id <> '' AND solution = %[2]s ORDER BY fence_run DESC`, record.NewText(solution))
	fences := make([]connector.StoredFence, rows.Len())
	for i := range fences {
		row := rows.Row(i)
		fences[i] = connector.StoredFence{Store: row[0].Raw(), RunNumber: row[1].Int(), HasState: row[2].Bool()}
	}
	return fences, err
}

// RaiseFences implements connector.LeaseStore.
func (db *DB) RaiseFences(ctx context.Context, solution string, runNumber int64) error {
	const update = `UPDATE %[1]s SET fence_run = %[3]s, fence_attempt = 0
		WHERE store_id <> '' AND solution = %[2]s AND fence_run < %[3]s`
	_, err := db.driver.Exec(ctx, db.bind(update, checkpoints, 2), record.NewText(solution), record.NewInt(runNumber))
	return err
}
