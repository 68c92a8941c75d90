package definition

import (
	"reflect"
	"strings"
	"testing"
)

// shortBlocks gives the long form of each short one.
var shortBlocks = map[string]string{
	"- continue":                      "- continue: true",
	"- continue:":                     "- continue: true",
	"- exit":                          "- exit: {}",
	"- exit:":                         "- exit: {}",
	"- exit: true":                    "- exit: {}",
	"- wait: 2s":                      "- wait: {for: 2000ms}",
	"- wait: 0s":                      "- wait: {for: 0d}",
	"  wait: {until: x}":              "- wait: {until: x}",
	"- {if: x, else: exit, then: []}": "- {if: x, else: [{exit: {}}]}",
	"- for_each: {in: x, as: y, blocks: break}":                       "- for_each: {in: x, as: y, blocks: [{break: true}]}",
	"- fetch: {from: erp.a, as: a, order_by: 'a DESC,b c'}":           "- fetch: {from: erp.a, as: a, order_by: [a desc, b c asc]}",
	"- fetch: {from: erp.a, as: a, on_error: ignore}":                 "- {fetch: {from: erp.a, as: a}, on_error: ignore}",
	"- fetch: {from: erp.a, as: a, on_error: fail}":                   "- fetch: {from: erp.a, as: a}",
	"- let: {a: 1, on_error: ignore}":                                 "- {let: {a: 1}, on_error: ignore}",
	"- delete: {from: erp.a, match: {id: 1}}":                         "- delete: {into: erp.a, match: {id: 1}}",
	"- execute: {connection: erp, sql: CALL f($1), args: a.b}":        "- execute: {connection: erp, sql: CALL f($1), args: [a.b]}",
	"- lookup: {from: erp.a, as: a, match: {id: 1}, optional: false}": "- lookup: {from: erp.a, as: a, match: {id: 1}}",
	"- delete: &d {from: erp.a, match: {id: 1}, on_error: ignore}\n- delete: {<<: *d}": strings.Repeat(
		"- {delete: {into: erp.a, match: {id: 1}}, on_error: ignore}\n", 2),
}

func TestAShortBlockMeansWhatTheLongOneDoes(t *testing.T) {
	for short, long := range shortBlocks {
		if got, want := parse(t, blocks(short)), parse(t, blocks(long)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", short, got.Encode(), want.Encode())
		}
	}
}

func TestAMisshapenBlockIsRefusedAtItsLine(t *testing.T) {
	expectRefusals(t, []refusal{
		{blocks("- exit", "- contineu"), 10, `did you mean "continue"`},
		{blocks("- fail"), 9, "cannot stand alone"},
		{blocks("- continue: false"), 9, "takes no value"},
		{blocks("- [exit]"), 9, "expected keys and values"},
		{blocks("- exit: failed"), 9, "such as {error: …}"},
		{blocks("- lookup:", "  from: erp.a"), 9, "indent its keys"},
		{blocks("- lookup:", "    form: erp.a"), 10, `did you mean "from"`},
		{blocks("- lookup: {optional: yes}"), 9, "true or false"},
		{blocks("- lookup: {match: id}"), 9, "match must be names with formulas"},
		{blocks("- fetch: {order_by: a, b desc}"), 9, "holds a comma in quotes"},
		{blocks("- create: {from: erp.a}"), 9, `unknown key "from"`},
		{blocks("- delete: {from: erp.a, into: erp.b}"), 9, "given twice"},
		{blocks("- wait: {for: 1s, on_error: ignore}", "  on_error: fail"), 10, "given twice"},
		{blocks("- wait: 2"), 9, "write 2s for seconds"},
		{blocks("- wait: 0"), 9, "needs a unit"},
		{blocks("- wait: {for: }"), 9, "not a duration"},
		{blocks("- reply: {body: 1}"), 9, "reply belongs in a service"},
		{blocks("- exit", "net_change: stamp"), 10, "inside the Map's query"},
		{base + "entities: [{name: a, lookback: 1m}]", 8, "lookback needs net_change"},
	})
}

func TestNestingIsBounded(t *testing.T) {
	loops := func(n int) string {
		return blocks("- " + strings.Repeat("{for_each: {in: x, as: x, blocks: ", n) + "break" + strings.Repeat("}}", n))
	}
	parse(t, loops(30))
	expectRefusals(t, []refusal{
		{loops(40), 9, "nested more than"},
		{blocks("- &a {if: x, then: *a}"), 9, "alias of itself"},
		{blocks("- let: {x: &a [*a]}"), 9, "alias of itself"},
		{blocks("- let: &a {x: *a}"), 9, "alias of itself"},
		{blocks("- let: {x: [&a [" + strings.Repeat("1,", 2000) + "]" + strings.Repeat(",*a", 2000) + "]}"), 9, "aliases expand"},
	})
}
