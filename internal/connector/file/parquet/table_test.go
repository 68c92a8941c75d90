package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/format/formattest"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func structs[T any](t testing.TB, rows []T, options ...pq.WriterOption) formattest.File {
	var file bytes.Buffer
	must(t, pq.Write(&file, rows, options...))
	return file.Bytes()
}

// single returns a file of one value in the column a.
func single(t *testing.T, node pq.Node, v pq.Value) formattest.File {
	var file bytes.Buffer
	w := pq.NewWriter(&file, pq.NewSchema("", pq.Group{"a": node}))
	_, err := w.WriteRows([]pq.Row{{v.Level(0, 0, 0)}})
	must(t, err, w.Close())
	return file.Bytes()
}

// edited returns a file with another footer.
func edited(t *testing.T, f formattest.File, edit func(*meta.FileMetaData)) formattest.File {
	footer := open(t, f).Metadata()
	edit(footer)
	data, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	must(t, err)
	return withFooter(f[:len(f)-8-int(binary.LittleEndian.Uint32(f[len(f)-8:]))], data)
}

func withFooter(body, footer []byte) formattest.File {
	return slices.Concat(body, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

func TestEachTypeIsReadExactly(t *testing.T) {
	fixed := func(s string) pq.Value { return pq.FixedLenByteArrayValue([]byte(s)) }
	for _, c := range []struct {
		node        pq.Node
		value       pq.Value
		column, row string
	}{
		{pq.Int(8), pq.Int32Value(-128), "smallint", "bigint -128"},
		{pq.Uint(32), pq.Int32Value(-1), "bigint", "bigint 4294967295"},
		{pq.Uint(64), pq.Int64Value(-1), "decimal(20,0)", "decimal 18446744073709551615"},
		{pq.Leaf(pq.FloatType), pq.FloatValue(0.1), "real", "float 0.1"},
		{pq.Decimal(3, 9, pq.Int32Type), pq.Int32Value(-5), "decimal(9,3)", "decimal -0.005"},
		{pq.Decimal(2, 30, pq.ByteArrayType), pq.ByteArrayValue([]byte("\xff\x00\x00\x00\x00\x00\x00\x00\x00")), "decimal(30,2)", "decimal -184467440737095516.16"},
		{pq.Decimal(0, 4, pq.FixedLenByteArrayType(2)), fixed("\xff\xfe"), "decimal(4,0)", "decimal -2"},
		{pq.Date(), pq.Int32Value(math.MaxInt32), "date", "date infinity"},
		{pq.Time(pq.Millisecond), pq.Int32Value(1500), "time(3)", "time 00:00:01.5"},
		{pq.Time(pq.Microsecond), pq.Int64Value(-1), "time", "line 1: a: it is out of range"},
		{pq.TimestampAdjusted(pq.Millisecond, true), pq.Int64Value(-1), "timestamptz(3)", "timestamptz 1969-12-31 23:59:59.999+00:00"},
		{pq.TimestampAdjusted(pq.Nanosecond, false), pq.Int64Value(1), "timestamp(9)", "timestamp 1970-01-01 00:00:00.000000001"},
		{pq.Leaf(pq.Int96Type), pq.Int96Value(deprecated.Int96{1, 0, 5373484}), "timestamp(9)", "timestamp 9999-12-31 00:00:00.000000001"},
		{pq.Enum(), pq.ByteArrayValue([]byte("gold")), "text", "text gold"},
		{pq.String(), pq.ByteArrayValue([]byte("\xff")), "text", "line 1: a: it is not UTF-8 text"},
		{pq.Leaf(pq.ByteArrayType), pq.ByteArrayValue([]byte("\xff")), "bytes", `bytes \xff`},
		{pq.JSON(), pq.ByteArrayValue([]byte("{")), "json", `line 1: a: "{" does not fit json: it is not valid JSON`},
		{pq.IntervalNode(), fixed("\x01\x00\x00\x00\x02\x00\x00\x00\xbc\x0b\x00\x00"), "text", "text P1M2DT3.004S"},
	} {
		formattest.Expect(t, kind, single(t, c.node, c.value), format.Settings{}, "a "+c.column, c.row)
	}
	half := edited(t, single(t, pq.Leaf(pq.FixedLenByteArrayType(2)), fixed("\x00\xc1")), func(m *meta.FileMetaData) { m.Schema[1].LogicalType.Value = &meta.Float16Type{} })
	formattest.Expect(t, kind, half, format.Settings{}, "a real", "float -2.5")
	old := edited(t, single(t, pq.Decimal(2, 12, pq.Int64Type), pq.Int64Value(150)), func(m *meta.FileMetaData) { m.Schema[1].LogicalType.Value = nil })
	formattest.Expect(t, kind, old, format.Settings{}, "a decimal(12,2)", "decimal 1.50")
}

type line struct {
	Tags  []string `parquet:"tags,list"`
	Count *int64   `parquet:"count"`
}

type order struct {
	ID     int64             `parquet:"id,delta"`
	Status *string           `parquet:"status,dict"`
	Note   string            `parquet:"note,delta"`
	Paid   bool              `parquet:"paid"`
	Share  float64           `parquet:"share,split"`
	Lines  []line            `parquet:"lines,list"`
	Sizes  map[int32]float64 `parquet:"sizes"`
	Bare   []int32           `parquet:"bare"`
	Last   *line             `parquet:"last"`
}

// orders returns rows, and what they are to read as.
func orders(n int) (rows []order, want []string) {
	want = []string{"id bigint|status text|note text|paid boolean|share float|lines json|sizes json|bare json|last json"}
	for i := range n {
		row, shown := order{ID: int64(i), Note: fmt.Sprint("n", i)}, "null|text n%[1]d|boolean false|float 0|json []|json {}|json []|null"
		if i%3 > 0 {
			row.Status, row.Paid, row.Share, row.Last = new("new"), true, 0.5, &line{}
			row.Lines, row.Sizes, row.Bare = []line{{[]string{"<a>", `"`}, new(int64(math.MaxInt64))}, {}}, map[int32]float64{7: math.NaN()}, []int32{1, int32(i)}
			shown = `text new|text n%[1]d|boolean true|float 0.5|json [{"tags":["<a>","\""],"count":9223372036854775807},{"tags":[],"count":null}]|` +
				`json {"7":"NaN"}|json [1,%[1]d]|json {"tags":[],"count":null}`
		}
		rows, want = append(rows, row), append(want, fmt.Sprintf("bigint %d|"+shown, i))
	}
	return rows, want
}

var everyCodec = []compress.Codec{&pq.Uncompressed, &pq.Snappy, &pq.Gzip, &pq.Brotli, &pq.Zstd, &pq.Lz4Raw}

func TestRowsAreTheSameHoweverTheyAreStored(t *testing.T) {
	rows, want := orders(500)
	for i, codec := range everyCodec {
		for version := 1; version <= 2; version++ {
			f := structs(t, rows, pq.Compression(codec), pq.DataPageVersion(version), pq.PageBufferSize(200), pq.MaxRowsPerRowGroup(int64(37+i*100)))
			formattest.Expect(t, kind, f, format.Settings{}, want...)
		}
	}
	formattest.Expect(t, kind, structs(t, rows[:0]), format.Settings{}, want[0])
}

func TestADamagedLZ4PageIsRefused(t *testing.T) {
	f := structs(t, []struct{ A string }{{strings.Repeat("a", 999)}}, pq.Compression(&pq.Lz4Raw))
	page := open(t, f).OffsetIndexes()[0].PageLocations[0]
	copy(f[page.Offset+int64(page.CompressedPageSize)-20:], bytes.Repeat([]byte{0xff}, 20))
	formattest.ExpectRefusal(t, kind, f, format.Settings{}, "a page does not unpack")
}

func TestAHeadersFalseLengthIsNotAllocated(t *testing.T) {
	f := single(t, pq.String(), pq.ByteArrayValue([]byte("greatest")))
	f = bytes.Replace(f, []byte("\x08grea"), []byte("\xff\xff\xff\xff\x07"), 1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	formattest.ExpectRefusal(t, kind, f, format.Settings{}, "a page's header")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > maxPage {
		t.Errorf("it allocated %d MB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

func TestGoingOnReadsNoEarlierPage(t *testing.T) {
	rows, _ := orders(2000)
	f := structs(t, rows, pq.PageBufferSize(200))
	table, all, err := formattest.Read(t, kind, f, format.Settings{})
	must(t, err)
	f[open(t, f).OffsetIndexes()[2].PageLocations[1].Offset-1]++
	if _, err := formattest.Scan(t, table, f, nil, 1, 2); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("the damaged page gave %v", err)
	}
	if got, err := formattest.Scan(t, table, f, all[1998].After, 9, 2); err != nil || len(got) != 1 || got[0].String() != "text n1999" {
		t.Errorf("the last page gave %v and the error %v", got, err)
	}
}

func TestWhatIsNoSoundFileIsRefused(t *testing.T) {
	sound, deep := single(t, pq.Int(32), pq.Int32Value(1)), pq.Int(32)
	for range maxDepth {
		deep = pq.Group{"a": deep}
	}
	for want, f := range map[string]formattest.File{
		"not a Parquet file":            []byte("id,name\n1,Ann\n"),
		"cut short":                     sound[:len(sound)-1],
		"encrypted":                     append([]byte("PARE"), sound[4:]...),
		"nested deeper":                 single(t, deep, pq.Int32Value(1)),
		"damaged: footer":               withFooter([]byte("PAR1"), []byte("\x29\xfc\xff\xff\xff\xff\x07")),
		"larger than the footer allows": edited(t, sound, func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.TotalUncompressedSize = 1 }),
		"both UNCOMPRESSED and SNAPPY": edited(t, structs(t, make([]struct{ A int }, 2), pq.MaxRowsPerRowGroup(1)),
			func(m *meta.FileMetaData) { m.RowGroups[1].Columns[0].MetaData.Codec = meta.Snappy }),
		"announces 5 rows": edited(t, sound, func(m *meta.FileMetaData) { m.NumRows = 5 }),
		"compressed with":  edited(t, sound, func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = meta.LZO }),
		"the limit":        edited(t, sound, func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.TotalUncompressedSize = 2 << 30 }),
		"does not define":  edited(t, sound, func(m *meta.FileMetaData) { m.Schema[1].LogicalType.Value = &meta.UUIDType{} }),
	} {
		formattest.ExpectRefusal(t, kind, f, format.Settings{}, want)
	}
}

func FuzzDamageGivesRowsOrAnError(f *testing.F) {
	rows, _ := orders(3)
	for i, codec := range everyCodec {
		f.Add([]byte(structs(f, rows, pq.Compression(codec), pq.DataPageVersion(1+i%2))))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, rows, err := formattest.Read(t, kind, file, format.Settings{}); err == nil && len(rows) > 0 && rows[len(rows)-1].Line != len(rows) {
			t.Errorf("%d rows end at row %d", len(rows), rows[len(rows)-1].Line)
		}
	})
}
