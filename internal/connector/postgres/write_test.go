package postgres_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/postgres"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv"
)

// rowsOf reads texts, row after row, into the columns' types.
func rowsOf(t *testing.T, columns []connector.Column, texts ...string) record.Batch {
	t.Helper()
	cells := make([]record.Value, len(texts))
	for i, text := range texts {
		var err error
		if cells[i], err = record.Convert(record.NewText(text), &columns[i%len(columns)].Type, record.Notation{}); err != nil {
			t.Fatal(err)
		}
	}
	return record.NewBatch(len(columns), cells)
}

// salvage commits a write, by default of every column of the table t, matched on id.
func salvage(t *testing.T, s *postgres.Session, w connector.Write, texts ...string) (written connector.Written) {
	t.Helper()
	if w.Entity = describe(t, s); w.Columns == nil {
		w.Columns = w.Entity.Columns
	}
	w.Rows, w.Match, w.Return, w.Distinct, w.Salvage = rowsOf(t, w.Columns, texts...), []string{"id"}, w.Entity.Columns, true, true
	if err := s.Transact(t.Context(), func() (err error) {
		written, err = s.Write(t.Context(), w)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return written
}

func refused(written connector.Written) []int { return slices.Sorted(maps.Keys(written.Rejections)) }

func TestAValueOfAnyTypeIsWrittenWholeOrRefused(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (a int, b text);
		CREATE DOMAIN price AS numeric(5,2) CHECK (VALUE > 0); CREATE DOMAIN bits AS bit(3)`)
	s := open(t, connector.Config{URL: db.URL, Access: connector.ReadWrite})
	for _, c := range []struct{ declared, good, bad string }{
		{"mood", "glad", "mad"}, {"mood[]", "{sad,NULL}", "{mad}"}, {"pair", `(1,"a b")`, "(x,)"}, {"price", "1.50", "-1"}, {"bits", "101", "1011"},
		{"bit(3)", "101", "1011"}, {"varchar(2)[]", "{ab}", "{abc}"}, {"box", "(1,1),(0,0)", "x"}, {"interval", "1 mon", "x"}, {"jsonb", `{"a": "\""}`, `"\u0000"`},
		{"char(3) CHECK (v <> 'b')", "a", "b"}, {"bytea CHECK (v <> '')", `\x005c22`, `\x`}, {"real CHECK (v > 0)", "0.1", "-Infinity"},
		{"timestamptz CHECK (v < 'infinity')", "0044-03-15 00:00:00.5+00:00 BC", "infinity"}, {"json CHECK (v::text <> '1')", `{"a":  1.10}`, "1"},
	} {
		for _, rows := range []int{2, 40} {
			db.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v " + c.declared + ")")
			texts := []string{"0", c.bad}
			for id := 1; id < rows; id++ {
				texts = append(texts, fmt.Sprint(id), c.good)
			}
			created := salvage(t, s, connector.Write{Op: connector.Create}, texts...)
			expect(t, c.declared+" refused", refused(created), "[0]")
			again := salvage(t, s, connector.Write{Op: connector.Upsert}, texts...)
			expect(t, c.declared+" again", []any{again.Outcomes[1:], again.Rejections}, fmt.Sprint([]any{make([]connector.Outcome, rows-1), created.Rejections}))
			if got, want := created.Returned.Rows.Cell(0, 1), again.Returned.Rows.Cell(0, 1); got != want || strings.TrimSpace(got.String()) != c.good {
				t.Errorf("%s: %s was returned as %s, and then as %s", c.declared, c.good, got, want)
			}
		}
	}
}

func TestSalvageNeedsNoRightToMakeTemporaryObjects(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 7)); GRANT ALL ON t TO PUBLIC; REVOKE TEMPORARY ON DATABASE " + db.Query("SELECT current_database()") + " FROM PUBLIC")
	s := open(t, connector.Config{URL: db.URL, Access: connector.ReadWrite})
	if _, err := s.Execute(t.Context(), "SET ROLE pg_monitor"); err != nil {
		t.Fatal(err)
	}
	var ids []string
	for id := range 40 {
		ids = append(ids, fmt.Sprint(id))
	}
	expect(t, "refused", refused(salvage(t, s, connector.Write{Op: connector.Upsert}, ids...)), "[7]")
}

func TestARowIsReturnedAsItsTriggerLeftIt(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`CREATE TABLE t (id text PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY);
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF new.id = 'raise' THEN RAISE 'no'; ELSIF new.id = 'drop' THEN RETURN NULL; END IF;
			new.id := upper(new.id); RETURN new; END $$;
		CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`)
	s := open(t, connector.Config{URL: db.URL, Access: connector.ReadWrite})
	written := salvage(t, s, connector.Write{Op: connector.Upsert}, "a", "1", "raise", "2", "drop", "3", "A", "4")
	expect(t, "rejections", written.Rejections, "map[1:no 2:the target's trigger or rule dropped it 3:the target does not let n change]")
	expect(t, "returned", []any{written.Returned.For, written.Returned.Rows.Row(0)}, "[[0] [A 1]]")
}

func TestARehearsalAdvancesNoSequenceOfAnyKind(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`CREATE SEQUENCE codes START 50 INCREMENT -10 MAXVALUE 50; CREATE TABLE t (v text, id serial, code text DEFAULT 'C-' || nextval('codes'));
		INSERT INTO t VALUES ('old', 7, '')`)
	s := open(t, connector.Config{URL: db.URL, Access: connector.ReadWrite})
	e := describe(t, s)
	var returned [][]record.Value
	undo := errors.New("undo")
	err := s.Transact(t.Context(), func() error {
		for range 2 {
			written, err := s.Write(t.Context(), connector.Write{Entity: e, Columns: e.Columns[:1], Rows: rowsOf(t, e.Columns[:1], "v"), Return: e.Columns, Rehearsal: true})
			if err != nil {
				return err
			}
			returned = append(returned, written.Returned.Rows.Row(0))
		}
		return undo
	})
	expect(t, "the rehearsal", []any{returned, err}, "[[[v 8 C-50] [v 9 C-40]] undo]")
	db.Expect("SELECT count(last_value) FROM pg_sequences", "0")
}
