package record

import (
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"testing"
)

// Positions and failed records are kept in this form, so a change here strands what users have stored.
func TestTheStoredBytesNeverChange(t *testing.T) {
	for want, v := range map[string]Value{
		"00": {}, "0102": NewBool(true), "02d704": NewInt(-300), "0380808080808080f87f": NewFloat(1.5),
		"0408312e3530": NewDecimal("1.50"), "0500": NewText(""), "0504c3a9": NewText("é"), "060200": NewBytes([]byte{0}),
		"0701": NewDate(-1), "087802": NewClock(Time, 60, 1), "090100": NewClock(Timestamp, -1, 0),
		"0afeffffffffffffffff0100": NewClock(Instant, Infinity, 0), "0b047b7d": NewJSON("{}"), "0c0261": NewUUID("a"),
	} {
		if got := hex.EncodeToString(Encode(nil, v)); got != want {
			t.Errorf("the %s %s is stored as %s, want %s", v.Kind(), v, got, want)
		}
	}
}

func TestDecodeGivesBackWhatWasEncoded(t *testing.T) {
	r := seeded()
	for range trials {
		values := make([]Value, r.IntN(6))
		for i := range values {
			values[i] = pick(r, Value{}, randomValue(r), randomValue(r))
		}
		if back, err := Decode(Encode(nil, values...)); err != nil || !slices.Equal(back, values) {
			t.Fatalf("%q came back as %q, %v", values, back, err)
		}
	}
}

func TestDamagedBytesAreCorrupt(t *testing.T) {
	damaged := [][]byte{{byte(UUID + 1), 0}, {byte(Any), 0}, {byte(Text), 1}}
	r := seeded()
	for range 200 {
		whole := Encode(nil, randomValue(r))
		for cut := 1; cut < len(whole); cut++ {
			damaged = append(damaged, whole[:cut])
		}
	}
	for _, b := range damaged {
		if values, err := Decode(b); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("%x gave %q, %v", b, values, err)
		}
	}
}

func TestJSONKeepsEveryDigitAndQuotesWhatItLacks(t *testing.T) {
	for want, v := range map[string]Value{
		`null`: {}, `false`: NewBool(false), `9007199254740993`: NewInt(1<<53 + 1), `0.10`: NewDecimal("0.10"),
		`"NaN"`: NewDecimal("NaN"), `"Infinity"`: NewFloat(math.Inf(1)), `"NULL"`: NewText("NULL"),
		`"\\xff"`: NewText("\xff"), `"1970-01-01"`: NewDate(0),
	} {
		if got, err := v.MarshalJSON(); err != nil || string(got) != want {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
}
