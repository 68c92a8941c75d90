package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

func setFileAge(t *testing.T, path string, age time.Duration) {
	t.Helper()
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

func TestDropDirectoryDefersOnlyARecentUnterminatedRow(t *testing.T) {
	const deferredFile = -1
	for _, c := range []struct {
		name, content string
		age           time.Duration
		expectedRows  int
		isDeferred    bool
	}{
		{"p_1.csv", "id,n\n1,10\n2,12", time.Minute, 1, true},
		{"p_1.csv", "id,n\r1,10\r2,12", time.Minute, 1, true},
		{"p_1.csv", "id,n\n1,10\n2,12\n", time.Minute, 2, false},
		{"p_1.csv", "id,n\n1,10\n2,12", time.Hour, 2, false},
		{"p_1.csv", "id,n\n2,12", time.Minute, deferredFile, true},
		{"p_1.csv", "id,n\n1,10\n2,\"a\nb\"", time.Minute, deferredFile, true},
		{"p_1.csv", utf16("id,n\n1,10\n2,12"), time.Minute, deferredFile, true},
		{"p_1.csv", utf16("id,n\n1,10\n"), time.Minute, 1, false},
		{"p_1.csv.gz", gzipped("id,n\n1,10\n2,12"), time.Minute, 2, false},
		{"p_1.csv.gz", gzipped("id,n\n1,10\n2,12\n")[:20], time.Minute, deferredFile, true},
		{"p_1.jsonl.gz", gzipped("{\"n\": 1}\n{\"n\": 2}\n")[:20], time.Minute, deferredFile, true},
		{"p_1.jsonl", "{\"n\": 1}\n{\"n\": 2}\n{\"n\": 12", time.Minute, 2, true},
		{"p_1.jsonl", "{\"n\": 1}\n{\"n\": 12}", time.Minute, 2, false},
	} {
		directory := t.TempDir()
		setFileAge(t, saveAs(t, directory, c.name, c.content), c.age)
		source := dropFolder(t, directory, nil)
		entity, err := source.Describe(t.Context(), "p")
		must(t, err)
		rowCount := deferredFile
		if len(entity.Files) > 0 {
			cursor, err := source.Scan(t.Context(), connector.Query{Entity: entity, Columns: entity.Columns})
			must(t, err)
			page, err := cursor.Next(t.Context(), roomy)
			must(t, errors.Join(err, cursor.Close()))
			rowCount = page.Rows.Len()
		}
		hasNote := strings.Contains(fmt.Sprint(entity.Notes), "a last row with no line end")
		if rowCount != c.expectedRows || hasNote != c.isDeferred || (entity.Lacks != "") != c.isDeferred {
			t.Errorf("%q, %s old, has %d rows and the notes %q", c.content, c.age, rowCount, entity.Notes)
		}
	}
}

func TestOldTruncatedGzipFileFailsItsEntity(t *testing.T) {
	directory := t.TempDir()
	setFileAge(t, saveAs(t, directory, "p_1.csv.gz", gzipped("id,n\n1,10\n")[:20]), time.Hour)
	if _, err := dropFolder(t, directory, nil).Describe(t.Context(), "p"); !errors.Is(err, errTruncatedGzip) {
		t.Errorf("the error is %v, expected %v", err, errTruncatedGzip)
	}
}

func TestSingleFileIsReadWholeOnceItsLastRowIsTerminatedOrSettled(t *testing.T) {
	path := save(t, "id,n\n1,10\n2,12")
	setFileAge(t, path, 0)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, rows, err := scan(ctx, path, settings{}, nil, roomy); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a file that was just written gave %d rows and %v, expected a wait", len(rows), err)
	}

	setFileAge(t, path, defaultSettle-200*time.Millisecond)
	entity, rows, err := scan(t.Context(), path, settings{}, nil, roomy)
	must(t, err)
	if len(rows) != 2 || !strings.Contains(fmt.Sprint(entity.Notes), "was read as complete") {
		t.Errorf("a file that stays unterminated has %d rows and the notes %q", len(rows), entity.Notes)
	}

	must(t, os.WriteFile(path, []byte("id,n\n1,10\n2,12345\n"), 0o600))
	entity, rows, err = scan(t.Context(), path, settings{}, nil, roomy)
	must(t, err)
	if fmt.Sprint(rows[1].values) != "[2 12345]" || len(entity.Notes) > 0 {
		t.Errorf("the last row is %v, with the notes %q", rows[1].values, entity.Notes)
	}
}
