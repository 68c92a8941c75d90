package httpapi

import (
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
)

// GetPathRoute implements connector.API.
func (s *Session) GetPathRoute(path string) []string {
	path, _, _ = strings.Cut(definition.Placeholder.ReplaceAllString(path, "*"), "?")
	route := strings.ToLower(s.base.Host + s.base.Path + "/" + path)
	return strings.FieldsFunc(route, func(c rune) bool { return c == '/' })
}

// GetEntityRoute implements connector.API.
func (s *Session) GetEntityRoute(e *connector.Entity) []string {
	c, _ := s.collection(e.Name) // Describe has found it
	return s.GetPathRoute(c.Path)
}
