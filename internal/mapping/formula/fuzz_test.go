package formula

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"
)

func FuzzFormula(f *testing.F) {
	for path, formulas := range map[string]string{"formula_test.go": `(?m)^\t\t(.+?) +→`, "../../../docs/formulas.md": "`([a-zA-Z]+\\([^`]+)`"} {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, match := range regexp.MustCompile(formulas).FindAllStringSubmatch(string(content), -1) {
			f.Add(match[1])
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		var v Value
		formula, err := Compile(source, testScope)
		if err == nil {
			v, err = formula.Eval(testSlots)
		}
		if err != nil {
			if message := err.Error(); strings.Contains(message, "\n") || strings.Contains(message, "runtime error") {
				t.Fatalf("the error is not one line of ours: %q", message)
			}
			return
		}
		stored := Encode(nil, v)
		if constant, is := formula.Constant(); is && !bytes.Equal(Encode(nil, constant), stored) {
			t.Fatalf("the constant %s evaluates to %s", constant, v)
		}
		if again, err := Decode(stored, dynamic); err != nil || again.String() != v.String() {
			t.Fatalf("%s reads back as %s, %v", v, again, err)
		}
	})
}

func FuzzBookmarkValue(f *testing.F) {
	for _, source := range []string{"rows", "r.doc.x", `{a: [1, nil, {}]}`} {
		v, _ := mustCompile(f, source).Eval(testSlots)
		f.Add(Encode(nil, v))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		for _, variable := range testScope.Variables {
			v, err := Decode(stored, variable.Type)
			if err != nil {
				return
			}
			if again, err := Decode(Encode(nil, v), variable.Type); err != nil || again.String() != v.String() {
				t.Fatalf("%s reads back as %s, %v", v, again, err)
			}
		}
	})
}
