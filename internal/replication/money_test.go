package replication_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestMoneyArrivesAsExactDecimal(t *testing.T) {
	for _, c := range []struct{ sourceLocale, targetLocale, amount, expectedTypes string }{
		{"ja_JP.UTF-8", "C", "1500", "numeric|numeric|numeric[]|numeric[]"},
		{"ar_BH.UTF-8", "de_DE.UTF-8", "0.005", "numeric|numeric|numeric[]|numeric[]"},
		{"C", "de_DE.UTF-8", "1234.05", "money|money|money[]|money[]"},
		{"de_DE.UTF-8", "de_DE.UTF-8", "1234.05", "money|money|money[]|money[]"},
	} {
		t.Run(c.sourceLocale+" to "+c.targetLocale, func(t *testing.T) {
			once(t, []pair{sqliteToSQLite}, func(w *world) {
				w.src = testenv.PostgresWithMonetaryLocale(w, c.sourceLocale)
				w.dst = testenv.PostgresWithMonetaryLocale(w, c.targetLocale)
				w.src.Exec(fmt.Sprintf(`CREATE DOMAIN price AS money;
					CREATE TABLE scalars (amount money PRIMARY KEY, price price);
					CREATE TABLE arrays (amount money PRIMARY KEY, price price, amounts money[], prices price[]);
					INSERT INTO arrays SELECT m, m, ARRAY[m, NULL], ARRAY[m]
					FROM generate_series(-2, 2) AS factor, CAST(factor * %s AS money) AS m;
					INSERT INTO scalars SELECT amount, price FROM arrays`, c.amount))
				for range 2 {
					w.sync("").completes(10, 0)
					w.verifies("")
					w.expectSame("SELECT amount::numeric, price::numeric FROM scalars ORDER BY 1")
					w.expectSame(`SELECT amount::numeric, price::numeric, amounts::numeric[], prices::numeric[]
						FROM arrays ORDER BY 1`)
					w.src.Exec("UPDATE scalars SET price = amount * 3; UPDATE arrays SET prices = amounts")
				}
				w.dst.Expect(`SELECT DISTINCT pg_typeof(amount), pg_typeof(price), pg_typeof(amounts), pg_typeof(prices)
					FROM arrays`, c.expectedTypes)

				w.dst = testenv.SQLite(w)
				w.sync("entities: [{name: arrays, where: 'amount::numeric = "+c.amount+"'}]").completes(1, 0)
				w.dst.Expect("SELECT amount, amounts FROM arrays", fmt.Sprintf("%s|{%[1]s,NULL}", c.amount))
			})
		})
	}
}

func TestMoneyTargetRejectsAmountsThatWouldChange(t *testing.T) {
	once(t, []pair{pgToPG}, func(w *world) {
		w.dst = testenv.PostgresWithMonetaryLocale(w, "de_DE.UTF-8")
		w.dst.Exec("CREATE TABLE t (id int PRIMARY KEY, amount money, amounts money[])")
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, amount numeric, amounts numeric[]);
			INSERT INTO t VALUES (1, 12.5, '{1.5,-2}'), (2, 0.005, NULL), (3, 1, '{0.005}'),
			                     (4, 92233720368547758.08, NULL), (5, 'NaN', NULL)`)
		w.sync("").completes(5, 4)
		w.expectFailures("id=2…amount…rounded", "id=3…amounts…rounded", "id=4…out of range", "id=5…out of range")
		w.dst.Expect("SELECT amount::numeric, amounts::numeric[] FROM t", "12.50|{1.50,-2.00}")
	})
}

func TestNetChangeCopiesMoneyAgainWhenItsScaleChanges(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		const settings = "entities: [{name: t, net_change: version, lookback: 0s}]"
		w.src = testenv.PostgresWithMonetaryLocale(w, "ja_JP.UTF-8")
		w.src.Exec(`SET lc_monetary = 'ja_JP.UTF-8'; CREATE TABLE t (id int PRIMARY KEY, amount money, version int);
			INSERT INTO t VALUES (1, 1500, 1), (2, 250, 2)`)
		w.dst.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, amount TEXT, version INTEGER)")
		w.sync(settings).completes(2, 0)
		w.src.Exec("ALTER DATABASE " + w.src.Query("SELECT current_database()") + " SET lc_monetary = 'C'")
		w.sync(settings).completes(2, 0)
		w.dst.Expect("SELECT amount FROM t ORDER BY id", "15.00", "2.50")
	})
}

func TestSingleAmountKeepsItsValueInAnInheritanceParent(t *testing.T) {
	once(t, []pair{pgToPG}, func(w *world) {
		w.dst = testenv.PostgresWithMonetaryLocale(w, "de_DE.UTF-8")
		w.dst.Exec("CREATE TABLE t (id int PRIMARY KEY, amount money); CREATE TABLE child () INHERITS (t)")
		w.src.Exec("CREATE TABLE t (id int PRIMARY KEY, amount numeric); INSERT INTO t VALUES (1, 12.5)")
		w.sync("").completes(1, 0)
		w.dst.Expect("SELECT amount::numeric FROM t", "12.50")
	})
}
