package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
)

// assignment is a formula for one column.
type assignment struct {
	column  connector.Column
	at      int
	formula *formula.Formula
}

func (c *compiler) assignments(path string, t *table, specs definition.Assignments) ([]assignment, error) {
	compiled := make([]assignment, len(specs))
	for i, spec := range specs {
		path := path + "/" + spec.Name
		at, err := t.column(path, spec.Name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(compiled[:i], func(a assignment) bool { return a.at == at }) {
			return nil, definition.PartErrorf(path, "the column %s is given twice", spec.Name)
		}
		f, err := c.formula(path, spec.Formula)
		if err != nil {
			return nil, err
		}
		column, kind := t.columns[at], f.Type().Kind()
		if kind != record.Null && !column.Type.Accepts(record.Type{Kind: kind}) {
			return nil, definition.PartErrorf(path, "%s is %s in %s, and the formula gives %s%s",
				column.Name, column.Type, t.name, f.Type(), remedies[[2]record.Kind{kind, column.Type.Kind}])
		}
		compiled[i] = assignment{column: column, at: at, formula: f}
	}
	return compiled, nil
}

// value returns the assignment's value for a record, in its column's type.
func (a *assignment) value(f *frame) (value record.Value, absent bool, err error) {
	result, err := a.formula.Eval(f.slots)
	if err == nil {
		if value, err = a.fit(result.Record()); err != nil {
			err = unfitError{err, a.formula}
		}
	}
	if err != nil {
		return value, false, fmt.Errorf("%s: %w", a.column.Name, err)
	}
	return value, result.Absent(), nil
}

func (a *assignment) fit(v record.Value) (record.Value, error) {
	if a.column.Lists != nil && v.Kind() == record.JSON {
		text, err := a.column.Lists.FromJSON(v.Raw())
		return record.NewText(text), err
	}
	fitted, err := record.Convert(v, &a.column.Type, record.Notation{})
	if errors.Is(err, record.ErrRounded) {
		err = fmt.Errorf("%w%s", err, remedies[[2]record.Kind{v.Kind(), a.column.Type.Kind}])
	}
	return fitted, err
}

// matching is assignments for the columns that find a row.
func (c *compiler) matching(path string, t *table, specs definition.Assignments) ([]assignment, error) {
	match, err := c.assignments(path, t, specs)
	for i, a := range match {
		t.matched[a.at] = path + "/" + specs[i].Name
	}
	return match, err
}

func columnsOf(assignments []assignment) []connector.Column {
	columns := make([]connector.Column, len(assignments))
	for i, a := range assignments {
		columns[i] = a.column
	}
	return columns
}

func placesOf(assignments []assignment) []int {
	places := make([]int, len(assignments))
	for i, a := range assignments {
		places[i] = a.at
	}
	return places
}

// spell writes columns and their values for people.
func spell(columns []connector.Column, values []record.Value) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column.Stored() + "=" + brief(values[i].String())
	}
	return strings.Join(parts, ", ")
}

// remedies name the functions that make a value of one kind fit a column of another.
var remedies = map[[2]record.Kind]string{
	{record.Instant, record.Timestamp}:   `: say in which zone, as in toZone(x, "UTC")`,
	{record.Instant, record.Date}:        `: say in which zone, as in date(toZone(x, "UTC"))`,
	{record.Timestamp, record.Instant}:   `: say in which zone, as in fromZone(x, "UTC")`,
	{record.Date, record.Instant}:        `: say in which zone, as in fromZone(timestamp(x), "UTC")`,
	{record.Decimal, record.Decimal}:     "; to round it, use round(x, digits)",
	{record.Decimal, record.Int}:         "; to round it, use round(x)",
	{record.Decimal, record.Float}:       "; to round it, use float(x)",
	{record.Instant, record.Instant}:     `; to cut it, use dateTrunc(x, "second")`,
	{record.Timestamp, record.Timestamp}: `; to cut it, use dateTrunc(x, "second")`,
}

func brief(text string) string {
	if cut := fmt.Sprintf("%.100s", text); len(cut) < len(text) {
		return cut + "…"
	}
	return text
}
