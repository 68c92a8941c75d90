package control

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
)

func TestLargeValuesAreStreamedAsTheyWouldBeEncodedWhole(t *testing.T) {
	requireNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := store.Open(t.Context(), t.TempDir())
	requireNoError(err)
	defer s.Close()
	text := strings.Repeat("€\"\n", 300_000)
	kept := step.Kept{Columns: []string{"id", "text", "invalid", "bytes", "json"}, Values: record.Encode(nil,
		record.NewInt(1), record.NewText(text), record.NewText(text+"\xff"), record.NewBytes([]byte(text)),
		record.NewJSON("["+strings.Repeat("1,", 600_000)+"2]"))}
	shelf := s.Shelf("shop", "orders", "r1")
	requireNoError(shelf.Stage(t.Context(), "1", step.Handover{Serial: "1", Failures: []step.Failure{{Kept: kept}}}))
	_, err = shelf.Promote(t.Context(), "1")
	requireNoError(err)
	listed, err := s.Failed(t.Context(), "shop", false, store.FailedKey{}, 1)
	requireNoError(err)

	var whole FailedRecord
	requireNoError(whole.setValues(kept))
	expected, err := json.Marshal(whole)
	requireNoError(err)
	c, records := &Control{Store: s}, make([]FailedRecord, 1)
	requireNoError(records[0].setValues(listed[0].Kept))
	var streamed bytes.Buffer
	requireNoError(c.WriteFailedJSON(t.Context(), &streamed, records[0]))
	requireNoError(c.LoadValues(t.Context(), records))
	loaded, err := json.Marshal(records[0])
	requireNoError(err)
	if !bytes.Equal(streamed.Bytes(), expected) || !bytes.Equal(loaded, expected) {
		t.Errorf("streamed %d bytes and loaded %d, expected the same %d", streamed.Len(), len(loaded), len(expected))
	}
}
