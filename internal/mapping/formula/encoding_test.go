package formula

import (
	"bytes"
	"encoding/hex"
	"errors"
	"testing"

	"github.com/sluice/sluice/internal/record"
)

func TestTheStoredFormNeverChanges(t *testing.T) {
	const golden = "0206" + "0204" + "050261" + "0200" + "0408312e3530" + "050262" + "0204" + "0204" + "020000" + "0202"
	v, _ := mustCompile(t, "{a: 1.50, b: [nil, r.doc.x]}").Eval(testSlots)
	stored := Encode(nil, v)
	if got := hex.EncodeToString(stored); got != golden {
		t.Errorf("got %s", got)
	}
	for cut := range stored {
		if _, err := Decode(stored[:cut], dynamic); !errors.Is(err, record.ErrCorrupt) {
			t.Errorf("%d bytes gave %v", cut, err)
		}
	}
}

func TestDecodingLosesNothing(t *testing.T) {
	for _, source := range []string{"r", "gone", "rows", "r.doc", "r.doc.x", "[{}, [], r.doc.x, r.nan]"} {
		f := mustCompile(t, source)
		v, _ := f.Eval(testSlots)
		for _, typ := range []Type{f.Type(), dynamic} {
			if got, err := Decode(Encode(nil, v), typ); err != nil || !bytes.Equal(Encode(nil, got), Encode(nil, v)) {
				t.Errorf("%s as %s came back as %v, %v", source, typ, got, err)
			}
		}
	}
}

func TestAChangedTypeTakesFieldsByName(t *testing.T) {
	changed := List(Object([]Field{{"name", dynamic}, {"added", dynamic}, {"id", dynamic}}))
	got, err := Decode(Encode(nil, ListOf(testSlots[:1])), changed)
	if want := `[{"name":"Köln","added":null,"id":7}]`; err != nil || got.String() != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}
