package definition

import (
	"strings"
	"testing"
)

// spellings gives the formula that each YAML value stands for.
var spellings = map[string]Formula{
	"1.10": "1.10", "007": "007", "2027-01-31": "2027-01-31", "1e3": "1e3", "true": "true", "9007199254740993": "9007199254740993",
	"": "nil", "~": "nil", "null": "nil", "# none": "nil",
	`'""'`: `""`, `'"a #b"'`: `"a #b"`, `'!a ? b : c'`: "!a ? b : c", `"a ? 'b' : 'c'"`: "a ? 'b' : 'c'",
	`a + "it's (" # why`: `a + "it's ("`, `a + "\""`: `a + "\""`, "a?.b ?? c[0]": "a?.b ?? c[0]", "map(a,#.id)": "map(a,#.id)",
	"|\n      a +\n      b": "a +\nb",
	"[]":                    "[]", "{}": "{}", "[1.10, ~, [a]]": "[1.10, nil, [a]]",
	`{z: order.id, 'a"b': '"c"', n: , "q": }`: `{"z": order.id, "a\"b": "c", "n": nil, "q": nil}`,
	"['a, b', 'c // d']":                      "[(a, b), (c // d\n)]",
}

func letX(value string) string { return blocks("- let:", "    x: "+value, "- exit") }

func TestAFormulaIsItsTextAsWritten(t *testing.T) {
	for written, want := range spellings {
		if got := parse(t, letX(written)).Maps[0].Blocks[0].Let[0].Formula; got != want {
			t.Errorf("%s is %q, want %q", written, got, want)
		}
	}
}

func TestAFormulaThatYAMLWouldChangeIsRefusedWithAdvice(t *testing.T) {
	const advice = "formula in single quotes"
	var refusals []refusal
	for _, formula := range []string{
		"a ? b : c", `a == "x" ? "y" : "z"`, `"a" + b`, `'a' + b`, `"paid"`, `"555-1234"`, "!a", "! a", "!!a", "!a && b", "!(a || b)", `!f("a")`,
		"map(a, #.id)", "count(a, # > 1)", `a + " # " + b`, "#fff", "a #b", "[1, 2][0]", "`a`", `a + ": " + b`, "f({a: 1})",
	} {
		refusals = append(refusals,
			refusal{letX(formula), 10, advice},
			refusal{blocks("- execute:", "    args:", "    - "+formula, "- exit"), 11, advice},
			refusal{blocks("- let: {x: "+formula+"}", "- exit"), 9, advice},
			refusal{blocks("- execute: {args: ["+formula+"]}", "- exit"), 9, advice})
	}
	for _, inBraces := range []string{
		"{a: round(x, 2)}", "{a: round(x, 2), b: round(y, 2)}", `{a: x + ", " + y}`, `{a: f(x, "y")}`, "{a: 1,5}", "{a: b, 'c'}", "{a:b}",
		"{a: b[0]}", "{a: b in [1, 2]}", "[round(x, 2)]", "{a: {b: max(1, 2)}}",
	} {
		refusals = append(refusals, refusal{letX(inBraces), 10, advice})
	}
	expectRefusals(t, append(refusals,
		refusal{blocks("- {if: f(a, b), then: exit}"), 9, advice},
		refusal{blocks("- let: {a: 1,", "    b: c ? d : e,", "    f: 2}"), 10, advice},
		refusal{letX("!"), 10, advice},
		refusal{letX(`""`), 10, `'""'`}, refusal{letX(`''`), 10, `'""'`}, refusal{letX(`"paid"`), 10, `'"paid"'`},
	))
}

func TestANilSafeOperatorWithinBracesIsKeptOrRefused(t *testing.T) {
	for formula, want := range map[string]Formula{"[a?.b]": "[a?.b]", "[a ?? b]": "[a ?? b]", "{k: a ?? b}": `{"k": a ?? b}`} {
		f, err := Parse("shop.yaml", []byte(letX(formula)))
		if (err == nil && f.Maps[0].Blocks[0].Let[0].Formula != want) || (err != nil && !strings.Contains(err.Error(), "single quotes")) {
			t.Errorf("%s gives %v, %v", formula, f, err)
		}
	}
}

func TestBadIndentationIsNotBlamedOnAFormula(t *testing.T) {
	if _, err := Parse("shop.yaml", []byte(blocks("- if: a", " then: exit"))); err == nil || strings.Contains(err.Error(), "formula") {
		t.Errorf("got %v", err)
	}
}

func TestInJSONDoubleQuotesAreNoSignOfText(t *testing.T) {
	s := parse(t, `{"name": "a", "type": "integration", "connections": {"c": {"url": "file:x"}},
		"maps": [{"name": "m", "query": {"from": "c.t", "as": "row"}, "blocks": [{"let": {"x": "row", "y": null}}]}]}`)
	if got := s.Maps[0].Blocks[0].Let; got[0].Formula != "row" || got[1].Formula != "nil" {
		t.Errorf("got %v", got)
	}
}
