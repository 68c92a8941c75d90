package postgres_test

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

func TestNowIsInTheSessionsZoneWithItsRules(t *testing.T) {
	s := open(t, connector.Config{URL: testenv.Postgres(t).URL})
	for zone, want := range map[string]string{"Europe/Berlin": "[+01:00 +02:00]", "UTC+3": "[-03:00 -03:00]"} {
		if _, err := s.Execute(t.Context(), "SET TIME ZONE '"+zone+"'"); err != nil {
			t.Fatal(err)
		}
		now, err := s.Now(t.Context())
		if err != nil || time.Since(now).Abs() > time.Hour/2 {
			t.Fatalf("it is %v, %v", now, err)
		}
		offset := func(month time.Month) string {
			return time.Date(2026, month, 1, 0, 0, 0, 0, now.Location()).Format("-07:00")
		}
		expect(t, zone, []string{offset(time.January), offset(time.July)}, want)
	}
}

func TestPrepareKnowsEveryWayToQuoteASemicolon(t *testing.T) {
	s := open(t, connector.Config{URL: testenv.Postgres(t).URL})
	prepared, err := s.Prepare(t.Context(), `SELECT E'\';' AS a, $$;$$ AS b$$, $q$ $$; $q$ AS c /* /* ; */ ; */, '\' AS d, $1::interval AS e;`)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "arguments, columns and the last type", []any{prepared.Args, connector.Names(prepared.Columns), prepared.Columns[4].Type.Native}, "[1 [a b$$ c d e] interval]")
}

func TestAScanLeavesThePlannerAsItWas(t *testing.T) {
	db := testenv.Postgres(t)
	db.Numbers("t", 3)
	s := open(t, connector.Config{URL: db.URL})
	e := describe(t, s)
	cursor, err := s.Scan(t.Context(), connector.Query{Entity: e, Columns: e.Columns, Key: e.Key})
	if err == nil {
		_, err = cursor.Next(t.Context(), connector.Limit{Rows: 9, Bytes: 1 << 20})
	}
	if err != nil || cursor.Close() != nil {
		t.Fatal(err)
	}
	rows, err := s.Execute(t.Context(), "SHOW enable_hashjoin")
	if err != nil || rows.Cell(0, 0).Raw() != "on" {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestKeptStatementsAreBoundedAndOutliveNoChangeToATable(t *testing.T) {
	db := testenv.Postgres(t)
	db.Numbers("t", 1)
	s := open(t, connector.Config{URL: db.URL})
	run := func(sql string) error {
		_, err := s.Execute(t.Context(), sql, record.NewInt(1))
		return err
	}
	const all = "SELECT * FROM t WHERE id = $1"
	for i := range 1200 {
		sql := all
		if i < 400 {
			sql = fmt.Sprint("SELECT $1 + ", i)
		}
		if err := run(sql); err != nil {
			t.Fatal(err)
		}
	}
	if rows, err := s.Execute(t.Context(), "SELECT count(*) FROM pg_prepared_statements"); err != nil || rows.Cell(0, 0).Int() > 200 {
		t.Errorf("the server keeps %v, %v", rows, err)
	}
	db.Exec("ALTER TABLE t ADD COLUMN more int")
	expect(t, "passing, and then", []any{connector.IsPassing(run(all)), run(all)}, "[true <nil>]")
}
