package mysql

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// FindHiddenDependency implements connector.DependencyFinder. A check or a default cannot call a stored function,
// but in MariaDB a default can read the number that the last insert generated.
func (s *Session) FindHiddenDependency(ctx context.Context, e *connector.Entity, updated []string) (string, error) {
	if s.isMaria {
		rows, err := s.catalog(ctx, "1", "columns", e.Name, "AND column_default REGEXP '(lastval|last_insert_id)[(]'")
		if err != nil {
			return "", err
		}
		if rows.Len() > 0 {
			return connector.HasDependentExpression, nil
		}
	}
	// MariaDB opens every table on the server for this query, so it is left out where no foreign key is possible.
	indexed := slices.Concat(slices.Concat(e.Unique...), s.leading[e.Name])
	if !e.Referred || !slices.ContainsFunc(updated, func(name string) bool { return slices.Contains(indexed, name) }) {
		return "", nil
	}
	return s.FindReferencedUpdate(ctx, updated,
		"SELECT referenced_column_name FROM information_schema.key_column_usage"+
			" WHERE referenced_table_schema = "+quoteText(s.schema)+" AND referenced_table_name = "+quoteText(e.Name))
}
