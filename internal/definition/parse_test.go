package definition

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// base is a whole definition of seven lines, to which a test adds its own from line 8.
const base = `name: shop
type: replication
source: shop
target: lake
connections:
  shop: {url: "file:inbox"}
  lake: {url: "sqlite:lake.db"}
`

func parse(t *testing.T, content string) Solution {
	t.Helper()
	f, err := Parse("shop.yaml", []byte(content))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, content)
	}
	return f.Solution
}

type refusal struct {
	content string
	line    int
	says    string
}

func expectRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, c := range refusals {
		_, err := Parse("shop.yaml", []byte(c.content))
		e, ok := errors.AsType[*Error](err)
		if !ok || e.File != "shop.yaml" || e.Line != c.line || !strings.Contains(e.Message, c.says) || strings.Contains(e.Message, "CANARY") {
			t.Errorf("%.200q\ngot %.200v\nwant line %d: %s", strings.TrimPrefix(c.content, base), err, c.line, c.says)
		}
	}
}

func TestAnErrorReadsAsFileLineAndNearestKey(t *testing.T) {
	_, err := Parse("shop.yaml", []byte(base+"entites: [orders]"))
	if want := `shop.yaml:8: unknown key "entites" (did you mean "entities"?)`; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAMisshapenDefinitionIsRefusedAtItsLine(t *testing.T) {
	expectRefusals(t, []refusal{
		{"# nothing yet\n", 0, "the file is empty"},
		{"- shop", 1, "such as {name: …}"},
		{base + "---\nname: other", 9, "a second starts here"},
		{base + "name: other", 8, `"name" is given twice, first on line 1`},
		{base + "  erp:\n    uri: x", 9, `did you mean "url"`},
		{base + "  erp: sqlite:erp.db", 8, "such as {url: …}"},
		{base + "  erp: {url: postgres://ann:a,CANARY@db}", 8, "holds a comma in quotes"},
		{base + "  erp:\n    separator: |\n    url: file:x", 9, "separator in quotes"},
		{base + "  erp:\n    separator: #\n    url: file:x", 9, "separator in quotes"},
		{base + "audit_columns: all", 8, "audit_columns must be scribe"},
		{base + "parallel: 33", 8, "at most 32"},
		{base + "parallel: 0", 8, "1 or more"},
		{base + "parallel: 2\nrecords_per_activity: 1", 8, "one at a time"},
		{base + "owner: [a, b]", 8, "owner must be a single value"},
		{base + "records_per_activity: 0", 8, "1 or more"},
		{base + "max_failed: few", 8, "neither a count"},
		{base + "entities:", 8, "entities is empty"},
		{base + "entities: []", 8, "entities is empty"},
		{base + "entities: {name: a}", 8, "entities must be a list"},
		{base + "entities:\n- a\n- name: b\n  Key: id", 11, `did you mean "key"`},
		{base + "entities:\n- name: a\n  key: [[id]]", 10, "each item of key must be a single value"},
		{base + "entities:\n- name: a\n  columns: {n: {type: decimal(12,2)}}", 10, "holds a comma in quotes"},
		{base + "entities:\n- !audit", 9, "put !audit in quotes"},
		{base + "entities:\n- ! audit", 9, `as "!name"`},
		{base + "entities: [é, ! audit]", 8, `as "!name"`},
	})
}

func TestShortFormsMeanWhatTheLongOnesDo(t *testing.T) {
	for short, long := range map[string]string{
		"entities: orders":                            "entities: [{name: orders}]",
		"entities: [{name: a, key: id}]":              "entities: [{name: a, key: [id]}]",
		"entities: [007, 1e5, no, 2027-01-31]":        `entities: ["007", "1e5", "no", "2027-01-31"]`,
		"entities:\n- name: a\n  into: >\n    b\n":    "entities: [{name: a, into: b}]",
		"entities:\n- {name: a, where: x != 'y! z' }": `entities: [{name: a, where: "x != 'y! z'"}]`,
		"owner:\nmax_failed: 5 %":                     "max_failed: 5%",
	} {
		if got, want := parse(t, base+short).Encode(), parse(t, base+long).Encode(); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", short, got, want)
		}
	}
}

func TestAKeyOfItsOwnReplacesAMergedOneWhole(t *testing.T) {
	got := parse(t, base+`entities:
- &a {name: a, key: &key [id], where: x, deletes: soft, columns: {m: {into: n}}}
- {where: null, <<: *a, name: b, columns: {o: {into: p}}}
- {name: c, key: *key}`)
	want := parse(t, base+`entities:
- {name: a, key: id, where: x, deletes: soft, columns: {m: {into: n}}}
- {name: b, key: id, deletes: soft, columns: {o: {into: p}}}
- {name: c, key: id}`)
	if got.Encode() != want.Encode() {
		t.Errorf("got  %s\nwant %s", got.Encode(), want.Encode())
	}
}

func TestAliasesCannotBlowASmallFileUp(t *testing.T) {
	expectRefusals(t, []refusal{
		{base + "entities: [&a {key: [" + strings.Repeat("k,", 2000) + "]}" + strings.Repeat(",*a", 2000) + "]", 8, "aliases expand"},
		{base + "entities: [&a " + strings.Repeat("x", 1e5) + strings.Repeat(",*a", 2000) + "]", 8, "aliases expand"},
		{base + "entities: [&a {<<: *a}]", 8, "<< takes one alias"},
		{base + "entities: &a [*a]", 8, "expected keys and values"},
	})
}

func TestAFileThatCannotBeReadIsNamed(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"good": base, "huge": base + strings.Repeat("#", MaxFileSize)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if f, err := Load(filepath.Join(dir, "good")); err != nil || f.Name != "shop" {
		t.Errorf("got %v, %v", f, err)
	}
	for name, want := range map[string]string{"huge": "the file is larger than the limit of 1 MB", "absent": "no such file or directory", "": "is a directory"} {
		path := filepath.Join(dir, name)
		if _, err := Load(path); !errors.As(err, new(*Error)) || err.Error() != path+": "+want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
