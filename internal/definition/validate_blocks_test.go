package definition

import "testing"

func TestAnInvalidBlockIsRefusedAtItsLine(t *testing.T) {
	const upsert = "- upsert:\n    into: erp.a\n    match: {id: 1}"
	expectRefusals(t, []refusal{
		{blocks("- exit", "-"), 10, "a Block needs one of lookup, fetch"},
		{blocks("- wait: 1s", "  let: {a: 1}"), 9, "both let and wait"},
		{blocks("- wait: 1s", "  then: exit"), 10, "then belongs to an if"},
		{blocks("- wait: 1s", "  on_error: skip"), 10, "ignore or fail"},
		{blocks("- if: a"), 9, "needs then or else"},
		{blocks("- if: a", "  else:", "  - break"), 11, "break must be inside"},
		{blocks("- lookup: {from: erp.a, as: a}"), 9, "lookup needs match"},
		{blocks("- lookup: {from: epr.a, as: a, match: {id: 1}}"), 9, `did you mean "erp"`},
		{blocks("- fetch: {from: erp.a}"), 9, "fetch needs as"},
		{blocks("- fetch: {from: erp.a, as: matches}"), 9, "a word of their syntax"},
		{blocks("- fetch: {from: erp.a, as: a, order_by: 'a,'}"), 9, "needs a column"},
		{blocks("- fetch:", "    from: erp.a", "    as: a", "    blocks: {if: a}"), 12, "needs then or else"},
		{blocks("- create: {into: erp.a}"), 9, "create needs set"},
		{blocks("- create: {into: erp.a, set: {a: 1}, match: {a: 1}}"), 9, "create takes no match"},
		{blocks("- update: {into: erp.a, set: {a: 1}}"), 9, "update needs match"},
		{blocks("- update: {into: erp.a, match: {a: 1}, set: {}}"), 9, "update needs set"},
		{blocks("- update: {into: erp.a, set_on_create: {a: 1}}"), 9, "takes no set_on_create"},
		{blocks("- upsert: {into: erp.a, set: {a: 1}}"), 9, "upsert needs match"},
		{blocks(upsert, "    set: {id: 2}"), 12, "id is in both match and set"},
		{blocks(upsert, "    set_on_create: {id: 2}"), 12, "both match and set_on_create"},
		{blocks(upsert, "    set: {a: 2}", "    set_on_create: {a: 2}"), 13, "both set and set_on_create"},
		{blocks("- delete: {from: erp.a, match: {a: 1}, set: {a: 1}}"), 9, "delete takes no set"},
		{blocks("- delete:", "    match: {a: 1}", "    from: a"), 11, "from must name a connection and"},
		{blocks("- execute: {connection: erp}"), 9, "execute needs sql"},
		{blocks("- execute: {connection: erp.a, sql: x}"), 9, `did you mean "erp"`},
		{blocks("- execute:", "    connection: erp", "    sql: /* done */ commit"), 11, "transaction statement"},
		{blocks("- let:", "    a: 1", "    2b: 2"), 11, "no digit first"},
		{blocks("- for_each: {in: a, as: b}"), 9, "for_each needs blocks"},
		{blocks("- exit: {error: }"), 9, "error is empty"},
		{blocks("- wait: {}"), 9, "either a duration or until"},
		{blocks("- wait: {for: 0s, until: a}"), 9, "either a duration or until"},
	})
}
