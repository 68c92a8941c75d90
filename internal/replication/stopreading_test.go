package replication_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestAStopEndsTheFirstReadingOfAFile(t *testing.T) {
	scripted(t, files[:1], func(w *world) {
		var member bytes.Buffer
		packer := gzip.NewWriter(&member)
		_, err := packer.Write(bytes.Repeat([]byte(`{"a":1}`), 1<<17))
		w.must(errors.Join(err, packer.Close()))
		// Only a reading that goes on to the end finds that the file is cut short.
		long := bytes.Repeat(member.Bytes(), 1000)
		w.must(os.WriteFile(filepath.Join(w.dir, "long.json.gz"), long[:len(long)-9], 0o600))
		r := w.start("")
		s := r.supervise("long")
		done := r.background(s)
		testenv.Await(w, "the reading to begin", func() bool { return s.doing.Load() == "the set-up of long" })
		s.halt()
		if got := <-done; got.report.Done || (got.err != nil && !errors.Is(got.err, context.Canceled)) {
			w.Errorf("the attempt gave %+v, %v", got.report, got.err)
		}
		w.expectTables()
	})
}
