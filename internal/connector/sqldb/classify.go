package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

var (
	errSeveral   = connector.Rejected(errors.New("it matches several rows of the target"))
	errNullMatch = connector.Rejected(errors.New("a value to match cannot be NULL"))
)

// difference is how a row differs from the one that it matches.
type difference int64

const (
	same difference = iota
	inValues
	inUnique
	// inFixed is followed by one for each of the compared columns.
	inFixed
)

// classify decides each row's outcome without changing the table.
func (w *writing) classify(ctx context.Context) error {
	if w.Op == connector.Create {
		for row := range w.outcomes {
			w.outcomes[row] = connector.Created
		}
		return nil
	}
	if !w.Distinct {
		if err := w.supersede(); err != nil {
			return err
		}
	}
	incoming, err := w.relate(ctx, w.Rows, w.compared)
	if err != nil {
		return err
	}
	if !w.Distinct && w.Rows.Len() > 1 && slices.ContainsFunc(w.match, func(c connector.Column) bool { return c.Loose }) {
		if err := w.supersedeLoosely(ctx, incoming.SQL); err != nil {
			return err
		}
	}
	rows, err := w.join(ctx, w.classifyStatement(incoming.SQL), incoming, w.Rows.Len())
	if err != nil {
		return err
	}
	for i := range rows.Len() {
		row := rows.Row(i)
		if err := w.judge(int(row[0].Int())-1, row[1].Int(), difference(row[2].Int())); err != nil {
			return err
		}
	}
	return nil
}

// join runs a statement that joins some rows with the table.
func (w *writing) join(ctx context.Context, sql string, incoming Relation, rows int) (record.Batch, error) {
	return w.db.Fetch(ctx, Request{SQL: sql, Args: incoming.Args, Plan: joining(incoming, rows, w.Entity.IsUnique(w.Match))})
}

// classifyStatement selects the number, the count of matches and the difference of each row that is not Unchanged.
func (w *writing) classifyStatement(incoming string) string {
	join := fmt.Sprintf("FROM %s s LEFT JOIN %s t ON %s", incoming, w.db.tableOnly(w.Entity), Matching(w.match))
	matched := "t." + Quote(w.match[0].Name)
	differs, how := w.differences()
	if w.Entity.IsUnique(w.Match) {
		return fmt.Sprintf("SELECT s.%s, CASE WHEN %s IS NULL THEN 0 ELSE 1 END, %s %s WHERE %[2]s IS NULL OR %[5]s", NumberColumn, matched, how, join, differs)
	}
	return fmt.Sprintf("SELECT s.%s, count(%s), max(%s) %s GROUP BY 1 HAVING count(%[2]s) <> 1 OR max(CASE WHEN %[5]s THEN 1 ELSE 0 END) = 1",
		NumberColumn, matched, how, join, differs)
}

// differences returns the condition that the row t must change, and the expression of its difference if so.
func (w *writing) differences() (differs, how string) {
	how = fmt.Sprint(inValues)
	telling := slices.DeleteFunc(slices.Clone(w.assigned), func(c connector.Column) bool { return slices.Contains(w.Touched, c.Name) })
	switch {
	case w.Op == connector.Delete:
		return "1 = 1", how
	case len(telling) == 0:
		return "1 = 0", how
	}
	var cases strings.Builder
	for i, column := range w.compared {
		if column.Fixed && !slices.Contains(w.Match, column.Name) {
			fmt.Fprintf(&cases, " WHEN NOT %s THEN %d", w.db.dialect.Same(w.compared[i:i+1]), inFixed+difference(i))
		}
	}
	if unique := w.contested(); w.Salvage && len(unique) > 0 {
		fmt.Fprintf(&cases, " WHEN NOT %s THEN %d", w.db.dialect.Same(unique), inUnique)
	}
	if cases.Len() > 0 {
		how = fmt.Sprintf("CASE WHEN t.%s IS NULL THEN %d%s ELSE %s END", Quote(w.match[0].Name), same, cases.String(), how)
	}
	return "NOT " + w.db.dialect.Same(telling), how
}

// contested returns the columns by whose change a row may give up a unique value.
func (w *writing) contested() []connector.Column {
	unique := slices.Concat(w.Entity.Unique...)
	computed := slices.ContainsFunc(w.Entity.Columns, func(c connector.Column) bool { return c.Generated && slices.Contains(unique, c.Name) })
	return slices.DeleteFunc(slices.Clone(w.compared), func(c connector.Column) bool {
		return !computed && (!slices.Contains(unique, c.Stored()) || slices.Contains(w.Match, c.Name))
	})
}

func (w *writing) judge(row int, matches int64, how difference) error {
	switch outcome := &w.outcomes[row]; {
	case matches > 1:
		return w.refuse(row, errSeveral)
	case *outcome == connector.Superseded:
	case matches == 0 && w.Op == connector.Upsert:
		*outcome = connector.Created
	case matches == 0:
		*outcome = connector.Missed
	case w.Op == connector.Delete:
		*outcome = connector.Deleted
	case how >= inFixed:
		return w.refuse(row, connector.Rejected(fmt.Errorf("the target does not let %s change", w.compared[how-inFixed].Stored())))
	default:
		*outcome, w.frees = connector.Updated, w.frees || how == inUnique
	}
	return nil
}

func (w *writing) supersede() error {
	keys := w.Rows.Project(connector.Indexes(w.Columns, w.Match))
	latest := make(map[string]int, keys.Len())
	var encoded []byte
	for i := range keys.Len() {
		if slices.ContainsFunc(keys.Row(i), record.Value.IsNull) {
			return errNullMatch
		}
		encoded = record.Encode(encoded[:0], keys.Row(i)...)
		if earlier, ok := latest[string(encoded)]; ok {
			w.outcomes[earlier] = connector.Superseded
		}
		latest[string(encoded)] = i
	}
	return nil
}

// supersedeLoosely asks the database which keys are equal.
func (w *writing) supersedeLoosely(ctx context.Context, incoming string) error {
	rows, err := w.db.all(ctx, fmt.Sprintf(
		"SELECT %[1]s FROM (SELECT %[1]s, row_number() OVER (PARTITION BY %s ORDER BY %[1]s DESC) AS nth FROM %[3]s) s WHERE nth > 1",
		NumberColumn, collated(w.match), incoming))
	for i := range rows.Len() {
		w.outcomes[rows.Cell(i, 0).Int()-1] = connector.Superseded
	}
	return err
}
