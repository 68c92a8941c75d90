package mysql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
)

// stringLiteral matches a string as SHOW CREATE TABLE prints it.
const stringLiteral = `'(?:[^'\\]|\\.|'')*'`

var (
	// typeClause matches the type that begins a column definition, with its character set and collation.
	typeClause = regexp.MustCompile(`^\w+(?:\((?:` + stringLiteral + `|[^')])*\))?` +
		`(?: unsigned| zerofill| /\*M!\d+ COMPRESSED\*/| CHARACTER SET \w+| COLLATE \w+)*`)
	// typeDependentAttribute matches the attributes that a new type affects, and any other string so as to skip it.
	typeDependentAttribute = regexp.MustCompile(
		`(?: COMMENT | DEFAULT )?` + stringLiteral + `| DEFAULT -?\d[\d.]*|\b(?i:current_timestamp)(?:\(\d?\))?`)
)

// modifyColumnType gives a column the type of c, which is a result of declare. MODIFY replaces the whole definition,
// so it repeats the column's other attributes, which only SHOW CREATE TABLE gives as SQL.
func (s *Session) modifyColumnType(ctx context.Context, table string, c connector.Column) error {
	rows, err := s.rows(ctx, "SHOW CREATE TABLE "+s.Table(table))
	if err != nil {
		return err
	}
	_, definition, found := strings.Cut(rows.Cell(0, 1).Raw(), "\n  "+sqldb.Quote(c.Name)+" ")
	if !found {
		return fmt.Errorf("SHOW CREATE TABLE %s has no column %s", table, c.Name)
	}
	definition, _, _ = strings.Cut(definition, "\n")
	attributes := typeClause.ReplaceAllString(strings.TrimSuffix(definition, ","), "")
	c.Type.Native = mergeAttributes(c, attributes)
	statement := "ALTER TABLE " + s.Table(table) + " MODIFY " + sqldb.Declare(c)
	if !slices.Contains(s.mode, "NO_BACKSLASH_ESCAPES") {
		return s.run(ctx, statement)
	}
	// SHOW CREATE TABLE prints backslash escapes under any sql_mode.
	err = s.run(ctx, "SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '')", statement)
	return cmp.Or(err, s.run(ctx, "SET sql_mode = CONCAT(@@sql_mode, ',NO_BACKSLASH_ESCAPES')"))
}

// mergeAttributes returns the definition of c, followed by the attributes of the column that it replaces.
func mergeAttributes(c connector.Column, attributes string) string {
	const commentPrefix, defaultPrefix = " COMMENT '", " DEFAULT "
	declared, typeComment, _ := strings.Cut(c.Type.Native, commentPrefix+standsFor)
	var comments []string
	if typeComment != "" {
		comments = append(comments, standsFor+strings.TrimSuffix(typeComment, "'"))
	}
	typeName, _ := splitType(declared)
	isLOB := strings.HasSuffix(typeName, "text") || strings.HasSuffix(typeName, "blob")
	attributes = typeDependentAttribute.ReplaceAllStringFunc(attributes, func(attribute string) string {
		switch {
		case strings.HasPrefix(attribute, commentPrefix):
			comment := attribute[len(commentPrefix) : len(attribute)-1]
			if strings.HasPrefix(comment, standsFor) {
				_, comment, _ = strings.Cut(comment, commentSeparator)
			}
			if comment != "" {
				comments = append(comments, comment)
			}
			return ""
		case strings.HasPrefix(attribute, defaultPrefix) && isLOB: // MySQL takes only an expression there
			return defaultPrefix + "(" + attribute[len(defaultPrefix):] + ")"
		case strings.HasPrefix(strings.ToLower(attribute), "current_timestamp") && c.Type.Kind.IsClock():
			return fmt.Sprintf("current_timestamp(%d)", c.Type.Scale) // its precision must be the column's
		default:
			return attribute
		}
	})
	if comments == nil {
		return declared + attributes
	}
	// A column's CHECK must come last.
	return declared + commentPrefix + strings.Join(comments, commentSeparator) + "'" + attributes
}
