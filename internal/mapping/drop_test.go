package mapping_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/store"
)

const (
	dropConnection = `drop: {url: "file:.", files: {p: "p_*.csv"}, settle: 0s}`
	createByFile   = `query: {from: drop.p, as: r, net_change: file}
blocks: [create: {into: dst.log, set: {id: r.id, zip: upper(r.zip_code)}}]`
)

func (w *world) dropFolder() {
	w.connections = dropConnection
	w.dst.Exec("CREATE TABLE log (id INTEGER, zip VARCHAR(5), CONSTRAINT small CHECK (id < 9000))")
}

func TestAMapTakesEachFileOnce(t *testing.T) {
	each(t, func(w *world) {
		w.dropFolder()
		w.play(createByFile).expect(0, 0)
		w.csv("p_2", "Id,Zip Code", "1,00420", "1,00420", "9000,a")
		w.csv("p_3", "zip_code,id", "b,2")
		w.play(createByFile).expect(4, 1)
		w.must(os.Remove(filepath.Join(w.dir, "p_2.csv")))
		w.play(createByFile).expect(0, 0)
		w.csv("p_1", "ID,ZIPCODE", "3,12345") // alone, this zip would be a number
		w.play(createByFile).expect(1, 0)
		w.dst.Expect("SELECT * FROM log ORDER BY id", "1|00420", "1|00420", "2|B", "3|12345")
		if failed, err := w.store.Failed(w.Context(), "test", false, store.FailedKey{}, 9); err != nil || len(failed) != 1 || failed[0].File != "p_2.csv" || failed[0].Line != 4 {
			w.Fatalf("the failed records are %+v, %v", failed, err)
		}

		w.dst.Exec("DROP TABLE log")
		w.dst.Exec("CREATE TABLE log (id INTEGER, zip VARCHAR(5))")
		w.reprocess(createByFile).expect(1, 0)
		w.must(w.store.Shelf("test", "m", "").Rewind(w.Context(), ""))
		w.play(createByFile).expect(2, 0)
		w.dst.Expect("SELECT * FROM log ORDER BY id", "2|B", "3|12345", "9000|A")
	})
}

func TestAMapTakesOnlyWhatWasAddedToAFile(t *testing.T) {
	each(t, func(w *world) {
		w.dropFolder()
		w.csv("p_1", "id,zip_code", "1,a")
		w.play(createByFile).expect(1, 0)
		w.csv("p_1", "id,zip_code", "1,a", "1,a", "2,007")
		w.play(createByFile).expect(2, 0)
		w.dst.Expect("SELECT * FROM log ORDER BY id", "1|A", "1|A", "2|007")
	})
}

func TestAMapGoesOnWithinTheFileThatAStopLeft(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.dropFolder()
		fill := func(name string, first int) {
			lines := []string{"id,zip_code"}
			for id := range 3000 {
				lines = append(lines, fmt.Sprint(first+id, ",x"))
			}
			w.csv(name, lines...)
		}
		past := func(id int) func() bool {
			return func() bool { return w.dst.Query(fmt.Sprint("SELECT count(*) FROM log WHERE id >= ", id)) != "0" }
		}
		fill("p_2", 0)
		r := w.start(createByFile).until(past(0))
		fill("p_1", 3000)
		w.must(r.job.CheckResume(w.Context(), w.store.ID(), w.origin))
		r.renew().finish().expect(3000, 0)
		w.start(createByFile).until(past(3000))
		w.must(w.play(createByFile).err) // not a resume
		w.dst.Expect("SELECT count(*), count(DISTINCT id) FROM log", "6000|6000")
	})
}

func TestSinceNowPassesOverTheFilesThatAreThere(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.dropFolder()
		const text = "query: {from: drop.p, as: r, net_change: file, since: now}\nblocks: [create: {into: dst.log, set: {id: r.id}}]"
		w.csv("p_2", "id", "2")
		w.play(text).expect(0, 0)
		w.csv("p_1", "id", "1")
		w.play(text).expect(1, 0)
		w.dst.Expect("SELECT id FROM log", "1")
	})
}
