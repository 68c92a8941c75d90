package definition

import (
	"strings"
	"testing"
)

func TestAnInvalidSettingIsRefusedAtItsLine(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(base, from, to, 1) }
	const erp, orders = base + "  erp:\n    url: file:x\n    ", base + "entities:\n- name: orders\n  "
	expectRefusals(t, []refusal{
		{changed("name: shop", ""), 0, "name is missing"},
		{changed("name: shop", "name: My Shop"), 1, "lower-case letters"},
		{changed("type: replication", ""), 0, "type is missing"},
		{changed("replication", "integrate"), 2, `did you mean "integration"`},
		{changed("source: shop", "source:"), 3, "source is missing"},
		{changed("target: lake", "target: lkae"), 4, `did you mean "lake"`},
		{base + "owner: ops", 8, "one email address"},
		{base + "deletes: true", 8, "mirror, soft or keep"},
		{base + "  erp: {schema: sales}", 8, "connection erp: url is missing"},
		{base + "  erp:\n    url: sqlite:${DB:-erp.db}", 9, "${NAME}"},
		{erp + "format: xls", 10, "xlsx"},
		{erp + "footer_rows: -1", 10, "from 0 to 100"},
		{erp + `files: {prices: "in/*.csv"}`, 10, "may not name a folder"},
		{erp + `files: {prices: "[a"}`, 10, "is none"},
		{erp + `separator: "||"`, 10, "one character"},
		{erp + `separator: '"'`, 10, "one character"},
		{erp + "decimal: comma", 10, `"." or ","`},
		{erp + "date_format: DD.MM.YY", 10, "lacks YYYY"},
		{orders + "key: [id, id]", 10, "a column twice"},
		{orders + "deletes: hard", 10, "mirror, soft or keep"},
		{orders + "columns:\n    n:\n      type: money", 12, `"money" is not a type`},
		{orders + "\n- orders", 11, "orders is listed twice"},
		{orders + "\n- into: a", 11, "needs a name"},
		{orders + "\n- a[*", 11, "not a valid glob"},
		{orders + "\n- '! a'", 11, "with no space"},
		{orders + "\n- name: a*\n  into: b", 12, "an entity's own name"},
	})
}

func TestATabCanBeSpeltThreeWays(t *testing.T) {
	for _, spelling := range []string{`tab`, `\t`, `"\t"`} {
		if got := parse(t, base+"  erp: {url: x, separator: "+spelling+"}").Connections["erp"].SeparatorByte(); got != '\t' {
			t.Errorf("%s is %q", spelling, got)
		}
	}
}
