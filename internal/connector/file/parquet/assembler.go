package parquet

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

const (
	// A row group is held in memory, packed, until it has groupRows or groupBytes.
	groupRows  = 1 << 20
	groupBytes = 16 << 20
	// dictionaryBytes is where a column's texts have proved too various for a dictionary.
	dictionaryBytes = 256 << 10
	// stride is the rows that go to each column in turn, few enough to stay in the processor's cache.
	stride = 512
)

type assembler struct {
	columns []connector.Column
	// checks holds the encoder of each column that can refuse a value.
	checks  []encoder
	scratch []byte
}

// NewAssembler implements format.Format's NewAssembler.
func NewAssembler(out format.Output) (format.Assembler, error) {
	a := &assembler{columns: out.Columns, checks: make([]encoder, len(out.Columns))}
	for i, column := range out.Columns {
		if t := column.Type; !unsettled(t) {
			_, a.checks[i] = storage(t)
		}
	}
	return a, nil
}

func (a *assembler) MostRows() int64 { return 0 }

func (a *assembler) Check(row []record.Value) error {
	a.scratch = a.scratch[:0]
	for i, v := range row {
		if v.IsNull() || a.checks[i] == nil {
			continue
		}
		if _, err := a.checks[i](v, &a.scratch); err != nil {
			return fmt.Errorf("%s: %.80q does not fit Parquet's %s: %w", a.columns[i].Name, v.String(), a.columns[i].Type, err)
		}
	}
	return nil
}

func (a *assembler) Assemble(ctx context.Context, w io.Writer, rows iter.Seq2[record.Batch, error]) error {
	types, hints, err := a.settle(ctx, rows)
	if err != nil {
		return err
	}
	options := []pq.WriterOption{
		pq.Compression(&pq.Snappy), pq.DictionaryMaxBytes(dictionaryBytes),
		pq.DataPageVersion(1), pq.DefaultEncoding(&pq.Plain), // what the oldest readers know
	}
	if len(hints) > 0 {
		text, err := json.Marshal(hints)
		if err != nil {
			return err
		}
		options = append(options, pq.KeyValueMetadata(hintsKey, string(text)))
	}
	root, out := orderedGroup{}, &writer{encoders: make([]encoder, len(types))}
	for i, t := range types {
		var node pq.Node
		node, out.encoders[i] = storage(t)
		root.fields = append(root.fields, namedField{pq.Optional(node), a.columns[i].Name})
		if t.Kind == record.Bytes || t.Kind == record.JSON { // their least and greatest would only swell the footer
			options = append(options, pq.SkipPageBounds(a.columns[i].Name))
		}
	}
	out.file = pq.NewGenericWriter[any](w, append(options, pq.NewSchema("schema", root))...)
	if err := each(ctx, rows, out.write); err != nil {
		return err
	}
	return out.file.Close()
}

// each passes the rows on a stride at a time.
func each(ctx context.Context, rows iter.Seq2[record.Batch, error], do func(record.Batch) error) error {
	for batch, err := range rows {
		for at := 0; at < batch.Len() && err == nil; at += stride {
			if err = ctx.Err(); err == nil {
				err = do(batch.Slice(at, min(at+stride, batch.Len())))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle returns the type to store each column in, and reads the rows if that takes knowing them.
func (a *assembler) settle(ctx context.Context, rows iter.Seq2[record.Batch, error]) ([]record.Type, map[string]*hint, error) {
	types, extents, hints := make([]record.Type, len(a.columns)), map[int]*extent{}, map[string]*hint{}
	for i, column := range a.columns {
		if types[i] = column.Type; unsettled(column.Type) {
			extents[i] = new(extent)
		}
	}
	if !slices.ContainsFunc(types, unsettled) {
		return types, hints, nil
	}
	err := each(ctx, rows, func(batch record.Batch) error {
		for column, e := range extents {
			for i := range batch.Len() {
				e.add(batch.Cell(i, column))
			}
		}
		return nil
	})
	for i, e := range extents {
		var h *hint
		if types[i], h = e.settle(types[i]); h != nil {
			hints[a.columns[i].Name] = h
		}
	}
	return types, hints, err
}

type writer struct {
	file     *pq.GenericWriter[any]
	encoders []encoder
	values   []pq.Value
	scratch  []byte
	// rows counts those of the open row group, and start is the size of the file before it.
	rows  int
	start int64
}

func (w *writer) write(batch record.Batch) error {
	for column, out := range w.file.ColumnWriters() {
		w.values, w.scratch = w.values[:0], w.scratch[:0]
		for i := range batch.Len() {
			stored, defined := pq.NullValue(), 0
			if v := batch.Cell(i, column); !v.IsNull() {
				var err error
				if stored, err = w.encoders[column](v, &w.scratch); err != nil {
					return err
				}
				defined = 1
			}
			w.values = append(w.values, stored.Level(0, defined, column))
			if i < batch.Len()-1 && len(w.scratch) < dictionaryBytes { // long values must not make long pages
				continue
			}
			if _, err := out.WriteRowValues(w.values); err != nil {
				return err
			}
			w.values, w.scratch = w.values[:0], w.scratch[:0]
		}
	}
	if w.rows += batch.Len(); w.rows < groupRows && w.file.Size()-w.start < groupBytes {
		return nil
	}
	err := w.file.Flush()
	w.rows, w.start = 0, w.file.Size()
	return err
}

// orderedGroup keeps its fields in their order, where pq.Group sorts them by name.
type orderedGroup struct {
	pq.Group
	fields []pq.Field
}

func (g orderedGroup) Fields() []pq.Field { return g.fields }

type namedField struct {
	pq.Node
	name string
}

func (f namedField) Name() string { return f.name }

// Value is for writing Go structs, which is never done.
func (f namedField) Value(reflect.Value) reflect.Value { return reflect.Value{} }
