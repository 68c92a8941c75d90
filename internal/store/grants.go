package store

import (
	"context"
	"errors"
	"fmt"
)

// schemaPrivileges is what the current role may do in the store's PostgreSQL schema.
type schemaPrivileges struct {
	role              string
	canUse, canCreate bool
	tableCount        int
	// deniedTableCount counts the tables on which the role lacks one of SELECT, INSERT, UPDATE and DELETE.
	deniedTableCount int
}

// prepareSchema creates the store's schema if it is missing, and otherwise names any missing privilege.
// Without USAGE, PostgreSQL would only report that the tables do not exist.
func (b *backend) prepareSchema(ctx context.Context) error {
	fields := func(p *schemaPrivileges) []any {
		return []any{&p.role, &p.canUse, &p.canCreate, &p.tableCount, &p.deniedTableCount}
	}
	privileges, err := one(collect(ctx, runner{on: b.writer}, fields, `
		SELECT quote_ident(current_user), has_schema_privilege(n.oid, 'USAGE'), has_schema_privilege(n.oid, 'CREATE'),
			count(c.oid), count(*) FILTER (WHERE NOT (
				has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(c.oid, 'INSERT') AND
				has_table_privilege(c.oid, 'UPDATE') AND has_table_privilege(c.oid, 'DELETE')))
		FROM pg_namespace n LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relkind = 'r'
		WHERE n.nspname = $1 GROUP BY n.oid`, schema))
	switch {
	case errors.Is(err, ErrNotFound): // IF NOT EXISTS would need the CREATE privilege even for an existing schema
		_, err = runner{on: b.writer}.exec(ctx, "CREATE SCHEMA "+schema)
		return err
	case err != nil:
		return err
	case !privileges.canUse, privileges.deniedTableCount > 0, privileges.tableCount == 0 && !privileges.canCreate:
		return fmt.Errorf("role %[1]s lacks privileges on schema %[2]s: connect as its owner, or run "+
			"GRANT USAGE, CREATE ON SCHEMA %[2]s TO %[1]s; "+
			"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %[2]s TO %[1]s", privileges.role, schema)
	}
	return nil
}
