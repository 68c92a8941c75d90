package definition

import (
	"strings"
	"testing"
)

// query returns a definition whose query, on line 7, has these keys.
func query(keys string) string {
	return strings.Replace(blocks("- exit"), "from: shop.orders, as: order", keys, 1)
}

const netChange = "from: shop.orders, as: order, net_change: stamp, "

func TestAnInvalidMapIsRefusedAtItsLine(t *testing.T) {
	valid := blocks("- exit")
	named := func(name string) string { return strings.Replace(valid, "name: orders", "name: "+name, 1) }
	expectRefusals(t, []refusal{
		{withMaps, 5, "at least one Map"},
		{valid + "source: shop", 10, "source has no place in a Solution of type integration"},
		{valid + "entities: a", 10, "entities has no place"},
		{valid + "deletes: keep", 10, "deletes has no place"},
		{base + "maps: [{name: a}]", 8, "maps has no place in a Solution of type replication"},
		{valid + strings.TrimPrefix(valid, withMaps), 10, `two Maps are named "orders"`},
		{named(""), 6, "a Map needs name"},
		{named(`"a\tb"`), 6, "printable"},
		{named(strings.Repeat("é", 101)), 6, "1 to 100"},
		{withBlocks, 8, "a Map needs blocks"},
		{blocks("- exit", "max_waiting: 2"), 10, "needs a wait"},
		{blocks("- wait: 1s", "max_waiting: 100001"), 10, "at most 100000"},
		{query(""), 7, "a Map needs query"},
		{query("from: shop.orders"), 7, "query needs as"},
		{query("from: shop, as: a"), 7, "CONNECTION.ENTITY"},
		{query("from: shpo.orders, as: a"), 7, `did you mean "shop"`},
		{query("from: shop.orders, as: my-order"), 7, "letters, digits and _"},
		{query("from: shop.orders, as: a, sql: x, key: id"), 7, "write from: shop"},
		{query("from: shop, as: a, sql: x"), 7, "needs key"},
		{query("from: shop.orders, as: a, since: now"), 7, "since needs net_change"},
		{query("from: shop.orders, as: a, lookback: 0"), 7, "lookback needs net_change"},
		{query(netChange + "lookback: 5"), 7, "needs a unit"},
		{query(netChange + "since: 2027-02-30"), 7, "since must be now"},
		{query(netChange + "key: [id, id]"), 7, "a column twice"},
		{query(netChange + "types: {a: money}"), 7, "not a type"},
	})
}

var validQueries = []string{
	netChange + "lookback: 0", netChange + "since: now", netChange + "since: 2027-03-01",
	netChange + "since: 2027-03-01 02:00:00", netChange + "since: 2027-03-01T02:00:00.5+01:00", "from: erp.sales.orders, as: größe_2",
}

func TestEveryFormOfAQueryIsAccepted(t *testing.T) {
	for _, keys := range validQueries {
		parse(t, query(keys))
	}
	if lookback := parse(t, query(netChange+"lookback: 0")).Maps[0].Query.Lookback; lookback == nil || *lookback != 0 {
		t.Errorf("a lookback of 0 is %v", lookback)
	}
}
