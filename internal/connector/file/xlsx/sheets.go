package xlsx

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector/file/format"
)

// ListSheets returns the names of a workbook's visible sheets that have values. It reads only the start of each.
func ListSheets(ctx context.Context, f format.File) (names []string, err error) {
	shown, _, err := listFilledSheets(ctx, f)
	for _, s := range shown {
		names = append(names, s.name)
	}
	return names, err
}

// InspectSheet is Inspect for one of the sheets that ListSheets returns.
func InspectSheet(ctx context.Context, f format.File, settings format.Settings, name string) (*format.Table, error) {
	_, hidden, err := listFilledSheets(ctx, f)
	if err != nil {
		return nil, err
	}
	settings.Sheet = name
	table, err := Inspect(ctx, f, settings)
	if err != nil {
		return nil, err
	}
	table.Notes = append(table.Notes, describeHiddenSheets(hidden)...)
	return table, nil
}

func listFilledSheets(ctx context.Context, f format.File) (shown, hidden []sheet, err error) {
	parts, err := openArchive(f.Bytes())
	if err != nil {
		return nil, nil, err
	}
	b, err := readBook(parts)
	if err != nil {
		return nil, nil, err
	}
	return b.partitionFilledSheets(ctx, nil)
}

// partitionFilledSheets returns the sheets that have values. If shared is nil, every shared text counts as a value.
func (b *book) partitionFilledSheets(ctx context.Context, shared *texts) (shown, hidden []sheet, err error) {
	for _, s := range b.sheets {
		switch filled, err := b.isFilled(ctx, s, shared); {
		case err != nil:
			return nil, nil, fmt.Errorf("sheet %q: %w", s.name, err)
		case filled && s.hidden:
			hidden = append(hidden, s)
		case filled:
			shown = append(shown, s)
		}
	}
	return shown, hidden, nil
}

func describeHiddenSheets(hidden []sheet) (notes []string) {
	if len(hidden) == 0 {
		return nil
	}
	const note = "it also has values in %s, which were skipped (to read those, set sheet on the connection)"
	return []string{fmt.Sprintf(note, list(hidden))}
}
