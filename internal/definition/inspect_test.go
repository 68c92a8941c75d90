package definition

import (
	"strings"
	"testing"
)

func TestARefSplitsAtItsFirstDot(t *testing.T) {
	for ref, want := range map[Ref][2]string{"erp": {"erp", ""}, "erp.a": {"erp", "a"}, "erp.sales.a": {"erp", "sales.a"}} {
		if connection, entity := ref.Split(); [2]string{connection, entity} != want {
			t.Errorf("%s splits into %q and %q", ref, connection, entity)
		}
	}
}

func TestWalkVisitsEveryBlockInOrder(t *testing.T) {
	s := parse(t, everyBlock)
	if _, found := s.Map("absent"); found {
		t.Error("an absent Map was found")
	}
	m, _ := s.Map("orders")
	var kinds []string
	m.Walk(func(b Block) { kinds = append(kinds, b.Kind()) })
	const want = "if lookup continue fetch break upsert execute let for_each wait create update delete wait fail exit"
	if got := strings.Join(kinds, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestACreateRepeatsUnlessNetChangeOrALookupGuardsIt(t *testing.T) {
	spell := strings.NewReplacer(
		"CREATE", "{create: {into: erp.a, set: {id: 1}}}", "LOOKUP", "{lookup: {from: erp.a, as: a, match: {id: 1}}}",
		"FETCH", "{fetch: {from: erp.a, as: a}}", "OTHER", "{fetch: {from: erp.b, as: a}}", "LOOP", "for_each: {in: x, as: y, blocks:")
	for list, want := range map[string]bool{
		"[LOOKUP]": false, "[CREATE]": true, "[LOOKUP, CREATE]": true, "[{LOOP CREATE}}]": true, "[LOOKUP, {LOOP CREATE}}]": true,
		"[LOOKUP, {if: x, then: CREATE}]":                false,
		"[FETCH, {if: x, else: CREATE}]":                 false,
		"[LOOKUP, {if: x, then: {LOOP CREATE}}}]":        false,
		"[LOOKUP, {LOOP {if: x, then: CREATE}}}]":        false,
		"[OTHER, {if: x, then: CREATE}]":                 true,
		"[{if: x, then: CREATE}, LOOKUP]":                true,
		"[{if: x, then: [LOOKUP, CREATE]}]":              true,
		"[{if: x, then: LOOKUP}, {if: y, then: CREATE}]": true,
	} {
		m := parse(t, blocks("  "+spell.Replace(list))).Maps[0]
		if (Solution{}).Repeats(m) != want {
			t.Errorf("%s repeats: %t", list, !want)
		}
		if m.Query.NetChange = "stamp"; (Solution{}).Repeats(m) {
			t.Errorf("%s repeats with net change", list)
		}
	}
}
