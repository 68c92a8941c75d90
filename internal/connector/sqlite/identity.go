package sqlite

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
)

// Identify implements connector.Identifier.
func (s *Session) Identify(context.Context) (connector.Identity, error) {
	return connector.NewPathIdentity(s.Address(), s.path), nil
}
