package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/format/formattest"
)

// parts is a workbook of one sheet, spelt out.
type parts struct {
	// settings are elements of the workbook, and style is the number format of the cells with s="1": a code, or an id.
	settings, style string
	sheet, texts    string
}

func (p parts) file() formattest.File {
	links := func(targets ...string) string {
		var b strings.Builder
		for _, target := range targets {
			fmt.Fprintf(&b, `<Relationship Id="%s" Type="urn:kinds/%[1]s" Target="/%[1]s.xml"/>`, target)
		}
		return "<Relationships>" + b.String() + "</Relationships>"
	}
	id, code := index(p.style), new(strings.Builder)
	if id < 1 || p.style[0] == '0' {
		id, _ = 164, xml.EscapeText(code, []byte(p.style))
	}
	return pack(map[string]string{
		"_rels/.rels":                   links("officeDocument"),
		"_rels/officeDocument.xml.rels": links("worksheet", "styles", "sharedStrings"),
		"officeDocument.xml":            `<workbook>` + p.settings + `<sheets><sheet name="Data" r:id="worksheet"/></sheets></workbook>`,
		"styles.xml":                    fmt.Sprintf(`<s><numFmts><numFmt numFmtId="164" formatCode="%s"/></numFmts><cellXfs><xf/><xf numFmtId="%d"/></cellXfs></s>`, code, id),
		"sharedStrings.xml":             "<sst>" + p.texts + "</sst>",
		"worksheet.xml":                 p.sheet,
	})
}

func pack(files map[string]string) formattest.File {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		part, _ := w.CreateHeader(&zip.FileHeader{Name: name})
		fmt.Fprint(part, files[name])
	}
	w.Close()
	return file.Bytes()
}

// cells returns a sheet with the column a, which holds those cells.
func cells(below ...string) string {
	return `<?xml version="1.0"?><worksheet><sheetData><row><c t="inlineStr"><is><t>a</t></is></c></row><row>` +
		strings.Join(below, "</row><row>") + "</row></sheetData></worksheet>"
}

func expectRows(t *testing.T, p parts, want ...string) {
	t.Helper()
	_, rows, err := formattest.Read(t, kind, p.file(), format.Settings{})
	if !slices.EqualFunc(rows, want, func(r formattest.Row, want string) bool {
		return r.String() == want || (r.Fault != "" && strings.HasPrefix(r.Fault, want))
	}) {
		t.Errorf("%.300s in the format %q gave %.300q and the error %v, want %.300q", p.sheet, p.style, rows, err, want)
	}
}

func TestANumberIsWhatItsFormatShows(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "45688", "bigint 45688"},
		{"General", "45688.0", "bigint 45688"},
		{"General", "1.1000000000000001", "decimal 1.1"},
		{"General", "0.30000000000000004", "decimal 0.30000000000000004"},
		{"0.00", "0.30000000000000004", "decimal 0.30"},
		{"0.00", "0.30100000000000005", "decimal 0.30100000000000005"},
		{"0.00", "4.000000000000002E15", "decimal 4000000000000002"},
		{"General", "12345678901234567.89", "decimal 12345678901234567.89"},
		{"General", "0.33333333333333331", "decimal 0.3333333333333333"},
		{"General", "1E+20", "decimal 100000000000000000000"},
		{"General", "-2.5E-3", "decimal -0.0025"},
		{"General", "-0", "bigint 0"},
		{"General", "9007199254740993", "bigint 9007199254740993"},
		{"General", "NaN", `the cell A2 holds "NaN"`},
		{"General", "1-2", `the cell A2 holds "1-2"`},
		{"@", "7", "bigint 7"},
		{"10", "0.15", "decimal 0.15"},
		{"0.00%", "0.5", "decimal 0.5"},
		{"4", "12", "decimal 12.00"},
		{`[$€-407]\ #,##0.00;[Red]\-#,##0.00`, "-12.345", "decimal -12.345"},
		{`0.0 "days"`, "3", "decimal 3.0"},
		{`#,##0 \k\m`, "3", "bigint 3"},
		{`# ##0 USD`, "3", "bigint 3"},
		{"0.00E+00", "1500", "bigint 1500"},
		{"00000", "420", "text 00420"},
		{"00000", "1234567", "text 1234567"},
		{`000\-00\-0000`, "12345678", "text 012-34-5678"},
		{`[$-409]00000`, "420", "text 00420"},
		{`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`, "3", "decimal 3.00"},
		{`0.0,,"M"`, "3000000", "bigint 3000000"},
		{`"Day "0`, "3", "bigint 3"},
		{`General" days"`, "3", "bigint 3"},
		{`# ?/?`, "0.5", "decimal 0.5"},
		{`[Color10]0.0`, "3", "decimal 3.0"},
		{`dd.mm.yyyy`, "45688", "date 2025-01-31"},
		{`DD/MM/YYYY;@`, "45688", "date 2025-01-31"},
		{`yyyy"年"m"月"d"日"`, "45688", "date 2025-01-31"},
		{`[$-x-sysdate]dddd, mmmm dd, yyyy`, "45688", "date 2025-01-31"},
		{`"FY20"yy`, "45688", "date 2025-01-31"},
		{`yyyy-mm-dd"T"hh:mm:ss"+00:00"`, "45688.5", "timestamp 2025-01-31 12:00:00"},
		{`yyyy\-mm\-dd\ hh:mm:ss.000`, "45688", "timestamp 2025-01-31 00:00:00"},
		{`[$-F400]h:mm:ss\ AM/PM`, "0.75", "time 18:00:00"},
		{"14", "45688", "date 2025-01-31"},
		{"31", "45688", "date 2025-01-31"},
		{`[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "45688", "date 2025-01-31"},
		{"MMM", "45688", "date 2025-01-31"},
		{"14", "45688.5", "timestamp 2025-01-31 12:00:00"},
		{"22", "45688.3541666667", "timestamp 2025-01-31 08:30:00"},
		{"22", "45688.999999999993", "timestamp 2025-02-01 00:00:00"},
		{"14", "59", "date 1900-02-28"},
		{"14", "60", "the cell A2 is formatted as a date"},
		{"14", "61", "date 1900-03-01"},
		{"14", "0", "the cell A2 is formatted as a date"},
		{"14", "-1", "the cell A2 is formatted as a date"},
		{"14", "20250131", "the cell A2 is formatted as a date"},
		{"h:mm AM/PM", "0.75", "time 18:00:00"},
		{"mm:ss.0", "1.736111111111111E-5", "time 00:00:01.5"},
		{"20", "45688.25", "timestamp 2025-01-31 06:00:00"},
		{"46", "1.5208333333333333", "text 36:30:00"},
		{"[mm]:ss", "-0.25", "text -06:00:00"},
	} {
		expectRows(t, parts{style: c[0], sheet: cells(`<c s="1"><v>` + c[1] + `</v></c>`)}, c[2])
	}
}

func TestThe1904SystemMovesOnlyDates(t *testing.T) {
	expectRows(t, parts{settings: `<workbookPr date1904="true"/>`, style: "14", sheet: cells(`<c s="1"><v>44226</v></c>`, `<c s="1"><v>0</v></c>`, `<c><v>45688</v></c>`)},
		"date 2025-01-31", "date 1904-01-01", "bigint 45688")
}

func TestEachTypeOfCellIsRead(t *testing.T) {
	const never = "the cell A2 has a formula that was never calculated"
	for cell, want := range map[string]string{
		`<c t="s"><v>0</v></c>`: "text 007",
		`<c t="s"><v>1</v></c>`: "text 東京 bold",
		`<c t="inlineStr"><is><t>a_x000D_&#10;_x005F_x000D_ _xD83D__xDE00_ &lt;&#x80;` + "\r\n" + `</t></is></c>`: "text a\r\n_x000D_ 😀 <\u0080\n",
		`<x:c note='>' t = 'str' ><!-- <v> --><x:v>a<![CDATA[<&>]]></x:v ></x:c>`:                                 "text a<&>",
		`<c t="b"><v>1</v></c>`:                           "boolean true",
		`<c t="d"><v>2025-01-31T08:30:00</v></c>`:         "timestamp 2025-01-31 08:30:00",
		`<c t="e"><f>NA()</f><v>#N/A</v></c>`:             "the cell A2 holds the error #N/A",
		`<c><f>1-1</f><v>0</v></c>`:                       "bigint 0",
		`<c t="str"><f>"a"&amp;"b"</f><v>ab</v></c>`:      "text ab",
		`<c><f>1+1</f><v/></c>`:                           never,
		`<c t="str"><f>1+1</f></c>`:                       never,
		`<c><f>0.1+0.2</f><v>0.30000000000000004</v></c>`: "decimal 0.3",
		`<c><f>A1+1</f><v>1.000000000000001E15</v></c>`:   "decimal 1000000000000001",
	} {
		expectRows(t, parts{sheet: cells(cell), texts: `<si><t>007</t></si><si><r><t>東京</t></r><r><rPr><b/></rPr><t> bold</t></r><rPh><t>トウキョウ</t></rPh></si>`}, want)
	}
	expectRows(t, parts{settings: `<calcPr fullCalcOnLoad="1"/>`, sheet: cells(`<c><f>1+1</f><v>0</v></c>`)}, never)
}

func TestSharedTextsOutgrowMemory(t *testing.T) {
	var texts strings.Builder
	var below, want []string
	for i := range 600 {
		fmt.Fprintf(&texts, "<si><t>%030000d</t></si>", i)
		below, want = append(below, fmt.Sprintf(`<c t="s"><v>%d</v></c>`, i*7%600)), append(want, fmt.Sprintf("text %030000d", i*7%600))
	}
	expectRows(t, parts{sheet: cells(below...), texts: texts.String()}, want...)
}
