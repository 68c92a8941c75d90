package connector

import (
	"context"
	"fmt"
)

// ColumnVersioner is a session that can detect an altered table with one cheap query.
type ColumnVersioner interface {
	// ReadColumnVersion returns a text that changes with the name or the type of any column of table.
	ReadColumnVersion(ctx context.Context, table string) (string, error)
}

// VerifyColumns returns a transient error if e has been altered since it was described. A database rounds a value to
// a narrowed column without an error. Call it between a write and its commit, when no ALTER TABLE can intervene.
func VerifyColumns(ctx context.Context, session Session, e *Entity) error {
	versioner, isDatabase := session.(ColumnVersioner)
	if !isDatabase {
		return nil
	}
	version, err := versioner.ReadColumnVersion(ctx, e.Name)
	if err == nil && version != e.ColumnVersion {
		return Passing(fmt.Errorf("the columns of %s were altered during the write, which is rolled back", e.Name))
	}
	return err
}
