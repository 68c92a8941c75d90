package sqlite

import (
	"context"
	"regexp"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// previousWriteCall matches the functions that return something of the session's previous write.
// A check or a default cannot have a subquery, so they are its only way to depend on another row.
var previousWriteCall = regexp.MustCompile(`(?i)\b(last_insert_rowid|changes|total_changes)\s*\(\s*\)`)

// FindHiddenDependency implements connector.DependencyFinder.
func (s *Session) FindHiddenDependency(ctx context.Context, e *connector.Entity, updated []string) (string, error) {
	entry, err := s.schemaEntry(ctx, e.Name)
	if entry.Len() > 0 && previousWriteCall.MatchString(entry.Cell(0, 1).Raw()) {
		return connector.HasDependentExpression, nil
	}
	if err != nil || !e.Referred || len(updated) == 0 {
		return "", err
	}
	return s.FindReferencedUpdate(ctx, updated, `
		SELECT k."to" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = ?1 COLLATE NOCASE`, record.NewText(e.Name))
}
