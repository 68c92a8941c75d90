// Package parquet reads and writes Apache Parquet files.
package parquet

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// table is what a file's footer says.
type table struct {
	schema
	groups []pq.RowGroup
	rows   int64
	// hasEmptyData says that a page needs allowEmptyData.
	hasEmptyData bool
}

// Inspect implements format.Format's Inspect. It reads the footer and the pages' headers.
func Inspect(ctx context.Context, f format.File, _ format.Settings) (_ *format.Table, err error) {
	defer survive(&err)
	if f.Bytes().Size() == 0 {
		return &format.Table{}, nil
	}
	file, err := openFile(f.Bytes())
	if err != nil {
		return nil, err
	}
	t := &table{rest: file.Metadata().Schema[1:], groups: file.RowGroups()}
	if t.columns, err = t.readChildren(file.Root()); err != nil {
		return nil, err
	}
	if err := t.checkGroups(ctx, f.Bytes(), file.Metadata()); err != nil {
		return nil, err
	}
	if t.hasEmptyData {
		if file, err = openFile(f.Bytes(), allowEmptyData()); err != nil {
			return nil, err
		}
		t.groups = file.RowGroups()
	}
	t.restoreTypes(file)
	pandas := readPandasMetadata(file)
	durationNotes := t.restoreDurations(file, pandas)
	indexNotes := t.addRangeIndex(pandas)
	columns, nameNotes, err := t.describe()
	notes := slices.Concat(nameNotes, durationNotes, indexNotes, t.notePeriods(pandas))
	if len(columns) == 0 || err != nil {
		return &format.Table{}, err
	}
	return &format.Table{Columns: columns, Rows: t.rows, Notes: notes, Scan: t.scan}, nil
}

var codecs = []meta.CompressionCodec{meta.Uncompressed, meta.Snappy, meta.Gzip, meta.Brotli, meta.Zstd, meta.Lz4Raw}

func (t *table) checkGroups(ctx context.Context, file *io.SectionReader, footer *meta.FileMetaData) error {
	unpacked, headers := int64(0), bufio.NewReader(nil)
	for i, group := range footer.RowGroups {
		t.rows += group.NumRows
		for j, leaf := range t.leaves {
			chunk := &group.Columns[j]
			m := &chunk.MetaData
			unpacked += min(max(m.TotalUncompressedSize, 0), 1<<50)
			switch first := footer.RowGroups[0].Columns[j].MetaData.Codec; {
			case group.NumRows == 0:
				continue
			case chunk.FilePath != "":
				return fmt.Errorf("its rows are in other files, such as %q: read those", chunk.FilePath)
			case !slices.Contains(codecs, m.Codec):
				return fmt.Errorf("it is compressed with %s: write it with Snappy, Zstandard, gzip, Brotli or LZ4_RAW", m.Codec)
			case m.Codec != first: // parquet-go would unpack it as the first
				return fmt.Errorf("the field %s is compressed with both %s and %s: write it with one of them", leaf.name, first, m.Codec)
			case m.NumValues < group.NumRows, leaf.repeats == 0 && m.NumValues != group.NumRows, int64(chunk.OffsetIndexLength) > file.Size():
				return damaged("the field %s does not match row group %d", leaf.name, i+1)
			}
			if err := cmp.Or(ctx.Err(), format.CheckUnpacked(file.Size(), unpacked)); err != nil {
				return err
			}
			if err := t.checkPages(file, m, headers); err != nil {
				return fmt.Errorf("row group %d, field %s: %w", i+1, leaf.name, err)
			}
		}
	}
	if t.rows != footer.NumRows && footer.NumRows != 0 { // some writers leave the total out
		return damaged("it announces %d rows, and its row groups hold %d", footer.NumRows, t.rows)
	}
	return nil
}

// restoreTypes gives back their types to the columns that Sluice had to store in others.
func (t *table) restoreTypes(file *pq.File) {
	var hints map[string]hint
	text, _ := file.Lookup(hintsKey)
	_ = json.Unmarshal([]byte(text), &hints) // the stored types are exact without them
	for _, f := range t.columns {
		if h, ok := hints[f.name]; ok && f.flat() {
			h.restore(f)
		}
	}
}

func (t *table) describe() (_ []connector.Column, notes []string, _ error) {
	if len(t.columns) > format.MaxColumns {
		return nil, nil, fmt.Errorf("it has %d columns, and the limit is %d", len(t.columns), format.MaxColumns)
	}
	header := make([]record.Value, len(t.columns))
	for i, f := range t.columns {
		header[i] = record.NewText(f.name)
	}
	names, notes := format.NameColumns(header)
	columns := make([]connector.Column, len(names))
	for i, name := range names {
		switch f := t.columns[i]; {
		case !f.flat():
			columns[i] = connector.Column{Name: name, Type: record.Type{Kind: record.JSON}}
		case f.as.Kind == record.Null:
			columns[i] = format.Untyped(name)
		default:
			columns[i] = connector.Column{Name: name, Type: f.as, Base: f.base}
		}
	}
	return columns, notes, nil
}
