package formattest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

var types = []record.Type{
	{Kind: record.Bool}, {Kind: record.Int}, {Kind: record.Int, Size: 16}, {Kind: record.Int, Size: 32},
	{Kind: record.Float}, {Kind: record.Float, Size: 32},
	{Kind: record.Decimal}, {Kind: record.Decimal, Size: 9, Scale: 9}, {Kind: record.Decimal, Size: 12, Scale: 2},
	{Kind: record.Decimal, Size: 19}, {Kind: record.Decimal, Size: 38, Scale: 18}, {Kind: record.Decimal, Size: 65, Scale: 30},
	{Kind: record.Text}, {Kind: record.Bytes}, {Kind: record.JSON}, {Kind: record.UUID}, {Kind: record.Date},
	{Kind: record.Time, Scale: 6}, {Kind: record.Timestamp, Scale: 6}, {Kind: record.Instant, Scale: 6},
	{Kind: record.Time, Scale: 9}, {Kind: record.Timestamp, Scale: 9}, {Kind: record.Instant, Scale: 9},
}

// RoundTrip checks that random tables of every type come back with the same values, of the same kinds.
func RoundTrip(t *testing.T, kind format.Format) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 80 {
		columns, rows := make([]record.Type, 1+r.IntN(5)), make([][]record.Value, r.IntN(1+round))
		for i := range columns {
			columns[i] = pick(r, types...)
		}
		if round == 0 {
			columns, rows = types, make([][]record.Value, 5000)
		}
		for i := range rows {
			for _, column := range columns {
				rows[i] = append(rows[i], random(t, r, column))
			}
		}
		table, got, err := Read(t, kind, Write(t, kind, Output(kind, columns...), rows...), format.Settings{})
		if err != nil || len(got) != len(rows) || table.Rows != int64(len(rows)) || len(table.Columns) != len(columns) {
			t.Fatalf("round %d: %d rows of %v came back as %d, with the error %v", round, len(rows), columns, len(got), err)
		}
		for i, column := range table.Columns {
			if column.Name != fmt.Sprint("c", i+1) || column.Type.Kind != columns[i].Kind {
				t.Fatalf("round %d: %v came back as %s", round, columns, Columns(table))
			}
			for row, read := range got {
				if want := rows[row][i]; read.Fault != "" || trimmed(read.Values[i]) != trimmed(want) {
					t.Fatalf("round %d: the %s %q came back as the %s %q %s", round, columns[i], want, read.Values[i].Kind(), read.Values[i], read.Fault)
				}
			}
		}
	}
}

func trimmed(v record.Value) record.Value {
	if v.Kind() == record.Decimal {
		return record.Trimmed(v)
	}
	return v
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func random(t *testing.T, r *rand.Rand, as record.Type) record.Value {
	if r.IntN(6) == 0 {
		return record.Value{}
	}
	var text strings.Builder
	for range r.IntN(5) {
		text.WriteString(pick(r, "a", " ", "007", "=1+1", "Total", "\r", "\n", "\t", "\x00", "\x1b", "<&>", `"`, "_x000D", "_", "é😀", "\ufffe", "\ufeff"))
	}
	digits := func(most int) string {
		b := make([]byte, r.IntN(most+1))
		for i := range b {
			b[i] = byte('0' + r.IntN(10))
		}
		return string(b)
	}
	switch as.Kind {
	case record.Bool:
		return record.NewBool(r.IntN(2) == 0)
	case record.Int:
		return record.NewInt(int64(r.Uint64()) >> max(r.IntN(64), (64-as.Size)%64))
	case record.Float:
		if as.Size == 32 {
			return record.NewFloat32(float32(r.NormFloat64() * math.Pow10(r.IntN(60)-30)))
		}
		return record.NewFloat(pick(r, r.Float64(), r.NormFloat64()*math.Pow10(r.IntN(600)-300), float64(r.Int64()>>r.IntN(64)),
			0.30000000000000004, math.NaN(), math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat64, math.MaxFloat64))
	case record.Decimal:
		if as.Size == 0 && r.IntN(100) == 0 {
			return record.NewDecimal(pick(r, "NaN", "-Infinity", "1"+digits(200)))
		}
		if as.Size == 0 {
			as.Size, as.Scale = 30, 12
			return trimmed(random(t, r, as))
		}
		return Value(t, as, pick(r, "", "-")+"0"+digits(as.Size-as.Scale)+"."+digits(as.Scale))
	case record.Text:
		return record.NewText(text.String() + pick(r, "", digits(200)))
	case record.Bytes:
		return record.NewBytes([]byte(text.String() + pick(r, "", "\xff")))
	case record.JSON:
		return record.NewJSON(pick(r, `null`, `1.10`, `"=a"`, ` {"b": [1e400, true]}`))
	case record.UUID:
		return record.NewUUID(uuid.NewSHA1(uuid.Nil, strconv.AppendUint(nil, r.Uint64(), 10)).String())
	case record.Date:
		return record.NewDate(pick(r, r.Int64N(60000)-30000, r.Int64N(1e7)-2e6, record.Infinity, record.NegativeInfinity))
	default:
		nanos := pick(r, 0, r.Int32N(1e3)*1e6, r.Int32N(1e6)*1e3)
		if as.Scale == 9 && r.IntN(20) == 0 {
			nanos = r.Int32N(1e9)
		}
		switch {
		case as.Kind == record.Time:
			return record.NewClock(as.Kind, r.Int64N(24*60*60), nanos)
		case r.IntN(50) == 0:
			return pick(r, record.NewClock(as.Kind, record.Infinity, 0), record.NewClock(as.Kind, r.Int64N(1e12)-2e11, nanos))
		default:
			return record.NewClock(as.Kind, r.Int64N(8e9)-3e9, nanos)
		}
	}
}

// Interruption checks that assembling ends with its context, and with an error of its rows.
func Interruption(t *testing.T, kind format.Format) {
	assembler, err := kind.NewAssembler(Output(kind, record.Type{Kind: record.Int}))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	endless := func(yield func(record.Batch, error) bool) {
		for more := true; more; {
			more = yield(record.NewBatch(1, []record.Value{record.NewInt(1)}), nil)
		}
	}
	if err := assembler.Assemble(ctx, io.Discard, endless); !errors.Is(err, context.Canceled) {
		t.Errorf("with its context cancelled it gave %v", err)
	}
	broken := func(yield func(record.Batch, error) bool) { yield(record.Batch{}, record.ErrCorrupt) }
	if err := assembler.Assemble(t.Context(), io.Discard, broken); !errors.Is(err, record.ErrCorrupt) {
		t.Errorf("with broken rows it gave %v", err)
	}
}
