package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Lookup implements connector.Finder.
func (db *DB) Lookup(ctx context.Context, l connector.Lookup) (connector.Found, error) {
	switch l.Values.Len() {
	case 0:
		return connector.Found{}, nil
	case 1:
		return db.lookupOne(ctx, l)
	}
	unique := l.Entity.IsUnique(connector.Names(l.Match))
	asked, places := questions(l, unique)
	values, err := db.relate(ctx, l.Match, asked)
	if err != nil {
		return connector.Found{}, err
	}
	sql, err := db.lookupStatement(l, values.SQL, asked.Len() == 1, unique)
	if err != nil {
		return connector.Found{}, err
	}
	request := Request{SQL: sql, Args: values.Args, Plan: joining(values, asked.Len(), unique), Yields: answering(l), Own: l.Where != "" || l.Entity.Borrows}
	rows, partial, err := db.answers(ctx, request, l)
	if err != nil {
		return connector.Found{}, err
	}

	// The answers to question q are the rows from ends[q] up to ends[q+1].
	ends := make([]int, asked.Len()+1)
	for _, row := range rows {
		ends[row[0].Int()]++
	}
	for q := range asked.Len() {
		ends[q+1] += ends[q]
	}
	answered, cells := make([]int, 0, len(rows)), make([]record.Value, 0, len(rows)*len(l.Columns))
	unanswered := 0
	for row, q := range places {
		if partial > 0 && q+1 >= partial {
			unanswered = len(places) - row
			break
		}
		for i := ends[q]; i < ends[q+1]; i++ {
			answered, cells = append(answered, row), append(cells, rows[i][1:]...)
		}
	}
	result := found(len(l.Columns), answered, cells)
	result.Unanswered = unanswered
	return result, nil
}

// lookupOne is the whole of many a service, so it does nothing twice. A Budget never leaves the first row of Values out.
func (db *DB) lookupOne(ctx context.Context, l connector.Lookup) (connector.Found, error) {
	sql := cmp.Or(l.Memo, new(string))
	if *sql == "" {
		values, _ := db.relate(ctx, l.Match, l.Values) // one row asks nothing of the database
		statement, err := db.lookupStatement(l, values.SQL, true, l.Entity.IsUnique(connector.Names(l.Match)))
		if err != nil {
			return connector.Found{}, err
		}
		if *sql = statement; l.Lock {
			*sql += db.dialect.ForUpdate
		}
	}
	request := Request{SQL: *sql, Args: l.Values.Row(0), Yields: answering(l), Own: l.Where != "" || l.Entity.Borrows}
	if len(l.Match) > 0 {
		request.Plan = Reused
	}
	if l.Visit != nil {
		return connector.Found{}, db.visitPages(ctx, request, l)
	}
	rows, err := db.Fetch(ctx, request)
	if rows.Len() == 1 {
		return found(len(l.Columns), []int{0}, rows.Row(0)[1:]), err
	}
	cells := make([]record.Value, 0, rows.Len()*len(l.Columns))
	for i := range rows.Len() {
		cells = append(cells, rows.Row(i)[1:]...)
	}
	return found(len(l.Columns), make([]int, rows.Len()), cells), err
}

// answers returns a lookup's rows, and the number of the question in whose answer the budget ran out, or 0.
// The rest is read and dropped, since cancelling the query would end the caller's transaction.
func (db *DB) answers(ctx context.Context, r Request, l connector.Lookup) (rows [][]record.Value, partial int, err error) {
	stream, err := db.driver.Query(ctx, r)
	if err != nil {
		return nil, 0, err
	}
	budget := l.Budget
	budget.Rows, budget.Bytes = cmp.Or(budget.Rows, math.MaxInt), cmp.Or(budget.Bytes, math.MaxInt)
	for last := false; !last && err == nil; {
		var page record.Batch
		if page, last, err = stream.Next(ctx, budget); partial > 0 {
			continue
		}
		page, rows = page.Unpacked(), slices.Grow(rows, page.Len())
		for i := range page.Len() {
			rows = append(rows, page.Row(i))
		}
		if !last && err == nil && (l.StrictBudget || rows[len(rows)-1][0].Int() > 1) {
			partial = int(rows[len(rows)-1][0].Int())
		}
	}
	return rows, partial, cmp.Or(err, stream.Close())
}

// answering returns the columns that a lookup's statement selects.
func answering(l connector.Lookup) []connector.Column {
	return slices.Concat([]connector.Column{{Name: NumberColumn, Type: record.Type{Kind: record.Int}}}, l.Columns)
}

func found(width int, answered []int, cells []record.Value) connector.Found {
	return connector.Found{Rows: record.NewCountedBatch(width, len(answered), cells), For: answered}
}

// questions returns the rows to ask about, and the place among them of each row of Values.
// Values that may match many rows are asked only once.
func questions(l connector.Lookup, unique bool) (record.Batch, []int) {
	places := make([]int, l.Values.Len())
	if len(l.Match) == 0 {
		return record.NewCountedBatch(0, 1, nil), places
	}
	if unique {
		for i := range places {
			places[i] = i
		}
		return l.Values, places
	}
	seen := map[string]int{}
	var encoded []byte
	return l.Values.Pick(func(i int) bool {
		encoded = record.Encode(encoded[:0], l.Values.Row(i)...)
		place, again := seen[string(encoded)]
		if !again {
			place = len(seen)
			seen[string(encoded)] = place
		}
		places[i] = place
		return !again
	}), places
}

func (db *DB) lookupStatement(l connector.Lookup, values string, single, unique bool) (string, error) {
	const number = "s." + NumberColumn
	selected, names := []string{number}, []string{NumberColumn}
	for i, column := range Qualified("t.", l.Columns) {
		name := fmt.Sprint(connector.Reserved, i)
		selected, names = append(selected, db.dialect.Read(column, l.Columns[i])+" AS "+name), append(names, name)
	}
	columns, from := strings.Join(selected, ", "), " FROM "+values+" s CROSS JOIN "+db.filtered(l)
	if len(l.Match) > 0 {
		from += " WHERE " + Matching(l.Match)
	}
	order, err := db.lookupOrder(l)
	if unique {
		order = nil
	}
	switch {
	case single && unique:
		return "SELECT " + columns + from, err
	case single && l.Most > 0:
		return fmt.Sprintf("SELECT %s%s%s LIMIT %d", columns, from, orderBy(order), l.Most), err
	case unique || l.Most == 0:
		return "SELECT " + columns + from + orderBy(append([]string{number}, order...)), err
	default:
		return fmt.Sprintf("SELECT %s FROM (SELECT %s, row_number() OVER (PARTITION BY %s%s) AS nth%s) ranked WHERE nth <= %d ORDER BY 1, nth",
			strings.Join(names, ", "), columns, number, orderBy(order), from, l.Most), err
	}
}

// lookupOrder leaves no two different answers tied.
func (db *DB) lookupOrder(l connector.Lookup) ([]string, error) {
	var terms []string
	for _, order := range l.OrderBy {
		column, err := columnOf(l.Entity, order.Column)
		if err != nil {
			return nil, err
		}
		direction := ""
		if order.Descending {
			direction = " DESC"
		}
		terms = append(terms, db.sorted(db.dialect.Rank(db.exact("t.", []connector.Column{column})[0], column), direction, column))
	}
	key := connector.Select(l.Entity.Columns, l.Entity.Key)
	for i, name := range db.exact("t.", key) {
		terms = append(terms, db.sorted(name, "", key[i]))
	}
	if len(l.Columns) > 0 && !l.Entity.Identifies(key) {
		terms = append(terms, db.dialect.Ties(db.exact("t.", l.Columns)))
	}
	return terms, nil
}

// sorted puts NULLs last only where there can be any, since saying so may keep an index from serving the order.
func (db *DB) sorted(value, direction string, c connector.Column) string {
	if c.NotNull {
		return value + direction
	}
	return db.nullsLast(value, direction)
}

func orderBy(terms []string) string {
	if len(terms) == 0 {
		return ""
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

// filtered returns what follows FROM for a Lookup's entity, as t. A filter knows the entity by its own name.
func (db *DB) filtered(l connector.Lookup) string {
	if l.Where == "" {
		return db.source(l.Entity, "t")
	}
	return "(SELECT * FROM " + db.source(l.Entity, Quote(l.Entity.Name)) + " WHERE (" + db.own(l.Where) + "\n)) AS t"
}

func columnOf(e *connector.Entity, name string) (connector.Column, error) {
	at := connector.Index(e.Columns, name)
	if at < 0 {
		return connector.Column{}, fmt.Errorf("%s has no column %s", e.Name, name)
	}
	return e.Columns[at], nil
}
