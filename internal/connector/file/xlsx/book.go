package xlsx

import (
	"errors"
	"path"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// book is what a workbook says of all its sheets.
type book struct {
	parts  archive
	sheets []sheet
	// textsPart holds the texts that cells share.
	textsPart string
	// styles holds each cell style's number format.
	styles   []numberFormat
	date1904 bool
	// uncalculated says that the program that wrote it left its formulas for a spreadsheet to calculate.
	uncalculated bool
	// untouched says that Sluice was the last to save it, so that it has neither a title nor totals.
	untouched bool
	// hints holds, by name, the types of the columns that Sluice wrote.
	hints map[string]record.Type
}

type sheet struct {
	name, part string
	hidden     bool
}

type workbookPart struct {
	Settings struct {
		Date1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Calculation struct {
		OnLoad bool `xml:"fullCalcOnLoad,attr"`
	} `xml:"calcPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		Link  string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
}

func readBook(parts archive) (*book, error) {
	top, _ := parts.links("")
	main := parts.to(top, "officeDocument")
	workbook, err := decodePart[workbookPart](parts, main)
	if err != nil {
		return nil, err
	}
	if len(workbook.Sheets) == 0 {
		return nil, errors.New("this is a zip archive with no workbook in it")
	}
	inner, err := parts.links(main)
	if err != nil {
		return nil, err
	}
	b := &book{parts: parts, textsPart: parts.to(inner, "sharedStrings"), date1904: workbook.Settings.Date1904, uncalculated: workbook.Calculation.OnLoad}
	byID := map[string]link{}
	for _, l := range inner {
		byID[l.ID] = l
	}
	for _, s := range workbook.Sheets {
		switch l, ok := byID[s.Link]; {
		case !ok && s.Link != "": // old macro modules are listed with no part
			return nil, damaged("it lacks its sheet %q", s.Name)
		case path.Base(l.Type) == "worksheet":
			b.sheets = append(b.sheets, sheet{name: unescape(s.Name), part: l.Target, hidden: s.State != "" && s.State != "visible"})
		}
	}
	saver, _ := decodePart[struct{ Application string }](parts, parts.to(top, "extended-properties"))
	b.untouched = saver.Application == application
	return b, errors.Join(b.readStyles(parts.to(inner, "styles")), b.readHints(parts.to(top, "custom-properties")))
}

func (b *book) readStyles(name string) error {
	type entry struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	part, err := decodePart[struct {
		Formats []entry `xml:"numFmts>numFmt"`
		Styles  []entry `xml:"cellXfs>xf"`
	}](b.parts, name)
	formats := map[int]numberFormat{}
	for _, f := range part.Formats {
		formats[f.ID] = parseFormat(f.Code)
	}
	for _, style := range part.Styles {
		if _, ok := formats[style.ID]; !ok {
			formats[style.ID] = parseFormat(builtInFormat(style.ID))
		}
		b.styles = append(b.styles, formats[style.ID])
	}
	return err
}

const (
	application = "Sluice"
	// hintPrefix and a column's name make the name of the document property that holds its type.
	hintPrefix = application + " type of "
)

func (b *book) readHints(name string) error {
	part, err := decodePart[struct {
		Properties []struct {
			Name string `xml:"name,attr"`
			Text string `xml:"lpwstr"`
		} `xml:"property"`
	}](b.parts, name)
	b.hints = map[string]record.Type{}
	for _, p := range part.Properties {
		column, isHint := strings.CutPrefix(p.Name, hintPrefix)
		if t, err := record.ParseType(p.Text); isHint && err == nil {
			b.hints[column] = t
		}
	}
	return err
}
