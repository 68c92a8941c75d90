package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
)

// indexBytes is the most that InnoDB's index holds of a row.
const indexBytes = 3072

// keyBytes returns the most that a column of a stored type adds to an index, and the size of its characters if it is a string.
func keyBytes(declared string) (bytes, unit int) {
	const fixed = 32
	name, modifiers := splitType(declared)
	switch {
	case strings.HasSuffix(name, "char") || strings.HasSuffix(name, "text") || name == "json":
		unit = 4
	case strings.HasSuffix(name, "binary") || strings.HasSuffix(name, "blob"):
		unit = 1
	default:
		return fixed, 0
	}
	if numbers := numbersIn(modifiers); numbers != nil {
		return numbers[0] * unit, unit
	}
	return indexBytes + 1, unit
}

// share divides an index among stored types. It returns how many characters of each it has room for, or 0 for all.
func share(types []string) []int {
	order, lengths := make([]int, len(types)), make([]int, len(types))
	for i := range order {
		order[i] = i
	}
	need := func(i int) int { bytes, _ := keyBytes(types[i]); return bytes }
	slices.SortStableFunc(order, func(a, b int) int { return need(a) - need(b) })
	room := indexBytes
	for done, i := range order {
		bytes, unit := keyBytes(types[i])
		if fair := room / (len(types) - done); unit > 0 && bytes > fair {
			lengths[i], bytes = fair/unit, fair
		}
		room -= bytes
	}
	return lengths
}

// declare returns a column with all that CREATE TABLE needs as its type's Native. A length narrows it to fit an index.
// With outside, a long text is one that takes no room in the row.
func declare(c connector.Column, length int, outside bool) connector.Column {
	declared, comment := storage(c.Type)
	plain, collation, _ := strings.Cut(declared, collated)
	if collation != "" {
		collation = collated + collation
	}
	switch _, unit := keyBytes(declared); {
	case length > 0:
		meant, _, _ := strings.Cut(c.Type.Native, collated)
		declared, comment = fmt.Sprintf("%s(%d)%s", map[int]string{1: "varbinary", 4: "varchar"}[unit], length, collation), standsFor+meant
	case outside && strings.HasPrefix(plain, "varchar"):
		declared = "longtext" + collation
	}
	if comment != "" {
		declared += " COMMENT " + quoteText(comment)
	}
	c.Type.Native = declared
	return c
}

var errWrote = errors.New("MySQL cannot change a table in a transaction that has written rows")

// roomily tries again with long texts outside the row, if they are too many for it.
func (s *Session) roomily(define func(outside bool) error) error {
	const rowTooLarge = 1118
	if s.wrote {
		return errWrote
	}
	err := define(false)
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok && e.Number == rowTooLarge {
		return define(true)
	}
	return err
}

// keyLengths returns share's answer by the names of a key's columns.
func keyLengths(key []connector.Column) map[string]int {
	types, lengths := make([]string, len(key)), map[string]int{}
	for i, c := range key {
		types[i] = storedAs(c)
	}
	for i, length := range share(types) {
		lengths[key[i].Name] = length
	}
	return lengths
}

// Create implements connector.Definer.
func (s *Session) Create(ctx context.Context, e *connector.Entity) error {
	table, lengths := *e, keyLengths(connector.Select(e.Columns, e.Key))
	return s.roomily(func(outside bool) error {
		table.Columns = make([]connector.Column, len(e.Columns))
		for i, c := range e.Columns {
			table.Columns[i] = nullable(declare(c, lengths[c.Name], outside && !slices.Contains(e.Key, c.Name)), !slices.Contains(e.Key, c.Name))
		}
		err := s.DB.Create(ctx, &table)
		if isPrimaryKeyRequired(err) {
			table.Columns = append(table.Columns, s.declareSurrogateKey())
			return s.DB.Create(ctx, &table)
		}
		return err
	})
}

// nullable says NULL outright, without which some servers make a TIMESTAMP take the present time at every change.
func nullable(c connector.Column, null bool) connector.Column {
	if null {
		c.Type.Native += " NULL"
	} else if strings.HasPrefix(c.Type.Native, "timestamp") {
		c.Type.Native += " DEFAULT 0"
	}
	return c
}

// AddColumn implements connector.Definer.
func (s *Session) AddColumn(ctx context.Context, e *connector.Entity, c connector.Column) error {
	return s.roomily(func(outside bool) error { return s.DB.AddColumn(ctx, e, nullable(declare(c, 0, outside), true)) })
}

// Widen implements connector.Definer.
func (s *Session) Widen(ctx context.Context, e *connector.Entity, c connector.Column) error {
	now, err := s.Describe(ctx, e.Name)
	if err != nil {
		return err
	}
	// The column must go on fitting each unique index that has it.
	length, inKey := 0, slices.Contains(now.Key, c.Name)
	for _, index := range now.Unique {
		if at := slices.Index(index, c.Name); at >= 0 {
			columns := connector.Select(now.Columns, index)
			columns[at] = connector.Column{Name: c.Name, Type: c.Type}
			if fits := keyLengths(columns)[c.Name]; fits > 0 {
				length = min(cmp.Or(length, fits), fits)
			}
		}
	}
	return s.roomily(func(outside bool) error {
		return s.modifyColumnType(ctx, e.Name, declare(c, length, outside && !inKey))
	})
}

// Settle implements connector.Definer. AUTO_INCREMENT moves past what is written by itself.
func (s *Session) Settle(context.Context, *connector.Entity) error { return nil }
