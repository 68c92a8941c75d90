package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/step"
)

func TestCheckSaysWhichWayAMapRunsAndWhy(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.src.Numbers("n", 7200)
		w.dst.Exec(`CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES a); CREATE VIEW v AS TABLE a;
			CREATE TABLE audited (id int); CREATE TRIGGER t BEFORE UPDATE ON audited FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()`)
		const upsert, find = "{upsert: {into: dst.a, match: {id: r.id}}}", "{lookup: {from: dst.%s, as: x, match: {id: r.id}}}"
		for blocks, want := range map[string]string{
			upsert:                                             "true it reads nothing that it writes",
			fmt.Sprintf(find, "a") + ", " + upsert:             "true it reads dst.a and writes it",
			fmt.Sprintf(find, "v") + ", " + upsert:             "false it reads dst.v, which may show what the Map writes",
			"{create: {into: dst.audited, set: {id: 1}}}":      "false dst.audited has a trigger [a run from the start repeats its creates",
			"{delete: {into: dst.a, match: {id: 1}}}":          "false it deletes rows of dst.a",
			"{execute: {connection: dst, sql: TABLE a}}":       "false nothing shows what its execute touches",
			upsert + ", {create: {into: src.n, set: {id: 0}}}": "false src.n is in a second database",
			"{wait: 2s}": "false it has a Wait, and max_waiting is 1 [] 4h in all: 2s for each of 7200 records",
			"{if: r.id > 1, then: [{wait: 1m}]}]\nmax_waiting: 1000\n#": "true it reads nothing that it writes [] up to 8m in all",
		} {
			job, _ := w.job("blocks: [" + blocks + "]")
			outlines, err := job.Check(w.Context())
			w.must(err)
			if o := outlines[0]; !strings.HasPrefix(fmt.Sprintln(o.Windows, o.Why, o.Notes, o.Waits), want) {
				w.Errorf("%s: got %+v, want %s", blocks, o, want)
			}
		}
	})
}

func TestADryRunShowsEachBlockAndChangesNothing(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 10)
		w.dst.Exec("CREATE TABLE groups (id " + w.serial() + ", odd INTEGER); CREATE TABLE out (id INTEGER CHECK (id <> 2), of INTEGER); CREATE TABLE log (id INTEGER)")
		job, _ := w.job(`blocks:
- upsert: {into: dst.groups, match: {odd: r.id % 2}, as: group}
- wait: 1h
- create: {into: dst.out, set: {id: r.id, of: group.id}}
- execute: {connection: dst, sql: 'DELETE FROM log WHERE id = $1', args: [r.id]}`)
		rehearsals, err := job.DryRun(w.Context(), w.store.ID(), func(name string) step.Shelf { return w.store.Shelf("test", name, "") }, 3)
		w.must(err)
		const want = "[{1 upsert dst.groups unchanged odd=1} {2 wait would wait 1h} {3 create dst.out would create id=3, of=1} {4 execute dst would run with [3]}]"
		if len(rehearsals) != 3 || !rehearsals[1].Fails || fmt.Sprint(rehearsals[2].Blocks) != want {
			w.Errorf("got %+v", rehearsals)
		}
		w.dst.Expect("SELECT count(*), (SELECT count(*) FROM out) FROM groups", "0|0")
		if !w.dst.IsMySQL() { // whose numbers nothing gives back
			w.dst.Expect("INSERT INTO groups (odd) VALUES (5) RETURNING id", "1")
		}
		if _, err := w.dst.Try("SELECT 1 FROM _sluice_checkpoints"); err == nil {
			w.Error("the target has a ledger")
		}
	})
}
