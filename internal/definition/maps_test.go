package definition

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

// withMaps is five lines, to which a test adds its Maps from line 6.
const withMaps = `name: shop
type: integration
connections: {shop: {url: "file:inbox"}, erp: {url: "sqlite:erp.db"}}
lookup_tables: {land: {DE: Germany}}
maps:
`

// withBlocks is eight lines, to which a test adds its Blocks from line 9, indented by two spaces.
const withBlocks = withMaps + `- name: orders
  query: {from: shop.orders, as: order}
  blocks:
`

func blocks(lines ...string) string {
	return withBlocks + "  " + strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ") + "\n"
}

const everyBlock = withMaps + `- name: orders
  max_waiting: 50
  query:
    from: shop.orders
    as: order
    key: id
    where: id > 0
    types:
      zip: text
    net_change: updated_at
    lookback: 90m
    since: 2027-03-01
  blocks:
  - if: order.status == "void"
    then:
    - lookup:
        from: shop.customers
        as: customer
        match:
          id: order.customer_id
        optional: true
        order_by: created desc, id
    else: continue
  - fetch: {from: shop.lines, as: line, match: {order_id: order.id}, order_by: n, limit: 5, blocks: [break]}
  - upsert:
      into: erp.invoices
      match: {order_id: order.id}
      set:
        zone: 1.10
        amount: round(order.amount * 1.19, 2)
      set_on_create: {made: now()}
      as: invoice
  - execute:
      connection: erp
      sql: CALL book($1, $2)
      args:
      - order.id
      - ~
      as: booked
    on_error: ignore
  - let:
      x: [1, 2]
  - for_each:
      in: x
      as: n
      blocks:
      - wait:
          until: order.due
  - create: {into: erp.audit, set: {id: order.id}}
  - update: {into: erp.audit, match: {id: order.id}, set: {id: 0}}
  - delete: {from: erp.audit, match: {id: 0}}
  - wait: 1.5d
  - fail: '"no"'
  - exit: {error: no more}
- name: Größe 2
  query: {from: erp, as: row, sql: SELECT 1 AS id, key: id}
  blocks: exit
`

func TestTheStoredFormOfMapsNeverChanges(t *testing.T) {
	const stored = `{"name":"shop","type":"integration","connections":{"erp":{"url":"sqlite:erp.db"},"shop":{"url":"file:inbox"}},` +
		`"maps":[{"name":"orders","query":{"from":"shop.orders","as":"order","key":["id"],"where":"id \u003e 0","types":{"zip":"text"},` +
		`"net_change":"updated_at","lookback":"1h30m","since":"2027-03-01"},"blocks":[` +
		`{"if":"order.status == \"void\"","then":[{"lookup":{"from":"shop.customers","as":"customer",` +
		`"match":[{"name":"id","formula":"order.customer_id"}],"optional":true,"order_by":["created desc","id asc"]}}],"else":[{"continue":true}]},` +
		`{"fetch":{"from":"shop.lines","as":"line","match":[{"name":"order_id","formula":"order.id"}],"order_by":["n asc"],"limit":5,"blocks":[{"break":true}]}},` +
		`{"upsert":{"into":"erp.invoices","match":[{"name":"order_id","formula":"order.id"}],` +
		`"set":[{"name":"zone","formula":"1.10"},{"name":"amount","formula":"round(order.amount * 1.19, 2)"}],` +
		`"set_on_create":[{"name":"made","formula":"now()"}],"as":"invoice"}},` +
		`{"execute":{"connection":"erp","sql":"CALL book($1, $2)","args":["order.id","nil"],"as":"booked"},"on_error":"ignore"},` +
		`{"let":[{"name":"x","formula":"[1, 2]"}]},` +
		`{"for_each":{"in":"x","as":"n","blocks":[{"wait":{"until":"order.due"}}]}},` +
		`{"create":{"into":"erp.audit","set":[{"name":"id","formula":"order.id"}]}},` +
		`{"update":{"into":"erp.audit","match":[{"name":"id","formula":"order.id"}],"set":[{"name":"id","formula":"0"}]}},` +
		`{"delete":{"into":"erp.audit","match":[{"name":"id","formula":"0"}]}},` +
		`{"wait":{"for":"1d12h"}},{"fail":"\"no\""},{"exit":{"error":"no more"}}],"max_waiting":50},` +
		`{"name":"Größe 2","query":{"from":"erp","as":"row","key":["id"],"sql":"SELECT 1 AS id"},"blocks":[{"exit":{}}]}],` +
		`"lookup_tables":{"land":{"DE":"Germany"}}}`
	s := parse(t, everyBlock)
	if got := s.Encode(); got != stored {
		t.Errorf("got  %s\nwant %s", got, stored)
	}
	if back, err := Decode(stored); err != nil || !reflect.DeepEqual(back, s) || back.Hash() != s.Hash() {
		t.Errorf("it reads back as %+v, %v", back, err)
	}
	if s.Maps[0].Hash(); !reflect.DeepEqual(s, parse(t, everyBlock)) {
		t.Errorf("hashing made it %+v", s)
	}
}

func TestAHashChangesOnlyWithWhatBecomesOfARecord(t *testing.T) {
	before := parse(t, everyBlock)
	for change, want := range map[[2]string]struct{ solution, firstMap bool }{
		{"waiting: 50", "waiting: 9"}: {}, {"1.5d", "36h"}: {}, {"else: continue", "else: [continue]"}: {},
		{"90m", "2h"}: {solution: true}, {"SELECT 1", "SELECT 2"}: {solution: true}, {"Germany", "Spain"}: {solution: true},
		{"id > 0", "id > 1"}: {true, true}, {"1.10", "1.1"}: {true, true}, {"order.due", "order.end"}: {true, true}, {" desc", ""}: {true, true},
	} {
		after := parse(t, strings.Replace(everyBlock, change[0], change[1], 1))
		solution, firstMap := after.Hash() != before.Hash(), after.Maps[0].Hash() != before.Maps[0].Hash()
		if solution != want.solution || firstMap != want.firstMap {
			t.Errorf("%q to %q changes the Solution's hash: %t, and the Map's: %t", change[0], change[1], solution, firstMap)
		}
	}
}

func TestAPathOfKeysLeadsToItsLine(t *testing.T) {
	f, err := Parse("shop.yaml", []byte(everyBlock))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(everyBlock, "\n")
	for path, want := range map[string]string{
		"maps/0/query/from":                            "from: shop.orders",
		"maps/0/query/types/zip":                       "zip: text",
		"maps/0/blocks/0/if":                           "- if:",
		"maps/0/blocks/0/then/0/lookup/match/id":       "id: order.customer_id",
		"maps/0/blocks/0/then/0/lookup/order_by/1":     "order_by: created",
		"maps/0/blocks/0/else/0/continue":              "else: continue",
		"maps/0/blocks/2/upsert/set/amount":            "amount: round",
		"maps/0/blocks/3/execute/args/1":               "- ~",
		"maps/0/blocks/4/let/x":                        "x: [1, 2]",
		"maps/0/blocks/5/for_each/blocks/0/wait/until": "until:",
		"maps/0/blocks/8/delete/into":                  "- delete:",
		"maps/1/query/types/absent":                    "query: {from: erp",
	} {
		if e, _ := errors.AsType[*Error](f.Errorf(path, "")); !strings.Contains(lines[e.Line-1], want) {
			t.Errorf("%s leads to %q, want %q", path, lines[e.Line-1], want)
		}
	}
}

func TestLookupTablesHoldTextAsTyped(t *testing.T) {
	got := parse(t, strings.Replace(blocks("- exit"), "DE: Germany", `007: 1.10, NO: no, null: null, separator: "", none: , 2027-01-31: "a, b"`, 1))
	want := map[string]string{"007": "1.10", "NO": "no", "null": "null", "separator": "", "none": "", "2027-01-31": "a, b"}
	if !reflect.DeepEqual(got.LookupTables["land"], want) {
		t.Errorf("got %q", got.LookupTables)
	}
	expectRefusals(t, []refusal{
		{strings.Replace(blocks("- exit"), "Germany", "Korea, South", 1), 4, "holds a comma in quotes"},
		{strings.Replace(blocks("- exit"), "{DE: Germany}", "[DE]", 1), 4, "expected keys and values"},
	})
}
