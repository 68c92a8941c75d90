package conformance

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

const customers = 50_000

// workload is some rows, taken in windows within one transaction.
type workload struct{ rows, window int }

var (
	bulk   = workload{rows: 75_000, window: 5000}
	singly = workload{rows: 2000, window: 1}
)

// measure gives do each window of the rows, with the table t. The statements make t beside the table customers.
func (w workload) measure(b *testing.B, statements string, row func(i int) []record.Value, do func(session, *connector.Entity, record.Batch) error) {
	var cells []record.Value
	for i := range w.rows {
		cells = append(cells, row(i)...)
	}
	rows := record.NewBatch(len(cells)/w.rows, cells)
	for name, newDB := range testenv.Systems {
		b.Run(name, func(b *testing.B) {
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			db := newDB(b)
			db.Numbers("customers", customers)
			s, err := systems.OpenTarget(b.Context(), connector.Config{URL: db.URL, Access: connector.ReadWrite})
			must(err)
			defer s.Close()
			for b.Loop() {
				b.StopTimer()
				db.Exec("DROP TABLE IF EXISTS t; " + statements)
				e, err := s.Describe(b.Context(), "t")
				must(err)
				b.StartTimer()
				must(s.Transact(b.Context(), func() (err error) {
					for lo := 0; lo < w.rows && err == nil; lo += w.window {
						err = s.Try(b.Context(), func() error { return do(s.(session), e, rows.Slice(lo, lo+w.window)) })
					}
					return err
				}))
			}
		})
	}
}

func BenchmarkLookup(b *testing.B) {
	for _, c := range []struct {
		name, index string
		workload
	}{{"bulk", "PRIMARY KEY", bulk}, {"unindexed", "", bulk}, {"singly", "PRIMARY KEY", singly}} {
		b.Run(c.name, func(b *testing.B) {
			c.measure(b, "CREATE TABLE t (id BIGINT "+c.index+", note TEXT); INSERT INTO t SELECT * FROM customers",
				func(i int) []record.Value { return []record.Value{record.NewInt(int64(1 + i*7919%customers))} },
				func(s session, e *connector.Entity, rows record.Batch) error {
					_, err := s.Lookup(b.Context(), connector.Lookup{Entity: e, Match: e.Columns[:1], Values: rows, Columns: e.Columns, Most: 2})
					return err
				})
		})
	}
}

func BenchmarkUpsert(b *testing.B) {
	// Each constraint refuses one row in a hundred.
	for _, c := range []struct {
		name, constraint string
		workload
	}{
		{"bulk", "", bulk}, {"singly", "", singly}, {"check", ", CHECK (priority <> 'bad')", bulk},
		{"unique", ", UNIQUE (customer)", bulk}, {"foreign", ", FOREIGN KEY (parent) REFERENCES customers (id)", bulk},
	} {
		invoice := func(i int) []record.Value {
			customer, priority, parent := i, "normal", int64(1)
			if i%100 == 99 {
				customer, priority, parent = i-1, "bad", 0
			}
			return []record.Value{
				record.NewInt(int64(i)), record.NewText(fmt.Sprintf("Customer %032d", customer)), record.NewText("DE"),
				record.NewDecimal(fmt.Sprint(i, ".25")), record.NewText(priority), record.NewInt(parent),
			}
		}
		b.Run(c.name, func(b *testing.B) {
			c.measure(b, "CREATE TABLE t (id BIGINT PRIMARY KEY, customer TEXT, country CHAR(2), amount NUMERIC(12,2), priority TEXT, parent INTEGER"+c.constraint+")",
				invoice, func(s session, e *connector.Entity, rows record.Batch) error {
					_, err := s.Write(b.Context(), connector.Write{Op: connector.Upsert, Entity: e, Columns: e.Columns, Rows: rows, Match: e.Key, Distinct: true, Salvage: true})
					return err
				})
		})
	}
}

func BenchmarkCreate(b *testing.B) {
	order := func(i int) []record.Value {
		return []record.Value{
			record.NewInt(int64(i)), record.NewInt(int64(i * 7919 % customers)), record.NewText("paid"), record.NewText(fmt.Sprint("user", i, "@example.com")),
			record.NewText(fmt.Sprintf("%065d", i)), record.NewDate(int64(i % 2000)), record.NewClock(record.Timestamp, int64(i), 137_000),
		}
	}
	bulk.measure(b, "CREATE TABLE t (id INTEGER PRIMARY KEY, customer BIGINT, status TEXT, email TEXT, note TEXT, day DATE, at TIMESTAMP)",
		order, func(s session, e *connector.Entity, rows record.Batch) error {
			_, err := s.Write(b.Context(), connector.Write{Entity: e, Columns: e.Columns, Rows: rows})
			return err
		})
}
