package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/record"
)

const (
	propertiesPart = "docProps/custom.xml"
	// maxPropertyName is where a spreadsheet cuts the name of a document property.
	maxPropertyName = 255
)

// begin gives a new workbook all but its rows and their widths.
func (a *assembler) begin(f *excelize.File) (_ *sheetWriter, err error) {
	w := &sheetWriter{cells: make([]excelize.Cell, len(a.columns)), row: make([]any, len(a.columns))}
	errs := []error{
		f.SetSheetName(f.GetSheetName(0), a.sheet),
		f.SetDocProps(&excelize.DocProperties{Creator: application}),
		f.SetAppProps(&excelize.AppProperties{Application: application}),
		f.SetCustomProps(excelize.CustomProperty{Name: application, Value: ""}), // to link propertiesPart in
		f.SetPanes(a.sheet, &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
		f.SetSheetDimension(a.sheet, ""), // some readers would stop where it says
	}
	for s := plainStyle + 1; s < styleCount; s++ {
		described := &excelize.Style{CustomNumFmt: new(s.code())}
		if s == headerStyle {
			described.Font = &excelize.Font{Bold: true, Family: "Calibri", Size: 11}
		}
		w.styles[s], err = f.NewStyle(described)
		errs = append(errs, err)
	}
	f.Pkg.Store(propertiesPart, a.properties()) // SetCustomProps would rewrite the part for each column
	w.stream, err = f.NewStreamWriter(a.sheet)
	return w, errors.Join(append(errs, err)...)
}

// properties returns the part that holds the columns' types. Its names must differ by more than their case.
func (a *assembler) properties() []byte {
	const schemas = "http://schemas.openxmlformats.org/officeDocument/2006/"
	part, taken := bytes.NewBufferString(xml.Header), map[string]bool{}
	fmt.Fprintf(part, `<Properties xmlns="%scustom-properties" xmlns:vt="%[1]sdocPropsVTypes">`, schemas)
	for _, column := range a.columns {
		name := hintPrefix + column.Name
		if column.Type.Kind == record.Any || len(name) > maxPropertyName || taken[strings.ToLower(name)] {
			continue
		}
		taken[strings.ToLower(name)] = true
		fmt.Fprintf(part, `<property fmtid="%s" pid="%d" name="`, excelize.EXtURICustomPropertyFmtID, 1+len(taken))
		_ = xml.EscapeText(part, []byte(name)) // a buffer takes everything
		fmt.Fprintf(part, `"><vt:lpwstr>%s</vt:lpwstr></property>`, hintFor(column.Type))
	}
	return append(part.Bytes(), "</Properties>"...)
}

func hintFor(t record.Type) string {
	if t.Kind.IsClock() {
		return t.Kind.String()
	}
	return t.String()
}

// sheetName returns the nearest name that a sheet may have.
func sheetName(wanted string) string {
	var name []rune
	length := 0
	for _, r := range wanted {
		if strings.ContainsRune(`:\/?*[]`, r) || !unicode.IsGraphic(r) {
			r = '_'
		}
		if length += utf16.RuneLen(r); length <= excelize.MaxSheetNameLength {
			name = append(name, r)
		}
	}
	if strings.EqualFold(wanted, "History") { // Excel keeps that one for itself
		name = append(name, '_')
	}
	return cmp.Or(strings.Trim(string(name), "'"), "Sheet1")
}
