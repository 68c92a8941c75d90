package file

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/jsonfile"
	"github.com/sluice/sluice/internal/record"
)

func saveJSON(t *testing.T, extension, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table"+extension)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// jsonRows spells each row with its line, and checks that a scan from each row's position gives the rest.
func jsonRows(t *testing.T, path string, s settings) (string, error) {
	t.Helper()
	spell := func(rows []scanned) (spelt []string) {
		for _, row := range rows {
			if row.fault.Reason != "" {
				spelt = append(spelt, fmt.Sprintf("%d:failed", row.line))
			} else {
				spelt = append(spelt, fmt.Sprintf("%d:%v", row.line, row.values))
			}
		}
		return spelt
	}
	_, rows, err := scan(t.Context(), path, s, nil, connector.Limit{Rows: 2, Bytes: 1 << 20})
	for i, row := range rows[:min(len(rows), 20)] {
		_, rest, err := scan(t.Context(), path, s, row.after, connector.Limit{Rows: 100, Bytes: 1 << 20})
		if must(t, err); !slices.Equal(spell(rest), spell(rows[i+1:])) {
			t.Errorf("after row %d come %v, want %v", i, spell(rest), spell(rows[i+1:]))
		}
	}
	return strings.Join(spell(rows), " "), err
}

func TestJSONIsReadHoweverItIsLaidOut(t *testing.T) {
	const a, b = `{"id": 1, "s": "x"}`, `{"s": "y", "id": 2}`
	for _, c := range []struct{ extension, content, records, want string }{
		{".json", "[" + a + "," + b + "]", "", "1:[1 x] 1:[2 y]"},
		{".JSON", "\ufeff\r\n[\r\n  " + a + ",\r\n\r\n  " + b + "\r\n]\r\n\r\n", "", "3:[1 x] 5:[2 y]"},
		{".json", a + "\n" + b + "\n", "", "1:[1 x] 2:[2 y]"},
		{".json", "[" + a + "]\n[]\n[" + b + "]", "", "1:[1 x] 3:[2 y]"},
		{".json", a, "", "1:[1 x]"},
		{".json", "[" + a + ", null,\n" + b + "]", "", "1:[1 x] 1:failed 2:[2 y]"},
		{".json", `{"orders": [` + a + ",\n" + b + "]}", "", "1:[1 x] 2:[2 y]"},
		{".json", `{"n": 2, "r": {"errors": [], "a.b":` + "\n[" + a + "," + b + `]}, "z": [{}]}`, "r.a.b", "2:[1 x] 2:[2 y]"},
		{".json", `{"id": 1, "lines": [{}]}`, ".", "1:[1 [{}]]"},
		{".jsonl", `{"id": 1, "lines": [{}]}`, "", "1:[1 [{}]]"},
		{".jsonl", "\n" + a + "\r\n \r\n\ufeff" + b, "", "2:[1 x] 4:[2 y]"},
		{".ndjson", a + "\r" + b + "\r", "", "1:[1 x] 2:[2 y]"},
		{".jsonl", a + "\n{\"id\": 3,\n" + b + "\n{\"id\": 4, \"id\": 5}\n{\"id", "", "1:[1 x] 2:failed 3:[2 y] 4:failed 5:failed"},
		{".jsonl", "{\n\"id\": 1, \"s\": \"x\"\n}\n" + b, "", "1:[1 x] 4:[2 y]"},
		{".jsonl", "[" + a + ",\n" + b + "]", "", "1:[1 x] 2:[2 y]"},
		{".json", " []", "", ""},
		{".json", `{"data": []}`, "", ""},
		{".jsonl", "\n", "", ""},
	} {
		if got, err := jsonRows(t, saveJSON(t, c.extension, c.content), settings{Records: c.records}); got != c.want || err != nil {
			t.Errorf("%s %q gives %s, %v; want %s", c.extension, c.content, got, err, c.want)
		}
	}
}

func TestJSONFailsARecordWhoseBytesItsEncodingLacks(t *testing.T) {
	for _, extension := range []string{".json", ".jsonl"} {
		path := saveJSON(t, extension, "{\"s\": \"caf\xe9\"}\n{\"s\": \"\x81\"}")
		if got, err := jsonRows(t, path, settings{Encoding: "windows-1252"}); got != "1:[café] 2:failed" || err != nil {
			t.Errorf("%s gives %s, %v", extension, got, err)
		}
	}
}

func TestBadJSONIsRefusedWithItsLineAndCause(t *testing.T) {
	for _, c := range []struct{ extension, content, records, want string }{
		{".json", "[{\"a\": 1},\n{\"a\": 2},\n]", "", "it is not valid JSON"},
		{".json", "[{\"a\": 1},\n{'a': 2}]", "", "line 2: it is not valid JSON"},
		{".json", "[{\"a\": 1},\n{\"a\": 2}", "", "line 2: the file ends in the middle"},
		{".json", "{\"data\": [{\"a\": 1}]", "", "line 1: the file ends in the middle"},
		{".json", "[{\"a\": 1}]\n{\"a\": 2}", "", "line 2: more follows"},
		{".json", "{\"count\": 1,\n\"data\": [{\"a\": 1}]}", "", `line 2: the file is one object with a list in it: set records: "data"`},
		{".json", `{"error": "no such report"}`, "data", `records names "data"`},
		{".json", `{"data": [{"a": 1}]} {"data": [{"a": 2}]}`, "data", "more follows"},
		{".json", "[[1, 2], [3, 4]]", "", "line 1: a record must be a JSON object"},
		{".jsonl", "id,name\n1,a\n", "", "line 1: it is not valid JSON"},
		{".jsonl", "{\"a\": 1}\n{\"a\": \"caf\xe9\"}", "", "line 2 is not UTF-8 text: set encoding"},
		{".json", `[{"a": ` + strings.Repeat("[", 10001), "", "depth"},
		{".json", `[{"a": "` + strings.Repeat("x", format.MaxRowSize+1<<20), "", "line 1: the record is larger than the limit"},
		{".jsonl", `{"a": "` + strings.Repeat("x", format.MaxRowSize), "", "line 1: the record is larger than the limit"},
	} {
		if _, err := jsonRows(t, saveJSON(t, c.extension, c.content), settings{Records: c.records}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.50q gives %v, want %s", c.extension, c.content, err, c.want)
		}
	}
}

func TestJSONThatIsWrittenIsValidAndComesBack(t *testing.T) {
	row := []record.Value{
		record.NewInt(9007199254740993), record.NewDecimal("12345678901234567890.123456789012345678"), record.NewText("\"\n\x00é</"),
		record.NewText(""), {}, record.Absent(), record.NewBool(true), record.NewJSON(`{"a":[1.50,null]}`),
	}
	var out format.Output
	for i := range row {
		out.Columns = append(out.Columns, connector.Column{Name: fmt.Sprintf("\"%d\n", i)})
	}
	for extension, newAppender := range map[string]func(format.Output) (format.Appender, error){".json": jsonfile.NewAppender, ".jsonl": jsonfile.NewLinesAppender} {
		a, err := newAppender(out)
		must(t, err)
		content, err := a.Append(a.Begin(nil), slices.Repeat([]record.Value{{}}, len(row)), true)
		must(t, err)
		if _, err := a.Append(nil, []record.Value{record.NewText("\xff")}, false); err == nil {
			t.Error("text that is not UTF-8 was written")
		}
		content, err = a.Append(content, row, false)
		if must(t, err); extension == ".json" && !json.Valid(a.End(content)) {
			t.Errorf("this is not valid: %s", a.End(content))
		}
		_, rows, err := scan(t.Context(), saveJSON(t, extension, string(a.End(content))), settings{}, nil, connector.Limit{Rows: 9, Bytes: 999})
		if must(t, err); len(rows) != 2 || !slices.Equal(rows[1].values, row) {
			t.Errorf("%s gives back %v, want %v", extension, rows, row)
		}
	}
}

func FuzzJSONFile(f *testing.F) {
	for _, seed := range []string{`[{"a": 1}, {"b": "\n"}]`, "{\"a\": 1}\r\n{\"a\"", `{"d": {"r": [{"a": []}, 1]}}`, "[]\n[{\"a\": 1e5}]"} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, content string, byLine bool) {
		path := saveJSON(t, map[bool]string{true: ".jsonl", false: ".json"}[byLine], content)
		if _, err := jsonRows(t, path, settings{}); err != nil && !strings.Contains(err.Error(), "line ") {
			t.Errorf("the error names no line: %v", err)
		}
	})
}
