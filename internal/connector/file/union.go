package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// DescribeFiles implements connector.Folder. The entity has every column that one of its files has.
func (s *Session) DescribeFiles(ctx context.Context, name string, l connector.Listing, spelt []string) (*connector.Entity, error) {
	e := &connector.Entity{Name: name, Files: make([]connector.File, len(l.Ready)), Notation: s.settings.Notation}
	parts, hash := make([]*connector.Entity, len(l.Ready)), xxhash.New()
	for i, listed := range l.Ready {
		f, err := s.inspect(ctx, listed)
		if err != nil {
			return nil, err
		}
		if parts[i], err = f.entity(listed.Name), f.Close(); f.changed != listed.Changed || err != nil {
			return nil, connector.Passing(errors.Join(fmt.Errorf("%s: %w", f.path, errChanged), err)) // the next listing leaves it out
		}
		listed.Fingerprint, listed.HasNoRows = f.fingerprint, f.Rows == 0
		e.Files[i], e.Rows, e.Notation = listed, e.Rows+f.Rows, parts[i].Notation
		partitionColumns, _ := parsePartitions(listed.Name, f.Columns)
		parts[i].Columns = append(parts[i].Columns, partitionColumns...)
		e.Columns = unite(e.Columns, parts[i], spelt)
		_, _ = fmt.Fprintf(hash, "%q %s %v\n", listed.Name, listed.Fingerprint, listed.Rest)
	}
	e.Fingerprint, e.Notes = fmt.Sprintf("%x", hash.Sum64()), notesOf(parts, e.Columns)
	switch empty := slices.IndexFunc(parts, func(part *connector.Entity) bool { return part.Rows == 0 }); {
	case len(l.Late) > 0:
		e.Lacks = l.Late[0].Name + " was not read"
		e.Notes = append(e.Notes, fmt.Sprintf("%s%s not settled, and will be read by a later run", l.Late[0].Name, andMore(len(l.Late)-1)))
	case empty >= 0 && len(parts) > 1 && !s.isDataset(name): // Spark writes a file for a task that has no rows
		e.Lacks = parts[empty].Name + " has no rows"
	case len(parts) == 0 && s.arrivals.Globs[name] != "":
		e.Notes = append(e.Notes, fmt.Sprintf("no file %s is waiting to be read", s.arrivals.Globs[name]))
	}
	if len(l.Unterminated) > 0 {
		e.Lacks = cmp.Or(e.Lacks, "the last row of "+l.Unterminated[0]+" was not read")
		e.Notes = append(e.Notes, describeUnterminated(l.Unterminated))
	}
	return e, nil
}

func andMore(n int) string {
	if n == 0 {
		return " has"
	}
	return fmt.Sprintf(" and %d more have", n)
}

// align returns, for each of names, its place among others, or -1. Names that are loosely the same pair up, after those that are equal.
func align(names, others []string) []int {
	places, taken := slices.Repeat([]int{-1}, len(names)), make([]bool, len(others))
	for _, form := range []func(string) string{func(name string) string { return name }, spelling.Loose} {
		free := make(map[string]int, len(others))
		for at, other := range slices.Backward(others) {
			if !taken[at] {
				free[form(other)] = at
			}
		}
		for i, name := range names {
			if at, ok := free[form(name)]; ok && places[i] < 0 && !taken[at] {
				places[i], taken[at] = at, true
			}
		}
	}
	return places
}

// unite adds a file's columns to those of the files before it.
func unite(columns []connector.Column, part *connector.Entity, spelt []string) []connector.Column {
	names := connector.Names(part.Columns)
	known := align(names, spelt)
	for i, at := range align(names, connector.Names(columns)) {
		column := part.Columns[i]
		if column.NotNull = false; column.Doubt != "" {
			column.Doubt = part.Name + ": " + column.Doubt
		}
		if at >= 0 {
			columns[at] = merge(columns[at], column)
			continue
		}
		if known[i] >= 0 && connector.Index(columns, spelt[known[i]]) < 0 {
			column.Name = spelt[known[i]]
		}
		columns = append(columns, column)
	}
	return columns
}

// merge returns a column for the values of two.
func merge(a, b connector.Column) connector.Column {
	if field := document.Column(a.Name, document.Union(a.Holds, b.Holds)); a.Type == field.Type && b.Type == field.Type {
		return field
	}
	if a.Doubt = cmp.Or(a.Doubt, b.Doubt); a.Holds != b.Holds {
		a.Holds = record.Type{}
	}
	if a.Base != b.Base {
		a.Base = ""
	}
	if a.Type == b.Type && slices.Equal(a.Candidates, b.Candidates) {
		return a
	}
	// The values come in several kinds, and take the first type that fits them all, of those that each side would take.
	var candidates []record.Type
	for _, t := range slices.Concat(choices(a), choices(b), format.Untyped("").Candidates) {
		covers := func(c connector.Column) bool { return slices.ContainsFunc(choices(c), t.Covers) }
		if covers(a) && covers(b) && !slices.Contains(candidates, t) {
			candidates = append(candidates, t)
		}
	}
	last := record.Type{Kind: record.Text}
	a.Type, a.Candidates = record.Type{Kind: record.Any}, append(slices.DeleteFunc(candidates, func(t record.Type) bool { return t == last }), last)
	return a
}

func choices(c connector.Column) []record.Type {
	if c.Candidates == nil {
		return []record.Type{c.Type}
	}
	return c.Candidates
}

// notesOf gathers the first few notes on the files.
func notesOf(parts []*connector.Entity, columns []connector.Column) (notes []string) {
	names := connector.Names(columns)
	lacking, first := make([]int, len(names)), make([]string, len(names))
	for _, part := range parts {
		for i, at := range align(names, connector.Names(part.Columns)) {
			if at < 0 && part.Rows > 0 && !part.Notation.JSON { // an object may leave out any field
				lacking[i], first[i] = lacking[i]+1, cmp.Or(first[i], part.Name)
			}
		}
		for _, note := range part.Notes {
			notes = append(notes, part.Name+": "+note)
		}
	}
	var gaps []string
	for i, files := range lacking {
		if files > 0 {
			gaps = append(gaps, fmt.Sprintf("%s%s no column %s", first[i], andMore(files-1), names[i]))
		}
	}
	return append(firstFew(gaps), firstFew(notes)...)
}

func firstFew(notes []string) []string {
	const most = 5
	if len(notes) <= most {
		return notes
	}
	return append(notes[:most], fmt.Sprintf("%d more such notes", len(notes)-most))
}
