package sqldb

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

const (
	checkpoints = connector.Reserved + "checkpoints"
	claims      = connector.Reserved + "tables"
)

// setUp looks before it creates, so that a role with no right to create tables can use a ledger made for it.
func (db *DB) setUp(ctx context.Context) error {
	for _, table := range []struct{ name, columns string }{
		{checkpoints, `store_id TEXT NOT NULL, solution TEXT NOT NULL, step TEXT NOT NULL, key_range TEXT NOT NULL,
			fence_run BIGINT NOT NULL, fence_attempt BIGINT NOT NULL, state TEXT,
			PRIMARY KEY (store_id, solution, step, key_range)`},
		{claims, `table_name TEXT NOT NULL, solution TEXT NOT NULL, created INTEGER NOT NULL, PRIMARY KEY (table_name, solution)`},
	} {
		exists, err := db.driver.Exists(ctx, table.name)
		if err == nil && !exists {
			err = db.run(ctx, db.dialect.Serialize, "CREATE TABLE IF NOT EXISTS "+db.Table(table.name)+" ("+table.columns+")")
		}
		if err != nil {
			return fmt.Errorf("create %s: %w", table.name, err)
		}
	}
	return nil
}

// bind fills a statement's %[1]s with a table, and the verbs from %[2]s on with placeholders.
func (db *DB) bind(format, table string, args int) string {
	fill := []any{db.Table(table)}
	for _, param := range db.params(args) {
		fill = append(fill, param)
	}
	return fmt.Sprintf(format, fill...)
}

// A step has one checkpoint, for the key range that is all of it.
const isCheckpoint = "store_id = %[2]s AND solution = %[3]s AND step = %[4]s AND key_range = ''"

func keyArgs(key connector.CheckpointKey, more ...record.Value) []record.Value {
	return append([]record.Value{record.NewText(key.Store), record.NewText(key.Solution), record.NewText(key.Step)}, more...)
}

// Take implements connector.Ledger.
func (db *DB) Take(ctx context.Context, key connector.CheckpointKey, fence connector.Fence) (state []byte, err error) {
	err = db.Transact(ctx, func() error {
		if err := db.setUp(ctx); err != nil {
			return err
		}
		rows, err := db.all(ctx, db.bind(`
			INSERT INTO %[1]s AS c (store_id, solution, step, key_range, fence_run, fence_attempt)
			VALUES (%[2]s, %[3]s, %[4]s, '', %[5]s, %[6]s)
			ON CONFLICT (store_id, solution, step, key_range)
			DO UPDATE SET fence_run = excluded.fence_run, fence_attempt = excluded.fence_attempt
			WHERE (c.fence_run, c.fence_attempt) <= (excluded.fence_run, excluded.fence_attempt)
			RETURNING state`, checkpoints, 5), keyArgs(key, record.NewInt(fence.Run), record.NewInt(fence.Attempt))...)
		if err == nil && rows.Len() == 0 {
			return connector.ErrFenced
		}
		state = stateOf(rows)
		return err
	})
	return state, err
}

func stateOf(rows record.Batch) []byte {
	if rows.Len() == 0 || rows.Cell(0, 0).IsNull() {
		return nil
	}
	return []byte(rows.Cell(0, 0).Raw())
}

// Save implements connector.Ledger.
func (db *DB) Save(ctx context.Context, key connector.CheckpointKey, fence connector.Fence, state []byte) error {
	sql := db.bind("UPDATE %[1]s SET state = %[7]s WHERE "+isCheckpoint+" AND fence_run = %[5]s AND fence_attempt = %[6]s", checkpoints, 6)
	saved, err := db.driver.Exec(ctx, sql, keyArgs(key, record.NewInt(fence.Run), record.NewInt(fence.Attempt), record.NewText(string(state)))...)
	if err == nil && saved == 0 {
		return connector.ErrFenced
	}
	return err
}

// Forget implements connector.Ledger.
func (db *DB) Forget(ctx context.Context, key connector.CheckpointKey, fence connector.Fence) error {
	sql := db.bind("DELETE FROM %[1]s WHERE "+isCheckpoint+" AND fence_run = %[5]s AND fence_attempt = %[6]s", checkpoints, 5)
	_, err := db.driver.Exec(ctx, sql, keyArgs(key, record.NewInt(fence.Run), record.NewInt(fence.Attempt))...)
	return err
}

// Peek implements connector.Ledger.
func (db *DB) Peek(ctx context.Context, key connector.CheckpointKey) ([]byte, error) {
	if exists, err := db.driver.Exists(ctx, checkpoints); !exists {
		return nil, err
	}
	rows, err := db.all(ctx, db.bind("SELECT state FROM %[1]s WHERE "+isCheckpoint, checkpoints, 3), keyArgs(key)...)
	return stateOf(rows), err
}

// Claims implements connector.Ledger.
func (db *DB) Claims(ctx context.Context, table string) ([]connector.Claim, error) {
	if exists, err := db.driver.Exists(ctx, claims); !exists {
		return nil, err
	}
	sql := db.bind("SELECT solution, created FROM %[1]s WHERE table_name = %[2]s ORDER BY solution", claims, 1)
	rows, err := db.all(ctx, sql, record.NewText(table))
	found := make([]connector.Claim, rows.Len())
	for i := range found {
		found[i] = connector.Claim{Solution: rows.Cell(i, 0).Raw(), Created: rows.Cell(i, 1).Bool()}
	}
	return found, err
}

// Claim implements connector.Ledger.
func (db *DB) Claim(ctx context.Context, table string, claim connector.Claim) error {
	var created int64
	if claim.Created {
		created = 1
		if _, err := db.driver.Exec(ctx, db.bind("DELETE FROM %[1]s WHERE table_name = %[2]s", claims, 1), record.NewText(table)); err != nil {
			return err
		}
	}
	sql := db.bind("INSERT INTO %[1]s (table_name, solution, created) VALUES (%[2]s, %[3]s, %[4]s) ON CONFLICT DO NOTHING", claims, 3)
	_, err := db.driver.Exec(ctx, sql, record.NewText(table), record.NewText(claim.Solution), record.NewInt(created))
	return err
}
