package mapping_test

import (
	"path/filepath"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

func TestMapReadsInt96AsADeclaredInstant(t *testing.T) {
	once(t, func(w *world) {
		const julianDay = 2461407
		rows := []struct{ At deprecated.Int96 }{{deprecated.Int96{0, 0, julianDay}}}
		w.must(pq.WriteFile(filepath.Join(w.dir, "events.parquet"), rows))
		w.dst.Exec("CREATE TABLE out (moment TEXT)")
		w.play(`query: {from: files.events, as: r, types: {At: timestamptz}}
blocks:
- create: {into: dst.out, set: {moment: r.At}}`).expect(1, 0)
		w.dst.Expect("SELECT moment FROM out", "2027-01-01 00:00:00+00:00")
	})
}
