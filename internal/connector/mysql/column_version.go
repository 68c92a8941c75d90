package mysql

import (
	"context"

	"github.com/sluice/sluice/internal/record"
)

// ReadColumnVersion implements connector.ColumnVersioner. It does not select column_type, which is a long text:
// MariaDB would need a temporary table on disk for it.
func (s *Session) ReadColumnVersion(ctx context.Context, table string) (string, error) {
	rows, err := s.catalog(ctx, "column_name, data_type, character_maximum_length, numeric_precision, numeric_scale, "+
		"datetime_precision", "columns", table, "ORDER BY ordinal_position")
	var version []byte
	for i := range rows.Len() {
		version = record.Encode(version, rows.Row(i)...)
	}
	return string(version), err
}
