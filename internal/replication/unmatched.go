package replication

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

const (
	excludeColumnsKey = "exclude_columns"
	columnsKey        = "columns"
)

func newUnmatchedError(key, name, suggestion string) error {
	message := fmt.Sprintf("%s names %q, which the source does not have%s", key, name, suggestion)
	if key == excludeColumnsKey {
		message += ": correct it or, if it may appear later, name it under columns too"
	}
	return errors.New(message)
}

// checkEntrySettings refuses the settings that match nothing, where the plan of one entity cannot tell: those of a
// glob, and the exclusions of an API's fields or of nested paths. It runs before any write, since a misspelt
// exclusion would copy what was to stay behind.
func (j *Job) checkEntrySettings(ctx context.Context, l *link) error {
	if !slices.ContainsFunc(j.solution.Entities, definition.Entity.HasSettings) {
		return nil
	}
	available, err := l.source.Entities(ctx)
	if err != nil {
		return fmt.Errorf("list the source: %w", err)
	}
	if err := j.solution.CheckOverriddenGlobs(available); err != nil {
		return err
	}
	_, isAPI := l.source.(connector.API)
	for i, entry := range j.solution.Entities {
		checkName := func(key, name string) error {
			search := &columnSearch{config: j.source, source: l.source, name: name}
			found, err := search.searchEntities(ctx, j.solution.ListMatches(entry, available))
			if err != nil || found {
				return err
			}
			err = newUnmatchedError(key, name, spelling.Hint(name, search.seenNames))
			return definition.PartErrorf(fmt.Sprintf("entities/%d/%s", i, key), "%s: %w", entry.Name, err)
		}
		for _, name := range entry.ExcludeColumns {
			isCheckedByPlan := entry.IsNamed() && !isAPI && !strings.Contains(name, ".")
			if isCheckedByPlan || entry.IsOptionalExclusion(name) {
				continue
			}
			if err := checkName(excludeColumnsKey, name); err != nil {
				return err
			}
		}
		for _, name := range slices.Sorted(maps.Keys(entry.Columns)) {
			if entry.IsNamed() || isAPI || slices.Contains(entry.ExcludeColumns, name) {
				continue
			}
			if err := checkName(columnsKey, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// columnSearch looks for a column, a field or a nested path, and reads no further than its first occurrence.
type columnSearch struct {
	config connector.Config
	source systems.Source
	name   string
	// seenNames are the columns of the entities searched so far.
	seenNames []string
}

// searchEntities also reports true if none of the entities has a column, since nothing can then be copied.
// One that cannot be described counts as having none: it fails by itself, with the cause.
func (s *columnSearch) searchEntities(ctx context.Context, entityNames []string) (found bool, err error) {
	for _, entityName := range entityNames {
		found, err := s.searchEntity(ctx, entityName)
		if found {
			return true, nil
		}
		if err != nil {
			return false, fmt.Errorf("look for %q in %s: %w", s.name, entityName, err)
		}
	}
	return len(entityNames) > 0 && len(s.seenNames) == 0, nil
}

func (s *columnSearch) searchEntity(ctx context.Context, entityName string) (found bool, err error) {
	if directory, ok := s.source.(connector.Folder); ok && directory.Drops(entityName) {
		return s.searchFiles(ctx, directory, entityName)
	}
	entity, err := s.source.Describe(ctx, entityName)
	if connector.IsPassing(err) || ctx.Err() != nil {
		return false, errors.Join(err, ctx.Err())
	}
	if entity == nil {
		return false, nil
	}
	return s.searchColumns(ctx, entity)
}

// searchFiles takes a drop directory's files one at a time from the last, since net change reads only the new ones.
func (s *columnSearch) searchFiles(ctx context.Context, directory connector.Folder, entityName string) (bool, error) {
	listing, _ := directory.List(ctx, entityName, &connector.Cutoff{Changed: math.MaxInt64, Written: math.MaxInt64})
	for _, file := range slices.Backward(listing.Ready) {
		entity, err := directory.DescribeFiles(ctx, entityName, connector.Listing{Ready: []connector.File{file}}, nil)
		if err != nil {
			continue // it may be an upload in progress
		}
		found, err := s.searchColumns(ctx, entity)
		if found || err != nil {
			return found, err
		}
	}
	return false, ctx.Err()
}

func (s *columnSearch) searchColumns(ctx context.Context, entity *connector.Entity) (bool, error) {
	if entity.IsAPI() {
		var fields document.Fields
		defer func() { s.seenNames = append(s.seenNames, fields.Names()...) }()
		return s.scanUntil(ctx, entity, entity.Columns[0], func(object record.Value) bool {
			_ = fields.Learn(object.Raw(), record.Notation{}) // the run reports ErrTooManyFields
			_, found := document.RemovePaths(object, []string{s.name})
			return found
		})
	}
	names := connector.Names(entity.Columns)
	s.seenNames = append(s.seenNames, names...)
	match := matchExclusion(s.name, names)
	if len(match.wholeColumns) > 0 {
		return true, nil
	}
	for i, path := range match.nestedPaths {
		hasValues := false
		found, err := s.scanUntil(ctx, entity, entity.Columns[i], func(value record.Value) bool {
			hasValues = hasValues || (!value.IsNull() && !value.IsAbsent())
			_, found := document.RemovePaths(value, []string{path})
			return found
		})
		if found || !hasValues || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// scanUntil reports whether a value of the column satisfies isMatch. It has a session of its own, since a scan that
// is cut short leaves a session unusable.
func (s *columnSearch) scanUntil(
	ctx context.Context, entity *connector.Entity, column connector.Column, isMatch func(record.Value) bool,
) (bool, error) {
	config := s.config
	config.Lender = nil
	source, err := systems.OpenSource(ctx, config)
	if err != nil {
		return false, err
	}
	defer source.Close()
	cursor, err := source.Scan(ctx, connector.Query{Entity: entity, Columns: []connector.Column{column}})
	if err != nil {
		return false, err
	}
	defer cursor.Close()
	for {
		const pageRowCount = 1000
		page, err := cursor.Next(ctx, connector.Limit{Rows: pageRowCount, Bytes: step.OperationBytes})
		if err != nil {
			return false, err
		}
		for row := range page.Rows.Len() {
			if isMatch(page.Rows.Cell(row, 0)) {
				return true, nil
			}
		}
		if page.Last {
			return false, nil
		}
	}
}
