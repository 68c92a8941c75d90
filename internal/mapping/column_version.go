package mapping

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
)

// verifyWrittenTables runs connector.VerifyColumns on each table that a Block has written since the last call.
func (p *program) verifyWrittenTables(ctx context.Context) error {
	for _, t := range p.tables {
		if !t.needsVerification {
			continue
		}
		t.needsVerification = false
		if err := connector.VerifyColumns(ctx, t.link.Source, t.entity); err != nil {
			return err
		}
	}
	return nil
}
