package sqlite

import (
	"context"
	"errors"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

var errDeferredForeignKey = connector.Conflict(errors.New("constraint failed: FOREIGN KEY constraint failed"))

// enforceForeignKeys is PRAGMA foreign_keys, which would have no effect within a transaction.
func (s *Session) enforceForeignKeys(enabled bool) {
	const argumentBytes = 16
	tls := s.bulk.tls
	arguments := tls.Alloc(argumentBytes)
	defer tls.Free(argumentBytes)
	lib.Xsqlite3_db_config(tls, s.bulk.db, lib.SQLITE_DBCONFIG_ENABLE_FKEY,
		libc.VaList(arguments, libc.Bool32(enabled), uintptr(0))) // it fails only for an unknown option
}

// checkDeferredForeignKeys rejects the last statement if it violated a DEFERRABLE INITIALLY DEFERRED foreign key.
// SQLite would report that only at COMMIT, where it fails every record of the transaction.
func (s *Session) checkDeferredForeignKeys() error {
	const int32Bytes = 4
	tls := s.bulk.tls
	current := tls.Alloc(2 * int32Bytes)
	defer tls.Free(2 * int32Bytes)
	lib.Xsqlite3_db_status(tls, s.bulk.db, lib.SQLITE_DBSTATUS_DEFERRED_FKS, current, current+int32Bytes, 0)
	if libc.AtomicLoadPInt32(current) != 0 {
		return errDeferredForeignKey
	}
	return nil
}

// describeReferences sets the foreign keys of e, and whether any foreign key refers to e.
func (s *Session) describeReferences(ctx context.Context, e *connector.Entity) error {
	name := record.NewText(e.Name)
	// A foreign key may spell names in any case, and may omit the columns of the parent's primary key.
	rows, err := s.DB.Execute(ctx, `
		SELECT seq = 0, 'main', coalesce((SELECT name FROM pragma_table_list(k."table")), k."table"), "from",
		       (SELECT name FROM pragma_table_xinfo(k."table") c
		        WHERE iif(k."to" IS NULL, c.pk = k.seq + 1, c.name = k."to" COLLATE NOCASE)),
		       on_update LIKE 'SET %', on_delete NOT IN ('NO ACTION', 'RESTRICT')
		FROM pragma_foreign_key_list(?1) k ORDER BY id, seq`, name)
	if err != nil {
		return err
	}
	s.SetReferences(e, "main", rows)
	// The text search spares a pragma call for each unrelated table. A name with a quote may be escaped in that text.
	rows, err = s.DB.Execute(ctx, `
		SELECT 1 FROM sqlite_schema child, pragma_foreign_key_list(child.name) k
		WHERE child.type = 'table' AND (instr(lower(child.sql), lower(?1)) OR ?1 GLOB '*[^a-zA-Z0-9_ ]*')
		  AND k."table" = ?1 COLLATE NOCASE LIMIT 1`, name)
	e.Referred = rows.Len() > 0
	return err
}
