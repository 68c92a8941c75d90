package parquet

import (
	"bytes"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/format/formattest"
	"github.com/sluice/sluice/internal/record"
)

var kind = format.Format{Inspect: Inspect, NewAssembler: NewAssembler, Adopt: Adopt}

func TestWhatIsWrittenComesBackEqual(t *testing.T) { formattest.RoundTrip(t, kind) }

func TestAssemblingCanBeInterrupted(t *testing.T) { formattest.Interruption(t, kind) }

func open(t *testing.T, f formattest.File) *pq.File {
	t.Helper()
	file, err := pq.OpenFile(bytes.NewReader(f), int64(len(f)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestValuesDecideTheStorageOfAnUnboundedType(t *testing.T) {
	decimal, timestamp := record.Type{Kind: record.Decimal}, record.Type{Kind: record.Timestamp, Scale: 9}
	for _, c := range []struct {
		as             record.Type
		stored, column string
		values         []string
	}{
		{decimal, "DECIMAL(38,2)", "decimal", []string{"1.50", "-20.00"}},
		{decimal, "DECIMAL(38,3)", "decimal", []string{"1.5", "0.001", "7"}},
		{decimal, "STRING", "decimal", []string{"1.50", "NaN"}},
		{decimal, "STRING", "decimal", []string{"100000000000000000000", "0.000000000000000001"}},
		{timestamp, "TIMESTAMP(isAdjustedToUTC=false,unit=MICROS)", "timestamp", []string{"9999-12-31 23:59:59.999999"}},
		{timestamp, "TIMESTAMP(isAdjustedToUTC=false,unit=NANOS)", "timestamp(9)", []string{"2027-01-01 00:00:00.000000001"}},
		{timestamp, "STRING", "timestamp(9)", []string{"9999-12-31 23:59:59.999999999"}},
	} {
		var rows [][]record.Value
		want := []string{"c1 " + c.column}
		for _, text := range c.values {
			rows, want = append(rows, []record.Value{formattest.Value(t, c.as, text)}), append(want, c.as.Kind.String()+" "+text)
		}
		f := formattest.Write(t, kind, formattest.Output(kind, c.as), rows...)
		if got := open(t, f).Schema().Fields()[0].Type().String(); got != c.stored {
			t.Errorf("%v are stored as %s, want %s", c.values, got, c.stored)
		}
		formattest.Expect(t, kind, f, format.Settings{}, want...)
	}
}

func TestAValueThatParquetLacksFailsItsRecord(t *testing.T) {
	for as, v := range map[record.Type]record.Value{
		{Kind: record.Decimal, Size: 12, Scale: 2}: record.NewDecimal("NaN"),
		{Kind: record.Time, Scale: 6}:              record.NewClock(record.Time, secondsPerDay, 0),
		{Kind: record.Timestamp, Scale: 6}:         record.NewClock(record.Timestamp, 1e13, 0),
		{Kind: record.Text}:                        record.NewText("\xff"),
	} {
		a, _ := NewAssembler(formattest.Output(kind, as))
		if err := a.Check([]record.Value{v}); err == nil || !strings.HasPrefix(err.Error(), "c1: ") {
			t.Errorf("the %s %q gave %v", as, v, err)
		}
	}
}

func TestColumnsKeepTheirOrderAndRowGroupsEnd(t *testing.T) {
	out := formattest.Output(kind, record.Type{Kind: record.Int}, record.Type{Kind: record.Bool})
	out.Columns[0].Name, out.Columns[1].Name = "z, with.marks", "a"
	cells := make([]record.Value, 2*(groupRows+1))
	cells[2*groupRows] = record.NewInt(7)
	var file bytes.Buffer
	a, _ := NewAssembler(out)
	if err := a.Assemble(t.Context(), &file, func(yield func(record.Batch, error) bool) { yield(record.NewBatch(2, cells), nil) }); err != nil {
		t.Fatal(err)
	}
	table, err := Inspect(t.Context(), formattest.File(file.Bytes()), format.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := formattest.Scan(t, table, file.Bytes(), record.Encode(nil, record.NewInt(groupRows)), 9)
	if groups := len(open(t, file.Bytes()).RowGroups()); groups != 2 || formattest.Columns(table) != "z, with.marks bigint|a boolean" ||
		len(rows) != 1 || rows[0].String() != "bigint 7|null" {
		t.Errorf("%d row groups of %s end with %v and the error %v", groups, formattest.Columns(table), rows, err)
	}
}
