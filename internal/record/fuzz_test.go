package record

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"testing"
)

func FuzzConvert(f *testing.F) {
	for _, seed := range [][2]string{
		{"-012.50e1", "decimal(6,2)"}, {"9223372036854775807", "int"}, {"0.1", "real"}, {"1.234,5", "decimal"}, {"-0", "float"}, {"yes", "boolean"},
		{"31.01.2027", "date"}, {"0044-03-15 12:00 BC", "timestamp(0)"}, {"2027-01-31T09:30:00.5+05:30", "timestamptz"}, {"24:00", "time"},
		{`{"a":[1.10]}`, "json"}, {"{886313E1-3b8a-5372-9b90-0c9aee199e5d}", "uuid"}, {`\x00ff`, "bytes"}, {"Köln", "varchar(4)"},
	} {
		f.Add(seed[0], seed[1], "", false)
		f.Add(seed[0], seed[1], "DD.MM.YYYY", true)
	}
	f.Fuzz(func(t *testing.T, text, declared, dateFormat string, comma bool) {
		to, err := ParseType(declared)
		if err != nil {
			return
		}
		if again, err := ParseType(to.String()); err != nil || again != to {
			t.Fatalf("the type %s reads back as %v, %v", to, again, err)
		}
		var n Notation
		if CheckDateFormat(dateFormat) == nil {
			n.DateFormat = dateFormat
		}
		if comma {
			n.Point = ','
		}
		v, err := Convert(NewText(text), &to, n)
		if err != nil {
			if Spells(NewText(text), &to, n) || strings.Contains(err.Error(), "\n") {
				t.Fatalf("%q spells %s, or its error is not one line: %v", text, to, err)
			}
			return
		}
		if again, err := Convert(NewText(v.String()), &to, Notation{}); err != nil || again != v {
			t.Fatalf("%q gives %s, which reads back as %s, %v", text, v, again, err)
		}
		if shown, _ := v.MarshalJSON(); !json.Valid(shown) {
			t.Fatalf("%q shows as %s", text, shown)
		}
		if exact := v.kind == Int || (v.kind == Decimal && isFinite(v.s)); exact && !comma {
			given, ok := new(big.Rat).SetString(strings.TrimSpace(text))
			if got, _ := new(big.Rat).SetString(v.String()); !ok || given.Cmp(got) != 0 {
				t.Fatalf("%q became %s", text, v)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(nil, Value{}, NewBool(true), NewInt(-1), NewFloat(0.1), NewDecimal("1.50"), NewText("é"), NewBytes([]byte{0}), NewJSON("[]")))
	f.Add(Encode(nil, NewDate(Infinity), NewClock(Time, 1, 2), NewClock(Instant, -1, 5e8), NewUUID("886313e1-3b8a-5372-9b90-0c9aee199e5d")))
	f.Fuzz(func(t *testing.T, stored []byte) {
		values, err := Decode(stored)
		if err != nil {
			return
		}
		if again, err := Decode(Encode(nil, values...)); err != nil || !slices.Equal(again, values) {
			t.Fatalf("%v reads back as %v, %v", values, again, err)
		}
		for _, v := range values { // whatever is let in must be safe to use
			if shown, _ := v.MarshalJSON(); !json.Valid(shown) {
				t.Fatalf("%#v shows as %s", v, shown)
			}
			for _, to := range namedTypes {
				_, _ = Convert(v, &to, Notation{})
			}
		}
	})
}
