package mapping_test

import (
	"regexp"
	"testing"
	"time"
)

// What one release stores, every later one must open. So a change to these texts needs a test that the old ones still open.
const (
	storedCheckpoint = `{"version":3,"keyId":_,"origin":"run-1","run":"run-1","processed":0,"failed":0,"pass":"000000000000001.000000001.000000002","failures":0,` +
		`"waitingCount":1,"staged":"000000000000001.000000001.000000003","done":false,` +
		`"mark":{"column":"at","basis":_,"start":-9223372036854775808,"floor":-9223372036854775808,"next":1767261000000000},` +
		`"memory":{"replay":{"version":_}},` +
		`"state":{"shape":_,"position":_,"upTo":_,"read":1,"pace":{"rows":_,"fastest":_},"tally":{"run":"run-1"},"hashedKeys":true}}`
	storedBookmark = `{"wait":0,"waits":1,"due":_,` +
		`"names":{"letter":"AgAFAmE=","total":"AgAECDEuNTA="},"loops":["AgQCAgIABQJi"]}`
)

const storedMap = `query: {from: src.n, as: r, net_change: at}
blocks:
- let: {total: 1.50}
- for_each:
    in: ['"a"', '"b"']
    as: letter
    blocks:
    - if: r.id == 1 && letter == "a"
      then: [{wait: 1ms}]
    - create: {into: dst.out, set: {what: string(r.id) + letter + string(total)}}
- create: {into: src.n, set: {id: r.id + 10}}`

// varying matches what depends on a clock or a folder.
var varying = regexp.MustCompile(`("(?:due|fastest|rows|basis|shape|keyId|position|upTo|replay":\{"version)":)("[^"]*"|\d+)`)

func TestACheckpointAndABookmarkAreStoredAsTheyAlwaysWere(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight}, func(w *world) {
		w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, at TIMESTAMP); INSERT INTO n VALUES (1, '2026-01-01 10:00:00'), (2, NULL)")
		w.dst.Exec("CREATE TABLE out (what TEXT)")
		r := w.start(storedMap).until(func() bool { return w.waits().Count > 0 })
		waiting, err := w.store.Shelf("test", "m", "").Due(w.Context(), time.Now().Add(time.Hour), 1)
		w.must(err)
		for _, c := range [][2]string{
			{w.dst.Query("SELECT CAST(state AS TEXT) FROM _sluice_checkpoints WHERE step = 'm'"), storedCheckpoint}, {string(waiting[0].Bookmark), storedBookmark},
		} {
			if got := varying.ReplaceAllString(c[0], "${1}_"); got != c[1] {
				w.Errorf("got\n%s\nwant\n%s", got, c[1])
			}
		}
		r.renew().finish().expect(2, 0)
		w.dst.Expect("SELECT what FROM out ORDER BY 1", "1a1.50", "1b1.50", "2a1.50", "2b1.50")
	})
}
