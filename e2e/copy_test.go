package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

func (u *user) open(name string) *testenv.DB {
	u.t.Helper()
	return testenv.Connect(u.t, "sqlite:"+filepath.Join(u.dir, name))
}

func TestTheExampleRunsAndRunsAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"shop.yaml", "csv/customers.csv", "csv/products.csv", "csv/orders.csv"} {
		u.write("shop/"+name, read(t, filepath.Join(testenv.Root(), "examples", "shop", name)))
	}
	contains(t, u.sluice(exitCompleted, "check", "shop/shop.yaml").stdout.String(), "orders -> new table orders, key (id)", "postcode TEXT")
	u.expectNothingWritten("shop/shop.db")

	contains(t, u.sluice(exitCompleted, "run", "shop/shop.yaml").stdout.String(), "shop-example: CompletedSuccessfully, 17 records")
	db := u.open("shop/shop.db")
	db.Expect("SELECT company, postcode FROM customers WHERE id IN (3, 5)", "Café Modèle|06000", "Mercado Ejemplo|"+testenv.Null)
	db.Expect("SELECT amount, note FROM orders WHERE id = 1004", "18.7|Ring twice,\nthen wait")

	u.write("shop/csv/products.csv", "sku,name,price\nFL-01,Rye,22.00\nFL-02,Wheat,18.90\nOL-01,Oil,47.00\nYE-01,Yeast,3.10\n")
	u.sluice(exitCompleted, "run", "shop/shop.yaml")
	db.Expect("SELECT sku, price FROM products ORDER BY sku", "FL-01|22.00", "FL-02|18.90", "OL-01|47.00", "YE-01|3.10")
}

func (u *user) expectNothingWritten(path string) {
	u.t.Helper()
	if _, err := os.Stat(filepath.Join(u.dir, path)); err == nil {
		u.t.Errorf("%s was written", path)
	}
}

// dump returns every value of a database as its own client prints it, and each table's key.
func dump(db *testenv.DB) string {
	tables := "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_sluice_*'"
	columns := "SELECT 'CAST(' || name || ' AS TEXT)' FROM pragma_table_info('%s')"
	key := "SELECT name FROM pragma_table_info('%s') WHERE pk > 0 ORDER BY pk"
	if db.IsPostgres() {
		tables = `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND NOT starts_with(tablename, '_sluice_')`
		columns = `SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = '"%s"'::regclass AND attnum > 0 ORDER BY attnum`
		key = `SELECT attname FROM pg_index, unnest(indkey) WITH ORDINALITY k(n, place), pg_attribute
			WHERE indrelid = '"%s"'::regclass AND indisprimary AND attrelid = indrelid AND attnum = n ORDER BY place`
	}
	var lines []string
	for table := range strings.SplitSeq(db.Query(tables), "\n") {
		lines = append(lines, fmt.Sprintf("%s key %q", table, db.Query(fmt.Sprintf(key, table))))
		selected := strings.ReplaceAll(db.Query(fmt.Sprintf(columns, table)), "\n", ", ")
		for row := range strings.SplitSeq(db.Query(fmt.Sprintf("SELECT %s FROM %q", selected, table)), "\n") {
			lines = append(lines, table+" "+row)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestChinookArrivesValueForValue(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{{"postgres", "postgres"}, {"postgres", "sqlite"}, {"sqlite", "postgres"}} {
		t.Run(pair[0]+" to "+pair[1], func(t *testing.T) {
			t.Parallel()
			u, source, target := newUser(t), chinook(t, pair[0]), testenv.Systems[pair[1]](t)
			want := strings.Split(dump(source), "\n")
			for range 2 {
				equal(t, "the counts", u.sluice(exitCompleted, "copy", source.URL, target.URL, "--json").run().Counts, wire.Counts{Processed: chinookRows})
				got := strings.Split(dump(target), "\n")
				equal(t, "the lines of the dump", len(got), len(want))
				for i := range min(len(got), len(want)) {
					if got[i] != want[i] {
						t.Fatalf("the target has\n%s\nand the source\n%s", got[i], want[i])
					}
				}
			}
		})
	}
}

func TestFailedRecordsAreListedAndOtherEntitiesGoOn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	db := u.open("out.db")
	db.Exec("CREATE TABLE b (id INTEGER PRIMARY KEY, qty INTEGER CHECK (qty > 0))")
	u.write("in/b.csv", "id,qty\n1,5\n2,0\n3,\x1b[2Jmany\n4,1,extra\n5,7\n")
	copyAll := []string{"copy", "file:in", "sqlite:out.db", "--name", "stock", "--json"}
	equal(t, "the counts", u.sluice(exitFailedRecords, copyAll...).run().Counts, wire.Counts{Processed: 5, Failed: 3})
	db.Expect("SELECT id FROM b", "1", "5")

	listing := u.sluice(exitCompleted, "failed", "stock").stdout.String()
	contains(t, listing, "line 3, id=2", "CHECK constraint", "line 4", "not a number", "line 5", "3 fields")
	equal(t, "an escape character in the listing", strings.Contains(listing, "\x1b"), false)
	failed := decode[[]struct{ Record struct{ ID, Qty any } }](u.sluice(exitCompleted, "failed", "stock", "--json"))
	equal(t, "the second failed record", fmt.Sprint(failed[1].Record), "{3 \x1b[2Jmany}")

	u.write("in/a.csv", "1,2\n3,4\n")
	u.write("in/b.csv", "id,qty\n2,9\n")
	p := u.sluice(exitFailed, copyAll...)
	contains(t, p.stderr.String(), "a.csv", "header: false")
	equal(t, "the entity after the one that failed", p.run().Steps[1].Result, wire.CompletedSuccessfully)
	db.Expect("SELECT id FROM b", "1", "2", "5")
	contains(t, u.sluice(exitCompleted, "failed", "stock").stdout.String(), "no failed records")
	contains(t, u.sluice(exitCompleted, "failed", "stock", "--all").stdout.String(), "(outdated)")
}
