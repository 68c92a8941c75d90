package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/format/formattest"
)

func expectNote(t *testing.T, table *format.Table, expected string) {
	t.Helper()
	if actual := strings.Join(table.Notes, "; "); !strings.Contains(actual, expected) {
		t.Errorf("the notes are %q, expected %q", actual, expected)
	}
}

func TestNullPageWithNoDataBytesIsRead(t *testing.T) {
	f := structs(t, make([]struct{ A *int64 }, 2), pq.DataPageVersion(2), pq.Compression(&pq.Uncompressed))
	const firstPageOffset = 4
	var header meta.PageHeader
	reader := new(thrift.CompactProtocol).NewReader(bytes.NewReader(f[firstPageOffset:]))
	must(t, thrift.NewDecoder(reader).Decode(&header))
	header.DataPageHeaderV2.V.IsCompressed.V = true
	encodedHeader, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	must(t, err)
	copy(f[firstPageOffset:], encodedHeader)
	for _, codec := range codecs {
		compressed := edited(t, f, func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = codec })
		formattest.Expect(t, kind, compressed, format.Settings{}, "A bigint", "null", "null")
	}
}

func TestMetadataKeyWithNoValueIsRead(t *testing.T) {
	f := structs(t, []struct{ A int64 }{{1}}, pq.KeyValueMetadata("bare", "VALUE"))
	footerStart := len(f) - 8 - int(binary.LittleEndian.Uint32(f[len(f)-8:]))
	before, after, found := bytes.Cut(f[footerStart:len(f)-8], []byte("\x18\x05VALUE"))
	if !found {
		t.Fatal("the footer has no such field")
	}
	f = withFooter(f[:footerStart], bytes.Join([][]byte{before, after}, nil))
	formattest.Expect(t, kind, f, format.Settings{}, "A bigint", "bigint 1")
}

func TestPandasRangeIndexBecomesAColumn(t *testing.T) {
	writeIndex := func(name string, start, stop, step int) formattest.File {
		metadata := fmt.Sprintf(`{"index_columns": [{"kind": "range", "name": %s, `+
			`"start": %d, "stop": %d, "step": %d}]}`, name, start, stop, step)
		rows := []struct{ A int64 }{{7}, {8}}
		return structs(t, rows, pq.MaxRowsPerRowGroup(1), pq.KeyValueMetadata("pandas", metadata))
	}
	expect := func(f formattest.File, expected ...string) *format.Table {
		return formattest.Expect(t, kind, f, format.Settings{}, expected...)
	}
	expect(writeIndex(`"id"`, 100, 95, -3), "A bigint|id bigint", "bigint 7|bigint 100", "bigint 8|bigint 97")
	expect(writeIndex(`null`, 5, 7, 1), "A bigint|__index_level_0__ bigint", "bigint 7|bigint 5", "bigint 8|bigint 6")
	expect(writeIndex(`null`, 0, 2, 1), "A bigint", "bigint 7", "bigint 8")
	partial := expect(writeIndex(`"id"`, 0, 9, 1), "A bigint", "bigint 7", "bigint 8")
	expectNote(t, partial, `index "id" is not in the file`)
}

// arrowSchema is pyarrow's serialization of the fields a: duration[s], b: list<duration[ms]> and c: int64.
const arrowSchema = "/////wABAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAMAAACkAAAAPAAAAAQAAAB4////" +
	"AAABAhAAAAAcAAAABAAAAAAAAAABAAAAYwAAAAgADAAIAAcACAAAAAAAAAFAAAAArP///wAAAQwUAAAAGAAAAAQAAAABAAAAEAAAAAEAAABiAAAA" +
	"2P///9T///8AAAESEAAAABwAAAAEAAAAAAAAAAQAAABpdGVtAAAAAAQABAAEAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAA" +
	"AAAAAAEAAABhAAYACAAGAAYAAAAAAAAA"

type durationRow struct {
	A int64   `parquet:"a"`
	B []int64 `parquet:"b,list"`
	C int64   `parquet:"c"`
}

func TestDurationsAreReadAsISOText(t *testing.T) {
	rows := []durationRow{{A: 131400, B: []int64{0, -61500, 10}, C: math.MinInt64}}
	f := structs(t, rows, pq.KeyValueMetadata(arrowSchemaKey, arrowSchema))
	table := formattest.Expect(t, kind, f, format.Settings{},
		"a text|b json|c bigint", `text PT36H30M|json ["PT0S","PT-1M-1.5S","PT0.01S"]|bigint -9223372036854775808`)
	expectNote(t, table, "the column a has durations")

	const pandas = `{"columns": [{"field_name": "c", "numpy_type": "timedelta64[ns]"},
		{"field_name": "a", "numpy_type": "period[M]"}]}`
	table = formattest.Expect(t, kind, structs(t, rows, pq.KeyValueMetadata("pandas", pandas)), format.Settings{},
		"a bigint|b json|c text", "bigint 131400|json [0,-61500,10]|text PT-2562047H-47M-16.854775808S")
	expectNote(t, table, "the column a is a pandas period[M]")
}

func TestCorruptArrowSchemaLeavesTheFileReadable(t *testing.T) {
	message, err := base64.StdEncoding.DecodeString(arrowSchema)
	must(t, err)
	for i := range message {
		corrupt := bytes.Clone(message)
		corrupt[i] ^= 0xff
		metadata := pq.KeyValueMetadata(arrowSchemaKey, base64.StdEncoding.EncodeToString(corrupt))
		f := structs(t, make([]durationRow, 1), metadata)
		if _, rows, err := formattest.Read(t, kind, f, format.Settings{}); err != nil || len(rows) != 1 {
			t.Fatalf("with byte %d inverted, it gave %v, %v", i, rows, err)
		}
	}
}
