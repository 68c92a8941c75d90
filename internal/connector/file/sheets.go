package file

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/xlsx"
)

// A workbook with values in several visible sheets has an entity for each, unless the connection names a sheet.

// getSheetPrefix returns what precedes a sheet's name in its entity's: nothing, or in a directory the workbook's name.
func (s *Session) getSheetPrefix(fileName string) string {
	if s.isFolder {
		return parseName(fileName).entity + "_"
	}
	return ""
}

// listSheets returns a file's visible sheets that have values.
// It has none if it is not a valid workbook, and reading it as one entity then reports why.
func (s *Session) listSheets(ctx context.Context, fileName string) []string {
	kind, err := parseName(fileName).format(s.settings.Format)
	if err != nil || kind.Name != "xlsx" || s.settings.Sheet != "" {
		return nil
	}
	f, err := s.open(s.pathOf(fileName))
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil
	}
	sheets, _ := xlsx.ListSheets(ctx, &opened{version: &version{size: info.Size()}, file: f})
	return sheets
}

// listSheetEntities returns the names of the entities for listSheets.
func (s *Session) listSheetEntities(ctx context.Context, fileName string) (entities []string) {
	for _, sheet := range s.listSheets(ctx, fileName) {
		entities = append(entities, s.getSheetPrefix(fileName)+sheet)
	}
	return entities
}

// findSheets returns the sheets that an entity's name denotes, among the files that contents lists.
// A workbook's only sheet is found too, so that a definition keeps working when the others become empty.
func (s *Session) findSheets(ctx context.Context, contents map[string][]string, entity string) (found []connector.File) {
	for owner, fileNames := range contents {
		if s.arrivals.Globs[owner] != "" {
			continue
		}
		for _, fileName := range fileNames {
			sheet, hasPrefix := strings.CutPrefix(entity, s.getSheetPrefix(fileName))
			if hasPrefix && slices.Contains(s.listSheets(ctx, fileName), sheet) {
				found = append(found, connector.File{Name: fileName, Sheet: sheet})
			}
		}
	}
	return found
}
