package httpapi

import (
	"context"
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

// Identify implements connector.Identifier. An API reports no ID, so the host and the base path identify it.
// The query is omitted because it may hold a key, which can be rotated.
func (s *Session) Identify(context.Context) (connector.Identity, error) {
	properties := []string{strings.ToLower(s.base.Host), strings.TrimSuffix(s.base.Path, "/")}
	return connector.NewIdentity(s.Address(), properties), nil
}
