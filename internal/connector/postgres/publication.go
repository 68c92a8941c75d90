package postgres

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// A publication FOR ALL TABLES covers the tables that Sluice creates, and the server refuses DELETE on a published
// table that has neither a primary key nor another replica identity.

// Clear implements connector.Stager.
func (s *Session) Clear(ctx context.Context, stage connector.Scratch) (int64, error) {
	if stage.Entity.Marked {
		if err := s.ensureReplicaIdentity(ctx, s.Table(stage.Entity.Name)); err != nil {
			return 0, err
		}
	}
	return s.DB.Clear(ctx, stage)
}

// Subtract implements connector.Stager.
func (s *Session) Subtract(ctx context.Context, stage connector.Scratch) error {
	if err := s.ensureReplicaIdentity(ctx, s.ScratchTable(stage)); err != nil {
		return err
	}
	return s.DB.Subtract(ctx, stage)
}

// ensureReplicaIdentity gives a published table with no replica identity the full one. table is ready for SQL.
func (s *Session) ensureReplicaIdentity(ctx context.Context, table string) error {
	lacksIdentity, err := s.Execute(ctx, `
		SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE c.oid = $1::regclass AND relreplident = 'd' AND EXISTS (SELECT FROM pg_publication)
		  AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
		  AND EXISTS (SELECT FROM pg_publication_tables WHERE schemaname = nspname AND tablename = relname)`,
		record.NewText(table))
	if err != nil || lacksIdentity.Len() == 0 {
		return err
	}
	_, err = driver{s}.Exec(ctx, "ALTER TABLE "+table+" REPLICA IDENTITY FULL")
	return err
}
