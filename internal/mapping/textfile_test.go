package mapping_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestMapDefersTheUnterminatedRowOfAStalledUpload(t *testing.T) {
	once(t, func(w *world) {
		w.dropFolder()
		w.connections = `drop: {url: "file:.", files: {p: "p_*.csv"}}`
		upload := func(content string) {
			path := filepath.Join(w.dir, "p_1.csv")
			w.must(os.WriteFile(path, []byte(content), 0o600))
			w.must(os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
		}
		upload("id,zip_code\n1,a\n2,b")
		w.play(createByFile).expect(1, 0)
		upload("id,zip_code\n1,a\n2,bcd\n")
		w.play(createByFile).expect(1, 0)
		w.dst.Expect("SELECT * FROM log ORDER BY id", "1|A", "2|BCD")
	})
}

func TestMapReportsTheSkippedRowsOfALookupFile(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 1)
		w.connections = `rates: {url: "file:."}`
		w.csv("rates", "Rates", "", "id,rate", "1,0.5")
		job, _ := w.job("blocks: [lookup: {from: rates.rates, as: rate, match: {id: r.id}}]")
		outlines, err := job.Check(w.Context())
		w.must(err)
		const expected = "rates.rates: line 1 was skipped as a title"
		if notes := fmt.Sprint(outlines[0].Notes); !strings.Contains(notes, expected) {
			w.Errorf("the notes are %s, expected %q", notes, expected)
		}
	})
}
