package file

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
)

const dataAsHeaderError = "error: line 1 looks like data, not column names: on the connection, set header: false…"

func formatAmbiguousHeaderError(firstLine, secondLine int) string {
	return fmt.Sprintf("error: the header could be line %d or line %d: set header_row…", firstLine, secondLine)
}

// expectNotes checks that each content has a note with the given text, or no note if that is empty.
func expectNotes(t *testing.T, given settings, expectedByContent map[string]string) {
	t.Helper()
	for content, expected := range expectedByContent {
		entity, err := session(t, save(t, content), given).Describe(t.Context(), "table")
		must(t, err)
		notes := strings.Join(entity.Notes, "; ")
		if !strings.Contains(notes, expected) || (expected == "") != (notes == "") {
			t.Errorf("%q has the notes %q, expected %q", content, notes, expected)
		}
	}
}

func TestFirstRowThatParsesAsDataIsRefused(t *testing.T) {
	for _, content := range []string{
		"2027-03-01,-9.00,Fee\n2027-03-02,4.50,Tip\n",
		`"03/01/2027","-9.00","","Fee"` + "\n" + `"03/02/2027","4.50","","Tip"` + "\n",
		"\"Ann\",5\n\"Bo\",6\n",
		"Ann;$1.50\nBo;($2.00)\n",
		"Ann,1990,1991\nBo,1985,1999\n",
		"1,Ann,pending\n2,Bo,5\n3,Cy,6\n",
		"Ann,NA,5\nBo,3,6\n",
		"2027-03-01,Fee\n",
		"7\n8\n",
		"ann@example.com,Ann\nbo@example.com,Bo\n",
		"SKU-1,Bolt\nSKU-22,Nut\n",
		"Ann,Oslo\nBo,Oslo\n",
		"Ann,true\nBo,false\n",
	} {
		expect(t, settings{}, map[string]string{content: dataAsHeaderError})
	}
}

func TestOrdinaryHeadersNeedNoSetting(t *testing.T) {
	expectNotes(t, settings{}, map[string]string{
		"id,name,2027\n1,a,5\n":                   "",
		"country,1990,2000,2015\nPeru,1,2,3\n":    "",
		"country,2025,2026\nPeru,1.5,2\n":         "",
		"item,2027-01-31,2027-02-28\nBolt,4,5\n":  "",
		"#,name\n1,Ann\n":                         "",
		"# id,name\n1,Ann\n":                      "",
		"name,age\nAnn,N/A\nBo,3\nCy,4\n":         "",
		"name,zip\nAnn,SW1A\nBo,1011\nCy,7500\n":  "",
		"name,age\n\nAnn,3\n\nBo,unknown\n\nCy,4": "",
		"name,city\nAnn,Oslo\n\nBo,Rome\n":        "line 1 was read as the header (if it is data, set header: false",
		"# A\n# B\nid,n\n1,2\n":                   "lines 1 to 2 were skipped as a title",
		strings.Repeat("# A\n", 30) + "id,n\n1,2": "lines 1 to 30 were skipped as a title",
	})
}

func TestHeaderSettingDecidesTheFirstRow(t *testing.T) {
	expect(t, settings{NoHeader: true}, map[string]string{
		"1,a,\n2,b,x\n1,a,\n":     "column_1|column_2|column_3 / 1|a|∅ / 2|b|x / 1|a|∅",
		"sep=;\n5;;\n6;a;b\n":     "column_1|column_2|column_3 / 5|∅|∅ / 6|a|b",
		"\"Ann\",5\n,\nBo,6\n":    "column_1|column_2 / Ann|5 / Bo|6",
		"Ann\nBo\n":               "column_1 / Ann / Bo",
		"Report\n1,a\n2,b\n3,c\n": "column_1|column_2 / 1: the row has 1 fields, and the header has 2 / 1|a / 2|b / 3|c",
	})
	expect(t, settings{HasHeader: true}, map[string]string{
		"0,1\n2,3\n": "0|1 / 2|3", "name,size\nAnn,small\nBo,1\nCy,2\n": "name|size / Ann|small / Bo|1 / Cy|2",
	})
}

func TestPreambleIsNotTakenForTheHeader(t *testing.T) {
	const table = "day,text,amount\n2027-03-01,Fee,-9\n2027-03-02,Tip,4\n"
	expect(t, settings{}, map[string]string{
		"# site: 4, depth: 2 m, unit: C\n" + table:             formatAmbiguousHeaderError(1, 2),
		"Account,Savings\nBalance,12.5\n\n" + table:            formatAmbiguousHeaderError(1, 4),
		"Account,Savings,\nPeriod,March,\n,,\n" + table:        formatAmbiguousHeaderError(1, 4),
		"Shop,Payout,Channel\nnorth,weekly,bank\n" + table:     formatAmbiguousHeaderError(1, 3),
		"Owner:,Ann\nname,city\nBo,Rome\n":                     formatAmbiguousHeaderError(1, 2),
		"# exported, by Ann\nname,city\nBo,Rome\n":             formatAmbiguousHeaderError(1, 2),
		"Source,Census\nUnit,kg\n\nland,2025,2026\nPeru,1,2\n": formatAmbiguousHeaderError(1, 4),
		strings.Repeat("Remark\n", 12) + table:                 formatAmbiguousHeaderError(12, 13),
		"Exported,2027-03-01\nname,city\nBo,Rome\n":            dataAsHeaderError,
	})
	expect(t, settings{HeaderRow: 4}, map[string]string{
		"Account,Savings\nBalance,12.5\n\n" + table: "day|text|amount / 2027-03-01|Fee|-9 / 2027-03-02|Tip|4",
	})
}

func TestTableBelowTitleAndPreambleIsNotReadAsOneColumn(t *testing.T) {
	const table = "name,city,team\nAnn,Oslo,x\nBo,Rome,y\nCy,Pisa,z\n"
	expect(t, settings{}, map[string]string{
		"Report,,\nAuthor,admin,\n" + table: "error: line 2 names 2 columns…",
		"Report\nAuthor,admin\n" + table:    "error: line 1 has one value and line 2 has 2…",
	})
}

func TestUnitsRowFails(t *testing.T) {
	const failure = "2: the row looks like units…"
	expect(t, settings{}, map[string]string{"id,name,n,price\n,,-,$\n1,a,2,3\n2,b,4,5\n": "id|name|n|price / " + failure})
	expect(t, settings{}, map[string]string{"id,name,n,price\n,,-,$\n1,a,2,3\n": "id|name|n|price / " + failure})
	expect(t, settings{HeaderRow: 1}, map[string]string{"time,mass\ns,kg\n1,2\n": "time|mass / " + failure})
}

func TestSecondTableIsNeverReadAsData(t *testing.T) {
	first := "channel,visits\n" + strings.Repeat("Direct,12\n", 150)
	content := first + "\n# By country\ncountry,users\nPeru,9\n"
	expect(t, settings{}, map[string]string{content: "error: line 154 looks like the header of another table…"})
	firstRows := "channel|visits" + strings.Repeat(" / Direct|12", 150)
	expect(t, settings{HeaderRow: 1}, map[string]string{
		content: firstRows, "shop,channel\nnorth,bank\n,\nno,order\n1,A\n": "shop|channel / north|bank",
	})
	expectNotes(t, settings{HeaderRow: 1}, map[string]string{content: "the lines from 153 on were skipped as another table"})
	expect(t, settings{FooterRows: 3}, map[string]string{content: firstRows})
	expect(t, settings{HeaderRow: 154}, map[string]string{content: "country|users / Peru|9"})
	expect(t, settings{FooterRows: connector.NoFooter}, map[string]string{first + "\nOther,unknown\n": firstRows + " / Other|unknown"})
}

func TestSubtotalsAreNeverReadAsData(t *testing.T) {
	const header = "region,city,n\n"
	const grouped = header + "N,a,10\nN,b,21\nN Total,,31\nS,c,7\nS Total,,7\nGrand Total,,38\n"
	const data = "region|city|n / N|a|10 / N|b|21 / S|c|7"
	expect(t, settings{}, map[string]string{
		strings.ReplaceAll(grouped, " ", "\u00a0"):       data,
		strings.Replace(grouped, "N Total", "N yht.", 1): "region|city|n / N|a|10 / N|b|21 / 4: the row looks like a subtotal…",
		grouped:                          data,
		header + "N,Subtotal,\nN,a,10\n": "region|city|n / N|Subtotal|∅ / N|a|10",
		header + "N,a,10\nN,b,21\nSubtotal,,31\nS,c,7\n":    data,
		header + "Total,,38\nN,a,10\nN,b,21\nS,c,7\n":       data,
		header + "N,a,100\nN,b,21\nN,Total,121\nS,c,7\n":    "region|city|n / N|a|100 / N|b|21 / 4: the row looks like a subtotal…",
		header + "N,a,10\nN,b,21\nTotal,,15.5\nS,c,7\n":     "region|city|n / N|a|10 / N|b|21 / 4: the row looks like a subtotal…",
		"film,n\nUp,1\nJaws,2\nTotal Recall,3\nAlien,4\n":   "film|n / Up|1 / Jaws|2 / Total Recall|3 / Alien|4",
		"firm,city,n\nBP,Hull,5\nTotal,Paris,7\nEni,Rome,9": "firm|city|n / BP|Hull|5 / Total|Paris|7 / Eni|Rome|9",
	})
	expect(t, settings{FooterRows: 1}, map[string]string{grouped: data})
	expect(t, settings{FooterRows: connector.NoFooter}, map[string]string{grouped: "region|city|n / N|a|10 / N|b|21 / N Total|∅|31…"})
	expectNotes(t, settings{}, map[string]string{grouped: "subtotals were skipped at line 4, line 6, line 7"})
}

func TestRepeatedColumnNamesGetSuffixes(t *testing.T) {
	expect(t, settings{}, map[string]string{"tel,tel,tel\n": "tel|tel_2|tel_3", "tel,tel,Tel 2\n": "tel|tel_3|Tel 2"})
	expectNotes(t, settings{}, map[string]string{"id,tel,tel\n1,2,3\n": "column 3 is named tel_2"})
}

func TestSeparatorLineMayBeQuotedOrPadded(t *testing.T) {
	for _, line := range []string{`"sep=;"`, "SEP=;", "sep=;;"} {
		expect(t, settings{}, map[string]string{line + "\r\nid;a,b\r\n1;x,y\r\n": "id|a,b / 1|x,y"})
	}
}

func TestOtherFormatsAreNotReadAsCSV(t *testing.T) {
	const markupError = "error: line 1: this is XML or HTML…"
	expect(t, settings{}, map[string]string{
		"<?xml version=\"1.0\"?>\n<a>\n": markupError,
		"\n<!DOCTYPE html>\n<p>Sign in":  markupError,
		"<rows>\n<row id=\"1\"/>\n":      markupError,
		"[\n {\"id\": 1}\n]\n":           "error: line 1: this is JSON, not CSV: set format…",
		"<TICKER>,<VOL>\nABC,5\n":        "<TICKER>|<VOL> / ABC|5",
	})
}

func TestRowOfSpacesAndSeparatorsIsBlank(t *testing.T) {
	for content, expected := range map[string]int{",e\n, ": 0, "a,b\n\t, \n1,2\n": 1, `"a","b"` + "\n" + `"",""`: 0} {
		entity, rows, err := scan(t.Context(), save(t, content), settings{}, nil, roomy)
		must(t, err)
		if len(rows) != expected || (entity.Rows == 0) != (expected == 0) {
			t.Errorf("%q has %d rows and an estimate of %d, expected %d", content, len(rows), entity.Rows, expected)
		}
	}
}
