package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// qualifiedName matches the first two parts of a name. The server stores each table of a view with its database.
var qualifiedName = regexp.MustCompile("`((?:[^`]|``)+)`\\.`((?:[^`]|``)+)`")

// ListBaseTables implements connector.BaseTableFinder. It reads the views' definitions, which need the SHOW VIEW
// privilege, because MariaDB has no table of dependencies.
func (s *Session) ListBaseTables(ctx context.Context, name string) ([]string, error) {
	type tableName struct{ schema, name string }
	tables := []tableName{{s.schema, name}}
	var ids []string
	for i := 0; i < len(tables); i++ {
		id := tables[i].schema + "\x00" + tables[i].name
		if s.ignoresNameCase {
			id = strings.ToLower(id)
		}
		ids = append(ids, id)
		rows, err := s.rows(ctx, "SELECT view_definition FROM information_schema.views WHERE table_schema = "+
			quoteText(tables[i].schema)+" AND table_name = "+quoteText(tables[i].name))
		if err != nil {
			return nil, err
		}
		for _, match := range qualifiedName.FindAllStringSubmatch(strings.Join(firstColumn(rows), " "), -1) {
			table := tableName{strings.ReplaceAll(match[1], "``", "`"), strings.ReplaceAll(match[2], "``", "`")}
			if !slices.Contains(tables, table) {
				tables = append(tables, table)
			}
		}
	}
	return ids, nil
}
