package xlsx

import (
	"regexp"
	"strings"

	"github.com/xuri/nfp"

	"github.com/sluice/sluice/internal/record"
)

// keptRowCode is the format of the first cell of a row that Sluice wrote with no values, which is then not taken for a gap.
// It shows anything typed there as General does.
const keptRowCode = `General;\-General;General;@`

// maxPlaces is a spreadsheet's limit.
const maxPlaces = 30

// numberFormat is what a cell's format says of the number in it.
type numberFormat struct {
	// kind is Date, Time, Timestamp or Instant for a number that counts days, and else Null.
	kind record.Kind
	// elapsed marks a Time that goes on past a day, and fine a clock that shows parts of a second.
	elapsed, fine bool
	// places is the digits that it always shows after the point.
	places int
	// mask is set for a code such as 00000 or 000-00-0000.
	mask    string
	keptRow bool
}

// builtInFormat returns a code like the one that a workbook means by a bare number. Many vary with the reader's language.
func builtInFormat(id int) string {
	within := func(from, to int) bool { return id >= from && id <= to }
	switch {
	case id == 2, id == 4, id == 7, id == 8, id == 39, id == 40, id == 43, id == 44:
		return "0.00"
	case id == 46, id == 79:
		return "[h]:mm:ss"
	case within(18, 21), within(32, 35), within(45, 47), id == 75, id == 76, id == 78, id == 80:
		return "h:mm:ss"
	case id == 22, id == 77:
		return "m/d/yy h:mm"
	case within(14, 17), within(27, 36), within(50, 58), within(71, 74), id == 81:
		return "m/d/yy"
	default:
		return "General"
	}
}

var (
	digitMask = regexp.MustCompile(`^0[0 -]*0$`)
	literal   = regexp.MustCompile(`[\\_*].|"[^"]*"`)
)

// unquote spells quoted text with backslashes, since nfp takes a zero within quotes for a digit's place.
func unquote(part string) string {
	if part[0] != '"' {
		return part
	}
	return strings.TrimSuffix(strings.ReplaceAll(strings.Trim(part, `"`), "", `\`), `\`)
}

// parseFormat goes by a code's first section, which is for positive numbers.
func parseFormat(code string) (f numberFormat) {
	f.keptRow = code == keptRowCode
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(literal.ReplaceAllStringFunc(code, unquote))
	if len(sections) == 0 {
		return f
	}
	var shown, units, before string
	var digits, scaled bool
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeColor, nfp.TokenTypeCurrencyLanguage, nfp.TokenTypeAlignment:
			continue
		case nfp.TokenTypeElapsedDateTimes:
			f.elapsed = true
		case nfp.TokenTypeDateTimes:
			if !strings.Contains(token.TValue, "/") { // as AM/PM does
				units += strings.ToLower(token.TValue)
			}
		case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder:
			if token.TType == nfp.TokenTypeZeroPlaceHolder && before == nfp.TokenTypeDecimalPoint {
				f.places = min(len(token.TValue), maxPlaces)
			} else {
				digits = true
			}
		case nfp.TokenTypePercent, nfp.TokenTypeExponential:
			scaled = true
		case nfp.TokenTypeThousandsSeparator:
			scaled = scaled || f.places > 0
		}
		shown, before = shown+token.TValue, token.TType
	}
	clock := f.elapsed || strings.ContainsAny(units, "hs")
	date := strings.ContainsAny(units, "yd") || (!clock && strings.Contains(units, "m"))
	switch {
	case (date || clock) && (!digits || f.elapsed):
		f.kind, f.fine = clockKind(date && !f.elapsed, clock, strings.HasSuffix(strings.ToUpper(shown), "UTC")), f.places > 0
	case digitMask.MatchString(shown):
		f.mask = shown
	case scaled:
		f.places = 0
	}
	return f
}

func clockKind(date, clock, utc bool) record.Kind {
	switch {
	case !date:
		return record.Time
	case !clock:
		return record.Date
	case utc:
		return record.Instant
	default:
		return record.Timestamp
	}
}

// masked returns digits as a mask shows them. Those that it has no room for stand in front.
func masked(digits, mask string) string {
	shown := []byte(mask)
	for i := len(shown) - 1; i >= 0 && digits != ""; i-- {
		if shown[i] == '0' {
			shown[i], digits = digits[len(digits)-1], digits[:len(digits)-1]
		}
	}
	return digits + string(shown)
}
