package record

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestATypeIsNamedAsItCanBeDeclared(t *testing.T) {
	for declared, want := range map[string]string{
		"NUMERIC (12, 2)": "decimal(12,2)", "decimal(5)": "decimal(5,0)", "string": "text", "varchar(3)": "varchar(3)",
		"int": "bigint", "smallint": "smallint", "real": "real", "double": "float", "timestamptz": "timestamptz", "time(0)": "time(0)",
	} {
		if got := typeOf(t, declared); got.String() != want || *typeOf(t, want) != *got {
			t.Errorf("%q is %+v, want %s", declared, *got, want)
		}
	}
}

func TestAnImpossibleTypeIsRefused(t *testing.T) {
	for _, name := range []string{"", "money", "int(11)", "decimal(0)", "decimal(2,3)", "decimal(1001)", "varchar(0)", "varchar(3,1)", "time(7)"} {
		if got, err := ParseType(name); err == nil {
			t.Errorf("%q is %s", name, got)
		}
	}
}

func TestAUnionIsTheNarrowestTypeThatHoldsBoth(t *testing.T) {
	for _, c := range [][3]string{
		{"smallint", "int", "bigint"}, {"real", "float", "float"}, {"varchar(3)", "varchar(9)", "varchar(9)"},
		{"decimal(5,0)", "decimal(4,3)", "decimal(8,3)"}, {"decimal(1000,0)", "decimal(9,9)", "decimal"},
		{"smallint", "decimal(7,2)", "decimal(7,2)"}, {"int", "decimal(7,2)", "decimal"},
		{"date", "timestamp", "timestamp"}, {"time(0)", "time(3)", "time(3)"}, {"uuid", "text", "text"},
		{"smallint", "real", "float"}, {"int", "varchar(3)", "text"}, {"timestamp", "timestamptz", ""}, {"bytes", "text", ""}, {"bool", "int", "bigint"},
	} {
		for first := range 2 {
			got, ok := Union(*typeOf(t, c[first]), *typeOf(t, c[1-first]))
			if ok != (c[2] != "") || (ok && got.String() != c[2]) {
				t.Errorf("%s with %s is %s, %t, want %q", c[first], c[1-first], got, ok, c[2])
			}
		}
	}
}

// randomType also returns a value at the type's limit.
func randomType(r *rand.Rand) (Type, string) {
	size, scale, bits := 1+r.IntN(24), r.IntN(12)-3, pick(r, 0, 16, 32)
	switch r.IntN(6) {
	case 0:
		return Type{Kind: Int, Size: bits}, fmt.Sprint(-maxInt(bits) - 1)
	case 1:
		return Type{Kind: Text, Size: size}, strings.Repeat("é", size)
	case 2:
		return Type{Kind: Timestamp, Scale: 1 + size%6}, "2027-01-31 09:30:00." + strings.Repeat("9", 1+size%6)
	case 3:
		return Type{Kind: pick(r, Date, Text)}, "2027-01-31"
	default:
		return Type{Kind: Decimal, Size: size, Scale: scale}, fmt.Sprint(strings.Repeat("9", size), "e", -scale)
	}
}

func TestAUnionHoldsEveryValueOfBothTypes(t *testing.T) {
	r := seeded()
	for range trials {
		a, _ := randomType(r)
		b, limit := randomType(r)
		v, err := Convert(NewText(limit), &b, Notation{})
		if err != nil {
			t.Fatal(err)
		}
		if union, ok := Union(a, b); ok {
			if _, err := Convert(v, &union, Notation{}); err != nil || !union.Covers(a) || !union.Covers(b) {
				t.Fatalf("%s with %s is %s: %v", a, b, union, err)
			}
		}
	}
}

func TestAnOpaqueTypeCoversOnlyItself(t *testing.T) {
	interval, text := Type{Kind: Text, Native: "interval", Opaque: true}, Type{Kind: Text}
	if !interval.Covers(interval) || interval.Covers(text) || !text.Covers(interval) {
		t.Error("interval must cover itself and not text, which covers it")
	}
}

func TestATypeAcceptsOnlyWhatCouldConvert(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"int", "float"}: true, {"date", "text"}: true, {"date", "timestamp"}: true, {"json", "bool"}: true,
		{"timestamptz", "timestamp"}: false, {"timestamp", "timestamptz"}: false, {"date", "int"}: false, {"int", "bytes"}: false,
	} {
		if got := typeOf(t, pair[0]).Accepts(*typeOf(t, pair[1])); got != want {
			t.Errorf("%s accepts %s: %t", pair[0], pair[1], got)
		}
	}
	if money := (Type{Kind: Text, Native: "money", Opaque: true, Lossy: true}); money.Accepts(Type{Kind: Text}) || !money.Accepts(money) {
		t.Error("a lossy type must accept only itself")
	}
}
