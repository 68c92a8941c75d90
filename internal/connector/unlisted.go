package connector

import "context"

// UnlistedFinder is a database session that has relations which Session.Entities does not list.
type UnlistedFinder interface {
	// FindUnlisted returns those relations, sorted by kind and name. It omits the system's and Sluice's own.
	FindUnlisted(ctx context.Context) ([]UnlistedRelation, error)
}

// UnlistedRelation is a relation that no glob selects.
type UnlistedRelation struct {
	// Kind is its type in the singular, such as "materialized view".
	Kind string
	// Schema is empty for the session's own schema.
	Schema, Name string
}

// ClaimLister is a Ledger that can list a Solution's claims.
type ClaimLister interface {
	// ListClaimedTables returns the sorted names of the tables that solution has written to, and writes nothing.
	ListClaimedTables(ctx context.Context, solution string) ([]string, error)
}
