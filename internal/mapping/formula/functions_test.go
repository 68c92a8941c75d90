package formula

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/record"
)

var exampleRow = regexp.MustCompile("(?m)^\\| (.*) \\| `+(.*?) ?`+ \\| `([^`]*)` \\|$")

func TestTheReferenceShowsEveryFunctionAndItsExamplesHold(t *testing.T) {
	page, err := os.ReadFile("../../../docs/formulas.md")
	if err != nil {
		t.Fatal(err)
	}
	order := mustCompile(t, regexp.MustCompile("`order` is `(.*?)`").FindStringSubmatch(string(page))[1])
	value, _ := order.Constant()
	scope := Scope{Variables: []Variable{{"order", 0, order.Type()}}, Tables: testScope.Tables}

	rows := exampleRow.FindAllStringSubmatch(string(page), -1)
	if want := strings.Count(string(page), "\n| ") - strings.Count(string(page), "\n|---"); len(rows) != want {
		t.Errorf("read %d of the %d examples", len(rows), want)
	}
	shown := map[string]bool{}
	for _, row := range rows {
		example := strings.ReplaceAll(row[2], `\|`, "|")
		if name, _, ok := strings.Cut(row[1][1:], "("); ok {
			shown[name] = strings.Contains(example, name+"(")
		}
		f, err := Compile(example, scope)
		if err != nil {
			t.Errorf("%s: %v", example, err)
			continue
		}
		got, err := f.Eval([]Value{value})
		want, _ := mustCompile(t, row[3]).Eval(nil)
		if err != nil || got.Record() != want.Record() {
			t.Errorf("%s = %v, %v; want %s", example, got, err, row[3])
		}
		if kind := f.Type().Kind(); !got.IsNil() && kind != record.Any && got.Record().Kind() != kind && !numbers.has(got.class()|1<<kind) {
			t.Errorf("%s has the type %s, but gave %s", example, f.Type(), got.class())
		}
	}
	for name := range functions {
		if !shown[name] {
			t.Errorf("the page has no example of %s", name)
		}
	}
}
