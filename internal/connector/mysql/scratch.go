package mysql

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
)

// copyOf returns the columns of a table like another, and NumberColumn.
func copyOf(columns []connector.Column) string {
	var b strings.Builder
	for _, c := range columns {
		b.WriteString(sqldb.Quote(c.Name) + " " + storedAs(c) + " NULL, ")
	}
	return b.String() + sqldb.NumberColumn + " bigint NOT NULL"
}

func (d sqlDriver) Temporary(ctx context.Context, columns []connector.Column, rows int) (string, error) {
	const fewRows = 256
	shape := copyOf(columns)
	name := d.Table(fmt.Sprintf("%sin_%x", connector.Reserved, xxhash.Sum64String(shape)))
	// Deleting a few rows is quicker than making the table again, and deleting many is slower.
	switch had, exists := d.temporaries[name]; {
	case exists && had <= fewRows:
		d.temporaries[name] += rows
		return name, d.run(ctx, "DELETE FROM "+name)
	case exists:
		if err := d.run(ctx, "DROP TEMPORARY TABLE "+name); err != nil {
			return "", err
		}
		delete(d.temporaries, name)
	}
	err := d.run(ctx, "CREATE TEMPORARY TABLE "+name+" ("+shape+", PRIMARY KEY ("+sqldb.NumberColumn+")) ENGINE = InnoDB COLLATE "+d.exactCollation())
	if err == nil {
		d.temporaries[name] = rows
	}
	return name, err
}

func (d sqlDriver) CreateScratch(ctx context.Context, table string, s connector.Scratch) error {
	if err := d.transactional(s.Entity); err != nil {
		return err
	}
	if d.wrote {
		return errWrote
	}
	d.dropped = slices.DeleteFunc(d.dropped, func(name string) bool { return name == table })
	const mostParts = 16
	indexed := slices.DeleteFunc(slices.Clone(s.Columns), isParsed)
	indexed = indexed[:min(len(indexed), mostParts)]
	parts, lengths := sqldb.Qualified("", indexed), keyLengths(indexed)
	for i, c := range indexed {
		if length := lengths[c.Name]; length > 0 {
			if strings.HasPrefix(storedAs(c), "tiny") {
				length = min(length, math.MaxUint8/4)
			}
			parts[i] += fmt.Sprintf("(%d)", length)
		}
	}
	// Some servers insist on a primary key, and the numbers of seen keys repeat.
	sql := "CREATE TABLE " + table + " (" + copyOf(s.Columns) + ", " + connector.Reserved + "row bigint AUTO_INCREMENT PRIMARY KEY, KEY (" + sqldb.NumberColumn + ")"
	if s.Unique && len(parts) > 0 {
		sql += ", UNIQUE (" + strings.Join(parts, ", ") + ")"
	} else if len(parts) > 0 {
		sql += ", KEY (" + strings.Join(parts, ", ") + ")"
	}
	return d.run(ctx, "DROP TABLE IF EXISTS "+table, sql+")"+d.dialect().Options)
}

func (d sqlDriver) DropLater(ctx context.Context, table string) error {
	if !d.inTransaction {
		return d.run(ctx, "DROP TABLE IF EXISTS "+table)
	}
	d.dropped = append(d.dropped, table)
	return nil
}
