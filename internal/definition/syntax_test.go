package definition

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestHoweverAFileWasSavedItMeansTheSameAndHasTheSameLines(t *testing.T) {
	lineEnd := func(end string) func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, "\n", end) }
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(lineEnd("\r\n")(s))
			return encoded
		}
	}
	const clean = base + "entities:\n- name: Größe 👍\n  where: a > 1\n    AND b < 2 # recent\n"
	for name, save := range map[string]func(string) string{
		"BOM": func(s string) string { return "\ufeff" + s }, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"CRLF": lineEnd("\r\n"), "CR": lineEnd("\r"), "trailing spaces": lineEnd("  \n"), "no last line end": strings.TrimSpace,
		"indented":         func(s string) string { return "  " + lineEnd("\n  ")(s) },
		"a closing marker": func(s string) string { return s + "---\n" },
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := parse(t, save(clean)).Encode(), parse(t, clean).Encode(); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			expectRefusals(t, []refusal{{save(clean + "ownr: a\n"), 12, "unknown key"}, {save(clean + "owner: a: b\n"), 12, "not valid YAML"}})
		})
	}
}

func TestJSONIsADefinitionToo(t *testing.T) {
	want := parse(t, base).Encode()
	if got := parse(t, "---\n"+want).Encode(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestASyntaxErrorHasItsOwnLineAndItsLikelyCause(t *testing.T) {
	const more = "\nowner: ops@example.com\ndeletes: keep\n"
	expectRefusals(t, []refusal{
		{"```yaml\n" + base + "```\n", 1, "remove the ``` lines"},
		{base + "\terp: {url: x}" + more, 8, "not tabs"},
		{base + " erp: {url: x}" + more, 8, "did not find expected key"},
		{base + "  erp: {url: ${ERP_URL}}" + more, 8, `"${NAME}" in quotes`},
		{base + `  erp: {url: "file:C:\data"}` + more, 8, "single quotes"},
		{base + "entities:\n- *_old" + more, 9, "starts with * in quotes"},
		{base + "entities: [*]" + more, 8, "starts with * in quotes"},
		{base + "entities: [a, b" + more, 8, "expected ',' or ']'"},
		{base + `agent: "east` + more, 8, "unexpected end"},
		{base + "agent:\u00a0east" + more, 8, "no-break space"},
		{base + "# caf\xe9" + more, 8, "save the file as UTF-8"},
		{"n\x00a\x00m\x00e\x00", 1, "save the file as UTF-8"},
	})
}
