package sqlite

import "context"

// ReadColumnVersion implements connector.ColumnVersioner.
func (s *Session) ReadColumnVersion(ctx context.Context, table string) (string, error) {
	entry, err := s.schemaEntry(ctx, table)
	if entry.Len() == 0 {
		return "", err
	}
	return entry.Cell(0, 1).Raw(), nil
}
