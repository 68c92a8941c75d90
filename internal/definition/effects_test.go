package definition

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A key with no entry would be refused on every connection.
func TestEveryConnectionKeyHasAScope(t *testing.T) {
	expected := slices.Sorted(slices.Values(keysOf(reflect.TypeFor[Connection]())[1:]))
	if actual := slices.Sorted(maps.Keys(keyScopes)); !slices.Equal(actual, expected) {
		t.Errorf("keyScopes has %q, expected %q", actual, expected)
	}
}

func TestKeyWithNoEffectIsRefused(t *testing.T) {
	withSourceKeys := func(keys string) string {
		return strings.Replace(base, `"file:inbox"`, `"file:inbox", `+keys, 1)
	}
	withFileTarget := func(keys string) string {
		return strings.Replace(base, `"sqlite:lake.db"`, `"file:out", `+keys, 1)
	}
	expectRefusals(t, []refusal{
		{base + "  erp: {url: postgres://db/erp, encoding: utf-8}", 8,
			"connection erp: encoding is for MySQL and for csv/json/jsonl files, and has no effect on PostgreSQL"},
		{base + `  erp: {url: "postgres://${HOST}/erp", zero_dates: "null"}`, 8, "zero_dates is for MySQL"},
		{base + "  erp: {url: sqlite:erp.db, schema: main}", 8, "has no effect on SQLite"},
		{base + "  erp: {url: mysql://db/erp, row_security: true}", 8, "row_security is for PostgreSQL"},
		{base + "  erp: {url: https://erp.example.com, sheet: data}", 8, "has no effect on an API"},
		{withSourceKeys("idempotent: true"), 6, "idempotent is for an API"},
		{withSourceKeys("format: parquet, separator: tab"), 6, "has no effect on parquet files that are read"},
		{withSourceKeys("gzip: true"), 6, "files that are written, and has no effect on files that are read"},
		{withFileTarget("header_row: 2"), 7, "has no effect on files that are written"},
		{base + `entities: [{name: "!a", exclude_columns: [b]}]`, 8, `exclude_columns has no effect on "!a"`},
		{base + "entities: [{name: a, deletes: keep, max_deletes: 5}]", 8, "no effect with deletes: keep"},
		{base + "deletes: keep\nmax_deletes: 5", 9, "no effect with deletes: keep"},
		{base + "entities: [{name: a, net_change: file, lookback: 1h}]", 8, "no effect with net_change: file"},
		{integrationWithBlock("exit") + "max_deletes: 5", 5, "and not a delete Block"},
	})
}

// integrationWithBlock returns a definition of four lines, with the Block on the last.
func integrationWithBlock(block string) string {
	return "name: shop\ntype: integration\nconnections: {erp: {url: sqlite:erp.db}}\n" +
		"maps: [{name: m, query: {from: erp.a, as: r}, blocks: [" + block + "]}]\n"
}

func TestVariableIsRefusedWhereItIsNotExpanded(t *testing.T) {
	const literal = " has ${, which would be literal text"
	expectRefusals(t, []refusal{
		{integrationWithBlock(`{create: {into: erp.b, set: {h: 'hmac(r.email, "${CANARY}")'}}}`), 4, "set.h" + literal},
		{integrationWithBlock(`{execute: {connection: erp, sql: "SELECT '${CANARY}'"}}`), 4, "execute.sql" + literal},
		{integrationWithBlock("exit") + `lookup_tables: {t: {a: "${CANARY}"}}`, 5, "lookup_tables.t.a" + literal},
		{base + "entities:\n- name: a\n  where: tenant = '${CANARY}'", 10, "entities.0.where" + literal},
		{base + "entities:\n- name: a\n  into: ${CANARY}_a", 10, "entities.0.into" + literal},
		{base + `entities: [{name: a, columns: {"${X}": {into: b}}}]`, 8, literal},
		{base + `  erp: {url: "file:x", files: {a: "${CANARY}.csv"}}`, 8, "files.a" + literal},
		{base + `  erp: {url: "https://a", entities: {b: {since_param: "${CANARY}"}}}`, 8, "since_param" + literal},
		{base + `  erp: {url: "${URL}", schema: "${S:-CANARY}"}`, 8, "erp.schema: write a variable as ${NAME}"},
		{base + `  erp: {url: "https://a", auth: {bearer: "${ CANARY }"}}`, 8, "write a variable as ${NAME}"},
	})
	parse(t, integrationWithBlock(`{let: {a: 'regexReplace(r.a, "(.)(?P<rest>.*)", "${rest}${1}")'}}`))
	parse(t, base+`  erp: {url: "${URL}", schema: "a_${S}"}`+"\n# ${COMMENT}\n"+
		`entities: [{name: a, where: "b = concat('$', '{')"}]`)
}

func TestStoredDefinitionOpensThoughItCannotRun(t *testing.T) {
	solution, err := Decode(`{"name":"shop","type":"replication","connections":{"a":{"url":"sqlite:a.db"}},` +
		`"source":"a","target":"a","entities":[{"name":"t","into":"${T}"}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if actual := fmt.Sprint(solution.CheckEffects()); !strings.HasPrefix(actual, "entities.0.into has ${") {
		t.Errorf("CheckEffects gave %s", actual)
	}
}

func TestUnknownKeyFarFromAllListsTheValidKeys(t *testing.T) {
	expectRefusals(t, []refusal{
		{base + "entities: [{name: a, columns: {b: {mask: true}}}]", 8, `"mask" (expected one of: into, type)`},
	})
}
