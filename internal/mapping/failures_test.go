package mapping_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

const twoWrites = `blocks:
- create: {into: dst.audit, set: {id: r.id}}
- create: {into: dst.out, set: {id: r.id, note: r.note}}
- let: {x: 1 / (r.id - 700)}
- create: {into: dst.last, set: {id: r.id}}`

func twoTargets(w *world) {
	w.src.Numbers("n", 1000)
	w.dst.Exec("CREATE TABLE audit (id INTEGER); CREATE TABLE out (id INTEGER, note TEXT, CHECK (id <> 550 OR note = 'mended')); CREATE TABLE last (id INTEGER)")
}

func TestAFailedRecordLeavesNothingBehindAndIsReprocessedOnce(t *testing.T) {
	each(t, func(w *world) {
		twoTargets(w)
		w.play(twoWrites).expect(1000, 2)
		w.expectFailed("id=550; 2 create dst.out;", "id=700; 3 let; x:")
		for _, table := range []string{"audit", "out", "last"} {
			w.dst.Expect("SELECT count(*), count(DISTINCT id), sum(id) FROM "+table, "998|998|499250")
		}

		w.src.Exec("DELETE FROM n") // the record is kept whole
		corrected := strings.Replace(twoWrites, "1 / (r.id - 700)", "1", 1)
		w.reprocess(corrected).expect(2, 1)
		w.expectFailed("id=550;")
		corrected = strings.Replace(corrected, "r.note", `'"mended"'`, 1)
		w.reprocess(corrected).expect(1, 0)
		w.reprocess(corrected).expect(0, 0)
		w.dst.ExpectExact("audit", 1000)
		w.dst.ExpectExact("last", 1000)
	})
}

func TestReprocessSkipsWhatALaterRunHandledAndSparesAResume(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 1000)
		w.dst.Exec("CREATE TABLE out (id INTEGER)")
		w.play("blocks:\n- {if: 'r.id in [2, 999]', then: [{fail: '\"not yet\"'}]}").expect(1000, 2)

		const mended = "blocks: [{create: {into: dst.out, set: {id: r.id}}}]"
		later := w.start(mended).until(func() bool { return w.dst.Query("SELECT count(*) >= 2 FROM out") != w.dst.Query("SELECT 1 = 0") })
		w.reprocess(mended).expect(1, 0)
		w.dst.Exec("DELETE FROM out WHERE id = 999")
		later.renew().finish().expect(1000, 0)
		w.dst.ExpectExact("out", 1000)
	})
}

func TestOnErrorIgnoreLetsTheRecordGoOn(t *testing.T) {
	once(t, func(w *world) {
		twoTargets(w)
		w.play(strings.NewReplacer("note: r.note}", "note: r.note}, on_error: ignore", "700)}", "700), on_error: ignore}").Replace(twoWrites)).expect(1000, 0)
		w.dst.ExpectExact("last", 1000)
		w.dst.Expect("SELECT count(*) FROM out", "999")
	})
}

func TestAFaultThatFailsEveryRecordEndsTheRunEarly(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight, crashing}, func(w *world) {
		w.src.Numbers("n", 1000)
		w.dst.Exec("CREATE TABLE out (id INTEGER CHECK (id < 0))")
		const create = "- create: {into: dst.out, set: {id: r.id}}"
		w.play("blocks:\n"+create).expectError("100 records failed before any got through").expectCounts(100, 100)
		w.play("blocks:\n- {if: r.id % 4 == 0, then: [continue]}\n" + create).expectError("100 records failed")
		w.play("blocks:\n- {if: r.id % 5 > 0, then: [continue]}\n"+create).expect(1000, 200)

		w.settings = "max_failed: 100%"
		w.play("blocks:\n"+create).expect(1000, 1000)
		w.settings = "max_failed: 5"
		if r := w.play("blocks:\n" + create); !errors.Is(r.err, step.ErrTooManyFailed) {
			w.Errorf("the error is %v", r.err)
		}
	})
}

func TestAFaultInTheDefinitionHasItsLineAndWritesNothing(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 1)
		w.src.Exec("CREATE TABLE keyless (x TEXT)")
		w.dst.Exec("CREATE TABLE out (id INTEGER NOT NULL, day DATE)")
		for block, want := range map[string]string{
			"create: {into: dst.out, set: {id: r.idd}}":                               `(did you mean "id"?)`,
			"create: {into: dst.ot, set: {id: r.id}}":                                 `no table or file "ot" (did you mean "out"?)`,
			"create: {into: dst.out, set: {id: 1, dai: nil}}":                         `dst.out has no column "dai" (did you mean "day"?)`,
			"create: {into: dst.out, set: {day: nil}}":                                "dst.out needs a value for id",
			"create: {into: dst.out, set: {id: 1, day: r.id}}":                        "the formula gives",
			"create: {into: dst.out, set: {id: 1, day: 2027-01-31}}":                  `'"2027-01-31"'`,
			"{if: r.note, then: [continue]}":                                          "text",
			"for_each: {in: r.id, as: x, blocks: [continue]}":                         "needs a list",
			"execute: {connection: dst, sql: 'SELECT 1 WHERE 1 = $1'}":                "takes 1 arguments",
			"execute: {connection: dst, sql: 'DELETE FROM out; COMMIT'}":              "",
			`exit: {error: '"bad " + r.nte'}`:                                         `(did you mean "note"?)`,
			"create: {into: dst.out, set: {id: 1, day: now()}}":                       "toZone",
			"wait: {until: r.id}":                                                     "needs a timestamptz",
			"for_each: {in: [1], as: x, blocks: [{let: {r: x}}]}":                     "another kind of value",
			"{if: true, then: [{let: {x: r}}], else: [{let: {x: 1}}]}\n- let: {y: x}": "x",
		} {
			job, file := w.job("blocks:\n- let: {a: 1}\n- " + block)
			_, err := job.Order(w.Context(), step.Installation{})
			part, ok := errors.AsType[*definition.PartError](err)
			if !ok || !strings.Contains(err.Error(), want) {
				w.Errorf("%s: got %v, want %q", block, err, want)
			} else if placed, _ := errors.AsType[*definition.Error](file.Errorf(part.Path, "")); placed.Line != 10+strings.Count(block, "\n") {
				w.Errorf("%s: %s is on line %d", block, part.Path, placed.Line)
			}
		}
		w.play("query: {from: src.keyless, as: r}\nblocks: [continue]").expectError("set key")
		if _, err := w.dst.Try("SELECT 1 FROM _sluice_checkpoints"); err == nil {
			w.Error("the target was written to")
		}
	})
}

func TestASecondDatabaseRepeatsNothingAfterAStop(t *testing.T) {
	on(t, []string{"sqlite", "postgres"}, []way{straight, stopped}, func(w *world) {
		w.src.Numbers("n", 30)
		w.src.Exec("CREATE TABLE sent (id INTEGER CHECK (id <> 7))")
		w.dst.Exec("CREATE TABLE out (id INTEGER); CREATE TABLE last (id INTEGER CHECK (id <> 9))")
		w.play(`blocks:
- create: {into: dst.out, set: {id: r.id}}
- create: {into: src.sent, set: {id: r.id}}
- create: {into: dst.last, set: {id: r.id}}`).expect(30, 2)
		w.src.Expect("SELECT count(*), sum(id) FROM sent", "28|449")
		w.dst.Expect("SELECT count(*), sum(id) FROM out", "28|449")
	})
}

func TestTwoSchemasOfADatabaseCommitTogether(t *testing.T) {
	on(t, []string{"postgres"}, []way{crashing}, func(w *world) {
		w.src.Numbers("n", 600)
		other := w.dst.Query("SELECT current_schema()") + "_other"
		w.dst.Exec("CREATE TABLE out (id int PRIMARY KEY); CREATE SCHEMA " + other + "; CREATE TABLE " + other + ".lines (id int REFERENCES out)")
		w.connections = "other: {url: '" + w.dst.URL + "', schema: " + other + "}"
		w.play("blocks:\n- create: {into: dst.out, set: {id: r.id}}\n- create: {into: other.lines, set: {id: r.id}}").expect(600, 0)
		w.dst.ExpectExact(other+".lines", 600)
	})
}

func TestWideRecordsComeBackFromTheStoreAFewAtATime(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight}, func(w *world) {
		w.src.Numbers("n", 12)
		w.src.Exec("UPDATE n SET note = hex(zeroblob(400000))")
		w.play(`blocks: [{fail: '"not yet"'}]`).expect(12, 12)
		if r := w.reprocess("blocks: [continue]").expect(12, 0); r.mostRetaken > 6 {
			w.Errorf("%d records were in memory at once", r.mostRetaken)
		}
	})
}
