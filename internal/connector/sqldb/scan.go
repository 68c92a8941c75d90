package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// cursor scans in key order. Its position is the last key, and how many rows have had that key.
type cursor struct {
	db    *DB
	query connector.Query
	key   []int
	// strict is true if the database guarantees that the key is unique and never NULL.
	strict bool
	// spelt is true if keys can be equal but not identical, as 'a' and 'A' may be. Their spelling then orders them.
	spelt bool
	// short is true if the query ends after each page.
	short  bool
	stream Stream

	last    []record.Value
	repeats int64
	// skip is how many rows of the key last, read before the query was restarted, are still to be passed over.
	skip int64
}

// Scan implements connector.Scanner.
func (db *DB) Scan(_ context.Context, q connector.Query) (connector.Cursor, error) {
	c := db.newCursor(q)
	if q.After != nil {
		values, err := record.Decode(q.After)
		if err != nil || len(values) != len(q.Key)+1 {
			return nil, fmt.Errorf("position in %s: %w", q.Entity.Name, record.ErrCorrupt)
		}
		c.repeats, c.last = values[0].Int(), values[1:]
	}
	return c, nil
}

// Validate implements connector.Scanner.
func (db *DB) Validate(ctx context.Context, q connector.Query) error {
	r, err := db.newCursor(q).statement()
	if err == nil {
		_, err = db.Tokens(r.SQL) // SQLite would run any further statements in a filter
	}
	if err == nil {
		_, err = db.Fetch(ctx, Request{SQL: r.SQL + " LIMIT 0", Args: r.Args, Plan: Unrun})
	}
	return err
}

func (db *DB) newCursor(q connector.Query) *cursor {
	key, unique := connector.Select(q.Columns, q.Key), q.Entity.IsUnique(q.Key)
	return &cursor{
		db: db, query: q, key: connector.Indexes(q.Columns, q.Key),
		strict: q.Entity.Identifies(key),
		spelt:  !unique && slices.ContainsFunc(key, func(c connector.Column) bool { return c.Type.Kind != record.Int }),
	}
}

func (c *cursor) statement() (Request, error) {
	q, alias := c.query, Quote(c.query.Entity.Name)
	key := c.db.exact(alias+".", connector.Select(q.Columns, q.Key))
	r := Request{Yields: q.Columns, Key: c.key, Own: q.Where != "" || q.Entity.Borrows}
	bind := func(v record.Value) string {
		r.Args = append(r.Args, v)
		return c.db.dialect.Param(len(r.Args))
	}
	var terms []string
	if q.Where != "" {
		terms = append(terms, "("+c.db.own(q.Where)+"\n)") // the line break ends a trailing comment
	}
	if c.last != nil {
		terms = append(terms, c.after(key, bind))
	}
	if q.Until != nil {
		term, err := c.until(key, bind)
		if err != nil {
			return r, err
		}
		terms = append(terms, term)
	}
	if q.UpTo != nil {
		if len(q.UpTo) != len(key) || len(key) == 0 {
			return r, fmt.Errorf("the end of the scan of %s is not a whole key", q.Entity.Name)
		}
		terms = append(terms, c.upTo(key, bind))
	}
	if q.Since != nil {
		column, err := columnOf(q.Entity, q.Since.Column)
		if err != nil {
			return r, err
		}
		if term := c.db.dialect.Since(alias+"."+Quote(column.Name), column, q.Since.From, bind); term != "" {
			terms = append(terms, "("+term+")")
		}
	}
	r.SQL = "SELECT " + c.db.selectList(alias+".", q.Columns) + " FROM " + c.db.source(q.Entity, alias)
	if terms != nil {
		r.SQL += " WHERE " + strings.Join(terms, " AND ")
	}
	if len(key) > 0 {
		r.SQL += " ORDER BY " + c.order(key)
	}
	if q.Most > 0 {
		r.SQL += fmt.Sprintf(" LIMIT %d OFFSET %d", q.Most, q.Skip)
	}
	if c.strict && q.Since == nil { // few rows may have changed, and an index on their stamp may find them
		r.Plan = ByIndex // sorting a large table would read all of it before the first row, again after each restart
	}
	return r, nil
}

// order leaves no two different rows tied, or a restart could read one of them twice and the other never.
func (c *cursor) order(key []string) string {
	if c.strict {
		return strings.Join(key, ", ")
	}
	terms := make([]string, len(key))
	for i, column := range key {
		terms[i] = c.db.nullsLast(column, "")
	}
	order := strings.Join(terms, ", ")
	if c.spelt {
		order += ", " + c.db.dialect.Image(key)
	}
	q := c.query
	ties := c.db.exact(Quote(q.Entity.Name)+".", q.Columns)
	if q.Entity.IsUnique(q.Key) { // only rows with a NULL in the key can tie, so the others stay cheap to sort
		for i, column := range ties {
			ties[i] = "CASE WHEN " + strings.Join(key, " IS NULL OR ") + " IS NULL THEN " + column + " END"
		}
	}
	return order + ", " + c.db.dialect.Ties(ties)
}

func (c *cursor) open(ctx context.Context) error {
	c.skip = c.repeats
	r, err := c.statement()
	if err != nil {
		return err
	}
	query := c.db.driver.Query
	if blocker, ok := c.db.driver.(Blocker); ok {
		if c.strict {
			sorts, err := blocker.Sorts(ctx, r)
			if err != nil {
				return err
			}
			c.short = !sorts
		}
		if c.query.Contended && !c.short {
			query = blocker.Spool
		}
	}
	c.stream, err = query(ctx, r)
	return err
}

func (c *cursor) Next(ctx context.Context, limit connector.Limit) (connector.Page, error) {
	if c.stream == nil {
		if err := c.open(ctx); err != nil {
			return connector.Page{}, err
		}
	}
	for {
		rows, last, err := c.stream.Next(ctx, limit)
		page := connector.Page{Rows: rows, Last: last}
		switch {
		case err != nil || len(c.key) == 0:
			return page, err
		case c.strict:
			return page, c.positionStrict(&page)
		}
		if c.positionLoose(&page); page.Rows.Len() > 0 || last {
			return page, nil
		}
	}
}

func (c *cursor) positionStrict(page *connector.Page) error {
	// The caller may convert the rows in place, so the keys of unpacked rows are copied.
	keys, columns := page.Rows, c.key
	if keys.Packed() == nil {
		keys, columns = keys.Project(c.key), make([]int, len(c.key))
		for i := range columns {
			columns[i] = i
		}
	}
	keyOf := func(row int) []record.Value { return keys.Slice(row, row+1).Project(columns).Row(0) }
	page.After = func(row int) connector.Position { return position(1, keyOf(row)) }
	if keys.Len() > 0 {
		c.last = keyOf(keys.Len() - 1)
	}
	if c.short {
		return c.Close()
	}
	return nil
}

// positionLoose counts the rows of each key, so that a restart inside a run of equal keys misses none.
func (c *cursor) positionLoose(page *connector.Page) {
	rows := page.Rows.Unpacked()
	keys, repeats := rows.Project(c.key), make([]int64, 0, rows.Len())
	page.Faults = map[int]connector.Fault{}
	for i := range keys.Len() {
		key := keys.Row(i)
		switch {
		case !slices.Equal(key, c.last):
			c.last, c.repeats, c.skip = key, 1, 0
		case c.skip > 0:
			c.skip--
			continue
		default:
			c.repeats++
			if !slices.ContainsFunc(key, record.Value.IsNull) {
				page.Faults[len(repeats)] = connector.Fault{Reason: "another row of the source has the same key"}
			}
		}
		repeats = append(repeats, c.repeats)
	}
	skipped := rows.Len() - len(repeats) // those come first
	page.Rows = rows.Slice(skipped, rows.Len())
	page.After = func(row int) connector.Position { return position(repeats[row], keys.Row(skipped+row)) }
}

func position(repeats int64, key []record.Value) connector.Position {
	return record.Encode(record.Encode(nil, record.NewInt(repeats)), key...)
}

func (c *cursor) Close() error {
	if c.stream == nil {
		return nil
	}
	stream := c.stream
	c.stream = nil
	return stream.Close()
}
