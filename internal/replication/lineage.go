package replication

import (
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// parentsFirst returns the numbers of a write's rows so that each comes after those that it refers to in its own table,
// or nil if they already do. MySQL checks a foreign key row by row, and so in effect does the sifting of a rejected write.
func parentsFirst(w connector.Write, rows record.Batch) []int {
	if !w.Entity.RefersToItself() {
		return nil
	}
	rows = rows.Unpacked()
	after := precedence(w, rows)
	order, seen := make([]int, 0, rows.Len()), make([]bool, rows.Len())
	var visit func(row int)
	visit = func(row int) {
		if seen[row] {
			return
		}
		seen[row] = true
		for _, earlier := range after[row] {
			visit(earlier)
		}
		order = append(order, row)
	}
	for row := range rows.Len() {
		visit(row)
	}
	if slices.IsSorted(order) {
		return nil
	}
	return order
}

// precedence returns, for each row, those that must be written before it. It gives none if a key is repeated,
// since the later row would then have to stay the later.
func precedence(w connector.Write, rows record.Batch) [][]int {
	spelling := func(row int, columns []int) string {
		return string(record.Encode(nil, rows.Slice(row, row+1).Project(columns).Row(0)...))
	}
	index := func(columns []int) map[string]int {
		places := make(map[string]int, rows.Len())
		for row := range rows.Len() {
			places[spelling(row, columns)] = row
		}
		return places
	}
	after := make([][]int, rows.Len())
	if !w.Distinct && len(w.Match) > 0 && len(index(connector.Indexes(w.Columns, w.Match))) < rows.Len() {
		return after
	}
	for _, r := range w.Entity.SelfReferences() {
		from, to := connector.Indexes(w.Columns, r.Columns), connector.Indexes(w.Columns, r.To)
		if slices.Contains(from, -1) || slices.Contains(to, -1) {
			continue
		}
		parents := index(to)
		for row := range after {
			if parent, ok := parents[spelling(row, from)]; ok {
				after[row] = append(after[row], parent)
			}
		}
	}
	return after
}
