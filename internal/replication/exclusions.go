package replication

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/spelling"
)

// exclusionMatch is what one item of exclude_columns refers to among an entity's columns.
type exclusionMatch struct {
	// wholeColumns holds the indexes of the columns that it names.
	wholeColumns []int
	// nestedPaths holds, by column index, the path that it names within that column's JSON.
	nestedPaths map[int]string
}

// matchExclusion prefers an exact name. Otherwise it matches every column whose name is loosely the same, since
// choosing none of them would copy them all.
func matchExclusion(exclusion string, columnNames []string) exclusionMatch {
	match := exclusionMatch{nestedPaths: map[int]string{}}
	hasExactName := slices.Contains(columnNames, exclusion)
	for i, name := range columnNames {
		path, found := document.CutPathPrefix(exclusion, name)
		switch {
		case !found:
		case path != "":
			match.nestedPaths[i] = path
		case name == exclusion || !hasExactName:
			match.wholeColumns = append(match.wholeColumns, i)
		}
	}
	return match
}

// applyExclusions returns, by source column, whether it is excluded and which paths within it are. A named entity
// must have what it excludes, unless it is an API's, whose columns are not all known yet.
func (p *plan) applyExclusions() (isExcluded []bool, excludedPaths [][]string, err error) {
	names := connector.Names(p.source.Columns)
	isExcluded, excludedPaths = make([]bool, len(names)), make([][]string, len(names))
	for _, exclusion := range p.spec.ExcludeColumns {
		match := matchExclusion(exclusion, names)
		isRequired := p.named && !p.source.IsAPI() && !p.spec.IsOptionalExclusion(exclusion)
		if isRequired && len(match.wholeColumns)+len(match.nestedPaths) == 0 {
			return nil, nil, newUnmatchedError(excludeColumnsKey, exclusion, spelling.Hint(exclusion, names))
		}
		for _, i := range match.wholeColumns {
			isExcluded[i] = true
		}
		for i, path := range match.nestedPaths {
			excludedPaths[i] = append(excludedPaths[i], path)
		}
	}
	return isExcluded, excludedPaths, nil
}

func (p *plan) hasExcludedPaths() bool {
	return slices.ContainsFunc(p.fields, func(f field) bool { return f.excludedPaths != nil })
}

// removeExcludedPaths edits a source page whose columns begin with the plan's fields.
func (p *plan) removeExcludedPaths(page *connector.Page) {
	for i := range p.fields {
		paths := p.fields[i].excludedPaths
		if paths == nil {
			continue
		}
		page.Rows = page.Rows.Unpacked()
		for row := range page.Rows.Len() {
			values := page.Rows.Row(row)
			values[i], _ = document.RemovePaths(values[i], paths)
		}
	}
}

// pageReader is the Read of a compare.Side.
type pageReader = func(context.Context, func(connector.Page) error) error

// applyExcludedPaths makes a comparison see the source as a run copies it. Packed rows are compared by their bytes,
// so the target's are unpacked as the source's are.
func (p *plan) applyExcludedPaths(source, target pageReader) (_, _ pageReader) {
	if !p.hasExcludedPaths() {
		return source, target
	}
	unpackRows := func(page *connector.Page) { page.Rows = page.Rows.Unpacked() }
	return transformPages(source, p.removeExcludedPaths), transformPages(target, unpackRows)
}

func transformPages(read pageReader, transform func(*connector.Page)) pageReader {
	return func(ctx context.Context, visit func(connector.Page) error) error {
		return read(ctx, func(page connector.Page) error {
			transform(&page)
			return visit(page)
		})
	}
}
