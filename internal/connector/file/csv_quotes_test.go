package file

import (
	"strings"
	"testing"
)

const quoteRemedy = ` (within quotes, write " as ""; if fields are never quoted, set quote: none on the connection)`

func TestAQuotedEmptyFieldIsNotNull(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"a,b,c,d,e\n\"\",,NULL,\\N, x \n": `a|b|c|d|e / |∅|NULL|\N| x `,
		"a\n\"\"\n":                       "a / ",
		`"a","b"` + "\n\"x\",\"\"\n,1\n":  "a|b / x| / ∅|1",
	})
}

func TestWhereEveryFieldIsQuotedAnEmptyOneIsNull(t *testing.T) {
	expect(t, settings{}, map[string]string{`"a","b"` + "\n\"1\",\"\"\n\n": "a|b / 1|∅"})
}

func TestQuotesKeepWhatIsWithinThem(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"a,b\r\n\"x\r\ny\",\"1,\"\"2\"\"\"\r\n": "a|b / x\r\ny|1,\"2\"",
		"a,b\n\"\n\n\",\"\r\"":                  "a|b / \n\n|\r",
		"a,b\n5\" disk,it's\n":                  "a|b / 5\" disk|it's",
	})
}

func TestAFaultyRowFailsAloneWithItsLine(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"a;b\n\"1\n\";2\n3;4;5\n\n6\n7;8\n": "a|b / 1\n|2 / 4: the row has 3 fields, and the header has 2 / " +
			"6: the row has 1 fields, and the header has 2 / 7|8",
		"a,b\n\"x\"y,1\n2,3\n": `a|b / 2: text follows a closing quote` + quoteRemedy + " / 2|3",
	})
}

func TestAnOpenQuoteEndsTheScanRatherThanSwallowRows(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"a,b\n1,2\n3,\"x\n4,y\n":     "error: line 3: a quote is never closed" + quoteRemedy,
		"a,b\n1,2\n3,\"x\n4,\"y\"\n": "error: line 3: a quote is not closed…",
	})
}

func TestTooManyFieldsAreRefused(t *testing.T) {
	expect(t, settings{}, map[string]string{
		"a,b\n1,2\n" + strings.Repeat(",", 4<<20): "error: line 3: the row has more than the limit of 16384 fields",
		strings.Repeat("a,", 16384) + "a\n":       "error: line 1: the row has more than the limit of 16384 fields",
		strings.Repeat("a", 2<<20):                "error: line 1: the header is longer than the limit of 1 MB",
	})
}

func TestStrayQuotesDoNotJoinRows(t *testing.T) {
	const tabbed = "name\titem\nAnn\t\"Big\nBo\tplain\nCy\tdisc 7\"\n"
	const refusal = `error: lines 2 to 4 are one row if " encloses fields, and several if not: set quote: none…`
	expect(t, settings{}, map[string]string{
		tabbed: refusal,
		"id,item\n1,\"Big\n2,plain\n3,disc 7\"\n":   refusal,
		"id,address\n1,\"Main St\nOslo, Norway\"\n": "id|address / 1|Main St\nOslo, Norway",
	})
	expect(t, settings{NoQuotes: true}, map[string]string{
		tabbed: `name|item / Ann|"Big / Bo|plain / Cy|disc 7"`, "id,a\n1,\"x\" y\n2,\"\"\n": `id|a / 1|"x" y / 2|""`,
	})
	expect(t, settings{HasQuotes: true}, map[string]string{tabbed: "name|item / Ann|Big\nBo\tplain\nCy\tdisc 7"})
}
