package postgres

import (
	"context"

	"github.com/sluice/sluice/internal/record"
)

// ReadColumnVersion implements connector.ColumnVersioner.
func (s *Session) ReadColumnVersion(ctx context.Context, table string) (string, error) {
	rows, err := s.Execute(ctx, `
		SELECT string_agg(concat_ws(' ', attname, atttypid, atttypmod), ',' ORDER BY attnum) FROM pg_attribute
		WHERE attrelid = to_regclass($1) AND attnum > 0`, record.NewText(s.Table(table)))
	if err != nil {
		return "", err
	}
	return rows.Cell(0, 0).Raw(), nil
}
