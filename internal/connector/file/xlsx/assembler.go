package xlsx

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

const (
	sheetPart = "xl/worksheets/sheet1.xml"
	// A column is as wide as its header and its first measuredRows values, within these bounds.
	// Excelize takes time that grows with the square of the columns to set their widths.
	measuredRows, measuredColumns = 1000, 256
	narrowest, widest             = 12, 60
)

// Adopt implements format.Format's Adopt.
func Adopt(t record.Type) record.Type {
	adopted := record.Type{Kind: t.Kind, Size: t.Size, Scale: t.Scale, System: "xlsx"}
	switch {
	case t.Opaque, t.Kind == record.Null, t.Kind == record.Text:
		adopted.Kind, adopted.Size, adopted.Scale = record.Text, 0, 0
	case t.Kind == record.Decimal && (t.Scale < 0 || t.Scale > t.Size):
		adopted.Size, adopted.Scale = 0, 0
	}
	return adopted
}

type assembler struct {
	sheet   string
	columns []connector.Column
	header  []record.Value
}

// NewAssembler implements format.Format's NewAssembler.
func NewAssembler(out format.Output) (format.Assembler, error) {
	if len(out.Columns) == 0 || len(out.Columns) > excelize.MaxColumns {
		return nil, fmt.Errorf("a sheet holds from 1 to %d columns, and there are %d", excelize.MaxColumns, len(out.Columns))
	}
	a := &assembler{sheet: sheetName(cmp.Or(out.Text.Sheet, out.Name)), columns: out.Columns}
	if out.Text.Sheet != "" && a.sheet != out.Text.Sheet {
		return nil, fmt.Errorf("a sheet cannot be named %q: set sheet on the connection to a name such as %q", out.Text.Sheet, a.sheet)
	}
	for _, column := range out.Columns {
		a.header = append(a.header, record.NewText(column.Name))
	}
	return a, a.Check(a.header)
}

func (a *assembler) MostRows() int64 { return excelize.TotalRows - 1 }

func (a *assembler) Check(row []record.Value) error {
	for i, v := range row {
		if err := checkValue(v); err != nil {
			return fmt.Errorf("%.80s: %w", a.columns[i].Name, err)
		}
	}
	return nil
}

func (a *assembler) Assemble(ctx context.Context, w io.Writer, rows iter.Seq2[record.Batch, error]) error {
	scratch, err := os.MkdirTemp("", "sluice-xlsx")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	f := excelize.NewFile(excelize.Options{TmpDir: scratch})
	defer f.Close()
	sheet, err := a.begin(f)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.setWidths(sheet.stream, rows), sheet.write(a.header)); err != nil {
		return err
	}
	for batch, err := range rows {
		for i := 0; i < batch.Len() && err == nil; i++ {
			err = cmp.Or(ctx.Err(), sheet.write(batch.Row(i)))
		}
		if err != nil {
			return err
		}
		if spilled, _ := os.ReadDir(scratch); len(spilled) > 0 {
			_ = os.RemoveAll(scratch) // excelize keeps its file open, and with no name that goes even if the process is killed
		}
	}
	if err := sheet.stream.Flush(); err != nil {
		return err
	}
	out := zip.NewWriter(w)
	out.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	f.SetZipWriter(func(io.Writer) excelize.ZipWriter { return packer{out, ctx} }) // in place of its buffer, which would hold the whole file
	return f.Write(io.Discard)
}

func (a *assembler) setWidths(sheet *excelize.StreamWriter, rows iter.Seq2[record.Batch, error]) error {
	widths, left := make([]int, min(len(a.columns), measuredColumns)), measuredRows
	fit := func(row []record.Value) {
		for i := range widths {
			widths[i] = max(widths[i], narrowest, min(utf8.RuneCountInString(row[i].String())+3, widest))
		}
	}
	fit(a.header)
	for batch, err := range rows {
		if err != nil {
			return err
		}
		for i := 0; i < batch.Len() && left > 0; i, left = i+1, left-1 {
			fit(batch.Row(i))
		}
		if left == 0 {
			break
		}
	}
	for i, width := range slices.Backward(widths) { // excelize puts each before those that it has
		if err := sheet.SetColWidth(i+1, i+1, float64(width)); err != nil {
			return err
		}
	}
	return nil
}

// packer is the archive that excelize writes to.
type packer struct {
	*zip.Writer
	ctx context.Context
}

func (p packer) Create(name string) (io.Writer, error) {
	part, err := p.Writer.Create(name)
	if name == sheetPart {
		part = &unmarker{ctx: p.ctx, out: part}
	}
	return part, err
}
