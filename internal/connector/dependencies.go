package connector

import "context"

// DependencyFinder is a session that can tell whether writing rows in bulk may differ from writing them one at a time.
type DependencyFinder interface {
	// FindHiddenDependency returns how a write to e depends on other rows in a way that e does not show, as a
	// predicate for the table's name, or "". updatedColumns are those that the caller changes in existing rows.
	FindHiddenDependency(ctx context.Context, e *Entity, updatedColumns []string) (string, error)
}

// The results of DependencyFinder.FindHiddenDependency.
const (
	HasDependentExpression = "has a check or a default that may read other rows"
	HasReferencedUpdate    = "has a column that is updated, and that a foreign key refers to"
)
