package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

// The server parses the literals and prints what was written, so neither half of a codec can cover for the other.
func TestNumbersAndTimesAreReadAndWrittenAsTheServerSpellsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(most int) string { // rich in zeros, which the binary form leaves out
		text := make([]byte, 1+random.IntN(most))
		for i := range text {
			text[i] = "0000000123456789"[random.IntN(16)]
		}
		return string(text)
	}
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	clock := func() string {
		return fmt.Sprintf("%02d:%02d:%02d.%s", random.IntN(24), random.IntN(60), random.IntN(60), digits(6))
	}
	dated := func(mostYears int, rest string) string {
		year, era := 1+random.IntN([]int{3000, mostYears}[random.IntN(2)]), ""
		if year < 4700 {
			era = pick("", "", " BC")
		}
		return fmt.Sprintf("%04d-%02d-%02d%s%s", year, 1+random.IntN(12), 1+random.IntN(28), rest, era)
	}
	db := testenv.Postgres(t)
	db.Exec("SET TIME ZONE 'UTC'")
	s := open(t, connector.Config{URL: db.URL, Access: connector.ReadWrite})
	for _, c := range []struct {
		declared string
		draw     func() string
		edges    []string
	}{
		{
			"numeric", func() string {
				return pick("", "-") + digits(30) + pick("", "."+digits(30)) + pick("", "", "e-21", "e17")
			},
			[]string{"0", "0.000", "NaN", "10000", "0.0001", "0.00001", "1e-16383", "9e131071"},
		},
		{"numeric(20,7)", func() string { return pick("", "-") + digits(13) + "." + digits(7) }, nil},
		{"date", func() string { return dated(5_000_000, "") }, []string{"infinity", "-infinity", "4714-11-24 BC", "5874897-12-31", "0001-02-29 BC"}},
		{"time", clock, []string{"00:00", "24:00"}},
		{"timestamp", func() string { return dated(294_000, " "+clock()) }, []string{"infinity", "-infinity", "4714-11-24 BC", "294276-12-31 23:59:59.999999", "1999-12-31 23:59:59.999999"}},
		{"timestamptz", func() string { return dated(294_000, " "+clock()+pick("+00", "-11:30", "+14")) }, []string{"infinity", "1969-12-31 23:59:59.5+00"}},
	} {
		t.Run(c.declared, func(t *testing.T) {
			literals := c.edges
			for range 2000 {
				literals = append(literals, c.draw())
			}
			db.Exec(fmt.Sprintf(`DROP TABLE IF EXISTS given, written; CREATE TABLE written (id bigint, v %s);
				CREATE TABLE given AS SELECT id, v::%[1]s FROM unnest('{"%s"}'::text[]) WITH ORDINALITY AS u(v, id)`, c.declared, strings.Join(literals, `","`)))
			rows, err := s.Execute(t.Context(), "SELECT id, v FROM given ORDER BY id")
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range strings.Split(db.Query("SELECT v FROM given ORDER BY id"), "\n") {
				if got := strings.Replace(rows.Cell(i, 1).String(), "+00:00", "+00", 1); got != want {
					t.Fatalf("%.100s was read as %.100s", want, got)
				}
			}
			write(t, s, "written", rows)
			db.Expect("SELECT g.v, w.v FROM given g FULL JOIN written w USING (id) WHERE g.v::text IS DISTINCT FROM w.v::text")
		})
	}
}

func write(t *testing.T, target connector.Target, table string, rows record.Batch) {
	t.Helper()
	e, err := target.Describe(t.Context(), table)
	if err == nil {
		err = target.Transact(t.Context(), func() error {
			_, err := target.Write(t.Context(), connector.Write{Op: connector.Create, Entity: e, Columns: e.Columns, Rows: rows})
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
}
