package replication_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/replication"
)

func TestCheckGivesThePlanAndWritesNothing(t *testing.T) {
	scripted(t, []pair{sqliteToPG}, func(w *world) {
		w.src.Numbers("n", 3)
		w.src.Numbers("wrong", 1)
		got, err := w.job("entities: [{name: n, into: m, columns: {note: {into: words}}}, {name: wrong, where: nonsense > 1}]").Check(w.Context())
		want := replication.Outline{
			Name: "n", Into: "m", Creates: true, Key: []string{"id"}, Deletes: "mirror", Rows: 3, Notes: []string{},
			Columns: []replication.ColumnOutline{{Name: "id", Into: "id", Type: "bigint"}, {Name: "note", Into: "words", Type: "text"}},
		}
		if err != nil || len(got) != 2 || !reflect.DeepEqual(got[0], want) || !strings.Contains(got[1].Problem, "nonsense") {
			w.Errorf("Check gave %+v, %v", got, err)
		}
		w.dst.Expect("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
	})
}

func TestOnlyARunCreatesASQLiteFile(t *testing.T) {
	scripted(t, []pair{{"csv", "sqlite"}}, func(w *world) {
		w.csv("t", "id", "1")
		w.dst.URL = "sqlite:new.db"
		job := w.job("")
		outlines, err := job.Check(w.Context())
		if err = errors.Join(err, job.CheckResume(w.Context(), w.store, "run")); err != nil || outlines[0].Problem != "" {
			w.Errorf("the checks gave %+v, %v", outlines, err)
		}
		if _, err := os.Stat(filepath.Join(w.dir, "new.db")); err == nil {
			w.Error("a check created the file")
		}
		w.sync("").completes(1, 0)
	})
}

func TestAMisspeltEntityIsNamedWithTheNearest(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("orders", 1)
		r := w.sync("entities: [ordres]")
		r.fails(`"ordres"`, "orders")
		if missing, ok := errors.AsType[*definition.PartError](r.err); !ok || !strings.HasPrefix(missing.Path, "entities/") {
			w.Errorf("the error is %#v", r.err)
		}
	})
}

func TestAnEmptySourceGivesEmptyTables(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Exec("CREATE TABLE bare (v TEXT); CREATE TABLE keyed (id INTEGER PRIMARY KEY)")
		w.sync("").completes(0, 0)
		w.expectTables("bare", "keyed")
	})
}
