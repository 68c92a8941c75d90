package store

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

func newLargeRecord() step.Kept {
	text := strings.Repeat("€", chunkBytes/2)
	return step.Kept{
		Columns: []string{"id", "text", "at", "bytes"},
		Values: record.Encode(nil, record.NewInt(7), record.NewText(text), record.NewClock(record.Instant, 1e9, 5),
			record.NewBytes(bytes.Repeat([]byte{0x80}, chunkBytes+1))),
	}
}

func expectChunkCount(t *testing.T, s *Store, expected int) {
	t.Helper()
	chunkCount, err := one(collect(t.Context(), s.reads, itself[int], "SELECT count(*) FROM overflow_chunks"))
	if must(t, err); chunkCount != expected {
		t.Errorf("the store has %d chunks, expected %d", chunkCount, expected)
	}
}

func TestALargeValueIsListedTruncatedAndReprocessedWhole(t *testing.T) {
	s, shelf := orders(t)
	stageHandover(t, shelf, "1", step.Handover{Failures: []step.Failure{{Number: 1, Kept: newLargeRecord()}}})
	expectPromoted(t, shelf, "1", true, 1)
	listed, err := s.Failed(t.Context(), "shop", false, FailedKey{}, 10)
	if must(t, err); len(listed[0].Values) > 3*previewBytes {
		t.Errorf("the listed record has %d bytes", len(listed[0].Values))
	}
	ids, failures, err := s.Shelf("shop", "orders", "r2").Reprocessable(t.Context(), 10)
	if must(t, err); !bytes.Equal(failures[0].Values, newLargeRecord().Values) {
		t.Error("the record to reprocess differs from the one that failed")
	}
	expectChunkCount(t, s, 4)
	must(t, shelf.Hand(t.Context(), "2", step.Handover{Serial: "2", Reprocessed: ids}))
	expectChunkCount(t, s, 0)
}

func TestTheChunksOfAWokenOrDiscardedRecordAreDeleted(t *testing.T) {
	s, shelf := orders(t)
	for _, serial := range []string{"1", "2"} {
		stageHandover(t, shelf, serial, step.Handover{Waiting: []step.Waiter{{ID: serial, Kept: newLargeRecord()}}})
	}
	expectPromoted(t, shelf, "2", true, 0)
	must(t, shelf.DiscardStaged(t.Context(), "3"))
	expectChunkCount(t, s, 4)
	due, err := shelf.Due(t.Context(), time.Now(), 10)
	if must(t, err); len(due) != 1 || !bytes.Equal(due[0].Values, newLargeRecord().Values) {
		t.Fatalf("%d records are due, expected the one that was promoted, whole", len(due))
	}
	must(t, shelf.Hand(t.Context(), "1", step.Handover{Serial: "3", Woken: []string{"2"}}))
	expectChunkCount(t, s, 0)
}
