package sqlite

import (
	"context"
	"errors"
	"os"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Ping implements connector.Warm. SQLite would go on with a file that has been removed or replaced.
func (s *Session) Ping(context.Context) error {
	now, err := os.Stat(s.path)
	if err == nil && !os.SameFile(s.file, now) {
		return errors.New("the file has been replaced")
	}
	return err
}

// Reset implements connector.Warm. No statement can change a setting, and a new session is cheaper than a clean-up.
func (s *Session) Reset(ctx context.Context) error {
	left, err := s.DB.Execute(ctx, `
		SELECT name FROM sqlite_temp_schema WHERE tbl_name NOT GLOB ?1 || '*' OR type = 'trigger'
		UNION ALL SELECT name FROM pragma_database_list WHERE name NOT IN ('main', 'temp')`, record.NewText(connector.Reserved))
	if left.Len() > 0 {
		return errors.New("a temporary table or an attached file was left behind")
	}
	return err
}
