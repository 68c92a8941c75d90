package sqlite

import (
	"context"

	"github.com/sluice/sluice/internal/connector/sqldb"
)

// ListBaseTables implements connector.BaseTableFinder. SQLite records no dependencies, but the program of a query
// has the root page of each table and index that it opens.
func (s *Session) ListBaseTables(ctx context.Context, name string) ([]string, error) {
	const opcodeColumn, rootPageColumn = 1, 3
	program, err := s.Execute(ctx, "EXPLAIN SELECT * FROM main."+sqldb.Quote(name))
	if err != nil {
		return nil, err
	}
	isOpened := map[int64]bool{}
	for i := range program.Len() {
		if opcode := program.Cell(i, opcodeColumn).Raw(); opcode == "OpenRead" || opcode == "ReopenIdx" {
			isOpened[program.Cell(i, rootPageColumn).Int()] = true
		}
	}
	rows, err := s.Execute(ctx, "SELECT rootpage, lower(tbl_name) FROM sqlite_schema WHERE rootpage > 0")
	var ids []string
	for i := range rows.Len() {
		if isOpened[rows.Cell(i, 0).Int()] {
			ids = append(ids, rows.Cell(i, 1).Raw())
		}
	}
	return ids, err
}
