package mapping_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/testenv/webapi"
)

func TestMapThatAddsToItsSourceListProcessesInitialRecordsOnce(t *testing.T) {
	const recordCount = 7
	for name, block := range map[string]string{
		"create":  "create: {into: api.items, set: {parent: r.id}}",
		"execute": "execute: {connection: api, method: POST, path: /items, body: {parent: r.id}}",
	} {
		for _, isNewestFirst := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/newest first: ", isNewestFirst), func(t *testing.T) {
				withAPI(t, everyWay, func(w *world, api *webapi.API) {
					records := webapi.Numbered(1, recordCount)
					api.Handle("GET /items", webapi.Pages(&records, 3))
					api.HandleFunc("POST /items", func(http.ResponseWriter, *http.Request) {
						index := len(records)
						if isNewestFirst {
							index = 0
						}
						if len(records) < 4*recordCount { // the limit ends a Map that processes its own records
							records = slices.Insert(records, index, fmt.Sprintf(`{"id":%d}`, len(records)+1))
						}
					})
					w.play("query: {from: api.items, as: r}\nblocks:\n- "+block).expect(recordCount, 0)
					var expected []string
					for id := 1; id <= recordCount; id++ {
						expected = append(expected, fmt.Sprintf(`POST /items {"parent":%d}`, id))
					}
					w.expectSent(api.Sent("POST"), expected...)
				})
			})
		}
	}
}

func TestMapThatAddsToItsSourceListRequiresKey(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		const blocks = "blocks: [{create: {into: api.items, set: {sku: r.sku}}}]"
		api.Answer("/items", http.StatusOK, `[{"sku":"a"}]`)
		w.play("query: {from: api.items, as: r}\n" + blocks).expectError("set key")
		w.play("query: {from: api.items, as: r, key: [sku]}\n"+blocks).expect(1, 0)
		w.expectSent(api.Sent("POST"), `POST /items {"sku":"a"}`)
	})
}
