package definition

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func FuzzParse(f *testing.F) {
	examples, _ := filepath.Glob("../../examples/*/*.yaml")
	pages, _ := filepath.Glob("../../docs/*.md")
	definitions := regexp.MustCompile("(?s)(?:^|```yaml\n)((?:#[^\n]*\n)*name: [^`]*)")
	for _, path := range append(examples, pages...) {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, match := range definitions.FindAllSubmatch(content, -1) {
			f.Add(match[1])
		}
	}
	f.Add([]byte(`{"name": "a", "type": "integration", "connections": {"c": &c {"url": "sqlite:a"}, "d": *c},
		"maps": [{"name": "m", "query": {"from": "c.t", "as": "r"}, "blocks": [{"execute": {"connection": "d", "sql": "/* */ DO 1"}}]}]}`))
	absent := regexp.MustCompile(`^\w+ is missing|^the file is empty`) // and so has no line
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := Parse("fuzz.yaml", content)
		if err != nil {
			e, ok := errors.AsType[*Error](err)
			if !ok || (e.Line == 0 && !absent.MatchString(e.Message)) {
				t.Fatalf("the error has no line: %v", err)
			}
			return
		}
		stored, err := Decode(file.Encode())
		if err != nil || stored.Encode() != file.Encode() || stored.Hash() != file.Hash() {
			t.Fatalf("%s\nreads back as\n%s, %v", file.Encode(), stored.Encode(), err)
		}
		if again, err := Parse("fuzz.yaml", []byte(file.Text)); err != nil || again.Hash() != file.Hash() {
			t.Fatalf("the text of a revision does not apply again: %v", err)
		}
	})
}

func FuzzDurationAndShare(f *testing.F) {
	for _, seed := range []string{"1h30m", "0.000001ms", "106751d 23h", "5%", "0.57 %", "50"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var d, dAgain Duration
		if d.UnmarshalText(text) == nil && (d < 0 || dAgain.UnmarshalText([]byte(d.String())) != nil || dAgain != d) {
			t.Errorf("%q gives %s, which reads back as %s", text, d, dAgain)
		}
		var s, sAgain Share
		if s.UnmarshalText(text) == nil && (!s.Allows(0, 0) || sAgain.UnmarshalText([]byte(s.String())) != nil || sAgain != s) {
			t.Errorf("%q gives %s, which reads back as %s", text, s, sAgain)
		}
	})
}
