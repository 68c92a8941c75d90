package postgres

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Mimic implements connector.Mimic. A range or an array of timestamptz is spelt in the session's time zone.
func (s *Session) Mimic(ctx context.Context, other connector.Session) error {
	model, ok := other.(*Session)
	if !ok {
		return nil
	}
	zone, err := model.Execute(ctx, "SELECT current_setting('TimeZone')")
	if err == nil {
		_, err = s.Execute(ctx, "SELECT set_config('TimeZone', $1, false)", record.NewText(zone.Cell(0, 0).Raw()))
	}
	return err
}
