package mysql

import (
	"context"
	"regexp"

	"github.com/sluice/sluice/internal/connector"
)

func (s *Session) describeReferences(ctx context.Context, e *connector.Entity) error {
	hasRule := func(condition string) string {
		return ", EXISTS (SELECT 1 FROM information_schema.referential_constraints r WHERE r.constraint_schema = " +
			quoteText(s.schema) + " AND r.table_name = " + quoteText(e.Name) + " AND " + condition + ")"
	}
	actions := hasRule("r.update_rule LIKE 'SET %'") + hasRule("r.delete_rule NOT IN ('NO ACTION', 'RESTRICT')")
	rows, err := s.catalog(ctx, "ordinal_position = 1, referenced_table_schema, referenced_table_name, "+
		"column_name, referenced_column_name"+actions,
		"key_column_usage", e.Name, "AND referenced_table_name IS NOT NULL ORDER BY constraint_name, ordinal_position")
	s.SetReferences(e, s.schema, rows)
	return err
}

// plainName is one that InnoDB does not respell as a file's name.
var plainName = regexp.MustCompile(`^\w+/\w+$`)

// mayBeReferred asks InnoDB's own list of foreign keys. The standard views leave out the tables that this user
// cannot see, and MariaDB would open every table on the server to fill them. Without the privilege PROCESS, it says yes.
func (s *Session) mayBeReferred(ctx context.Context, table, engine string) bool {
	name, list := s.schema+"/"+table, "innodb_foreign"
	if engine != "InnoDB" || !plainName.MatchString(name) {
		return true
	}
	if s.isMaria {
		list = "innodb_sys_foreign"
	}
	rows, err := s.rows(ctx, "SELECT 1 FROM information_schema."+list+" WHERE LOWER(ref_name) = LOWER("+quoteText(name)+") LIMIT 1")
	return err != nil || rows.Len() > 0
}
