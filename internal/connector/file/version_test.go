package file

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/internal/connector"
)

func utf16(s string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

func TestAByteOrderMarkDecidesTheEncoding(t *testing.T) {
	const text, want = "\"é\",b\r\n€👍\ufffd,1\r\n", "é|b / €👍\ufffd|1"
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	expect(t, settings{}, map[string]string{"\ufeff" + text: want, utf16(text): want, bigEndian: want})
	expect(t, settings{Encoding: "windows-1252"}, map[string]string{"\ufeffé\n€\n": "é / €"})
}

func TestAnotherEncodingIsReadOnlyWhenItIsNamed(t *testing.T) {
	const western, refusal = "a,b\n1,2\n\xe9,\x80\n", "error: line 3: the text is not UTF-8: set encoding on the connection…"
	unmarked := utf16("a,b\né,€\n")[2:]
	expect(t, settings{}, map[string]string{
		western: refusal, "\ufeff" + western: refusal, unmarked: "error: line 1: this is not UTF-8 text: if it is UTF-16, set encoding…",
	})
	expect(t, settings{Encoding: "utf-8"}, map[string]string{western: refusal})
	expect(t, settings{Encoding: "Windows-1252"}, map[string]string{western: "a|b / 1|2 / é|€"})
	expect(t, settings{Encoding: "utf-16le"}, map[string]string{unmarked: "a|b / é|€"})
	expect(t, settings{Encoding: "ansi"}, map[string]string{western: `error: encoding "ansi" is not known…`})
}

func TestBytesThatTheEncodingLacksFailTheirRow(t *testing.T) {
	expect(t, settings{Encoding: "shift_jis"}, map[string]string{
		"a\n\xff\n\x82\xa0\n": "a / 2: the row is not shift_jis text: check encoding on the connection / あ",
	})
}

func TestAnEditedFileIsRefusedAndATouchedOneIsNot(t *testing.T) {
	const content = "a,b\n1,\"x\ny\"\n2,z\n"
	path := save(t, content)
	rewrite := func(content string, at int64) {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Unix(at, 0)))
	}
	e, rows, err := scan(t.Context(), path, settings{}, nil, roomy)
	must(t, err)
	s, resume := session(t, path, settings{}), connector.Query{Entity: e, Columns: e.Columns, After: rows[0].after}

	rewrite(content, 1)
	c, err := s.Scan(t.Context(), resume)
	must(t, err)
	defer c.Close()
	if page, err := c.Next(t.Context(), connector.Limit{Rows: 1, Bytes: 1}); err != nil || page.Rows.Cell(0, 1).Raw() != "z" {
		t.Fatalf("the touched file gave %+v, %v", page, err)
	}

	rewrite(strings.Replace(content, "z", "Z", 1), 2)
	if _, err := c.Next(t.Context(), roomy); !errors.Is(err, errChanged) {
		t.Errorf("the open scan gave %v", err)
	}
	if _, err := s.Scan(t.Context(), resume); !errors.Is(err, errChanged) {
		t.Errorf("a resume gave %v", err)
	}
}
