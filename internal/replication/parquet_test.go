package replication_test

import (
	"os"
	"path/filepath"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

func writeParquet[T any](w *world, name string, rows ...T) {
	w.Helper()
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(pq.WriteFile(path, rows))
}

type idRow struct {
	ID int64 `parquet:"id"`
}

func TestPartitionedDirectoryIsOneEntityWithPartitionColumns(t *testing.T) {
	each(t, files[:1], func(w *world) {
		writeParquet(w, "customers.parquet", idRow{9})
		writeParquet(w, "archive/customers.parquet", idRow{8})
		writeParquet(w, "orders.parquet/year=2026/zip=007/a.parquet", idRow{1})
		writeParquet(w, "orders.parquet/year=2027/zip=a%2Fb/a.parquet", idRow{2}, idRow{3})
		writeParquet(w, "orders.parquet/year=2027/zip=__HIVE_DEFAULT_PARTITION__/a.parquet", idRow{4})
		writeParquet[idRow](w, "orders.parquet/year=2027/zip=x/empty.parquet")
		writeParquet(w, "orders.parquet/_temporary/a.parquet", idRow{5})
		w.writeFile("orders.parquet/_SUCCESS", "")
		writeParquet(w, "visits/day=2027-01-31/a.parquet", idRow{6})
		const settings = "deletes: mirror\nentities: [{name: '*', key: id}]"
		w.sync(settings).completes(6, 0).says("not copied unless named as an entity: directory archive")
		w.expectTables("customers", "orders", "visits")
		w.dst.Expect("SELECT id, year + 1, zip FROM orders ORDER BY id",
			"1|2027|007", "2|2028|a/b", "3|2028|a/b", "4|2028|∅")
		w.dst.Expect("SELECT id, (day + 1)::text FROM visits", "6|2027-02-01")
		w.verifies(settings)

		w.must(os.RemoveAll(filepath.Join(w.dir, "orders.parquet/year=2026")))
		w.sync(settings).completes(5, 0).says("1 deleted")
		w.sync("entities: [archive]").completes(1, 0)
	})
}

func TestPartitionedDirectoryCanBeTheSourceURL(t *testing.T) {
	once(t, files[1:], func(w *world) {
		const settings = "entities: [{name: orders, net_change: file}]"
		w.inlet, w.sourceKeys = "file:orders", ", settle: 0s"
		writeParquet(w, "orders/year=2026/a.parquet", idRow{1})
		w.sync(settings).completes(1, 0)
		writeParquet(w, "orders/year=2027/a.parquet", idRow{2})
		w.sync(settings).completes(1, 0)
		w.dst.Expect("SELECT id, year FROM orders ORDER BY id", "1|2026", "2|2027")

		w.writeFile("orders/_delta_log", "")
		w.sync(settings).fails("Delta Lake", "deleted rows")
		w.dst, w.outlet = nil, "file:orders/year=2028/a.parquet"
		w.must(os.Remove(filepath.Join(w.dir, "orders/_delta_log")))
		w.sync("").fails("is the source")
	})
}

func TestInt96LoadsAsATimestampOrAsAnInstant(t *testing.T) {
	once(t, files[:1], func(w *world) {
		type row struct{ Local, Zoned, Declared deprecated.Int96 }
		const nanosecondsOfDay, julianDay = 1_000_000_000, 2461407
		stored := deprecated.Int96{nanosecondsOfDay, 0, julianDay}
		writeParquet(w, "t.parquet", row{stored, stored, stored})
		w.dst.Exec("CREATE TABLE t (local timestamp, zoned timestamptz, declared timestamptz)")
		const settings = "entities: [{name: t, columns: {declared: {type: timestamptz}}}]"
		w.sync(settings).completes(1, 0)
		w.dst.Expect("SELECT local::text, zoned::text, declared::text FROM t",
			"2027-01-01 00:00:01|2027-01-01 00:00:01+00|2027-01-01 00:00:01+00")
		w.verifies(settings)
	})
}
