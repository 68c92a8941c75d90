package xlsx

import (
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

const (
	// shownDigits is how many significant digits a spreadsheet shows, and keeps of a number that is typed.
	shownDigits = 15
	// plainDigits is the most that are left of a number whose further digits are taken for the noise of binary arithmetic.
	plainDigits = 12
	// doubleDigits is the most that it takes to spell a double.
	doubleDigits = 17
)

var decimalType = record.Type{Kind: record.Decimal}

// cell is one as a sheet stores it.
type cell struct {
	// class is the type that the sheet gives it: a number, a shared text, an error and so on.
	class             string
	format            *numberFormat
	text              []byte
	hasValue, formula bool
}

// unusable returns the value that stands for a cell that fails its record. No other cell gives Bytes.
func unusable(why string) record.Value { return record.TextAsBytes(record.NewText(why)) }

func isUnusable(v record.Value) bool { return v.Kind() == record.Bytes }

// isBlank reports whether a cell shows nothing.
func isBlank(v record.Value) bool {
	return v.IsNull() || (v.Kind() == record.Text && strings.TrimSpace(v.Raw()) == "")
}

// value returns what a cell holds. A Float is a number with more digits than a spreadsheet shows.
func (b *book) value(c *cell) record.Value {
	text, isText := string(c.text), c.class == "s" || c.class == "str" || c.class == "inlineStr"
	switch {
	case c.formula && (!c.hasValue || (text == "" && !isText) || (text == "0" && b.uncalculated)):
		return unusable("has a formula that was never calculated: open the workbook in a spreadsheet and save it")
	case text == "" && (c.formula || !isText || !c.hasValue):
		return record.Value{}
	case isText:
		return record.NewText(unescape(text))
	case c.class == "e":
		return unusable("holds the error " + text)
	case c.class == "b":
		return readAs(text, record.Bool)
	case c.class == "d":
		return readAs(strings.TrimPrefix(text, "T"), record.Date, record.Timestamp, record.Instant, record.Time)
	}
	if c.format.kind == record.Null && len(text) <= shownDigits {
		if v, ok := record.Reads(record.NewText(text), &decimalType, record.Notation{}); ok && v.Raw() == text && text[len(text)-1] <= '9' {
			return c.format.show(record.Trimmed(v))
		}
	}
	text = strings.TrimSpace(text)
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsInf(f, 0) || math.IsNaN(f):
		return unusable("holds " + strconv.Quote(text) + ", which is not a number")
	case c.format.kind != record.Null:
		return b.temporal(f, c.format)
	case strings.Trim(text, "-0123456789") == "": // a program wrote each of these digits, which a double may not hold
		return c.format.show(decimal(record.NewText(text)))
	case significant(f, -1) <= shownDigits:
		return c.format.show(decimal(record.NewFloat(f)))
	case strings.Trim(text, "-.0123456789") == "" && len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) > doubleDigits:
		return decimal(record.NewText(text))
	}
	// A long number may be a short one with noise, as 0.30000000000000004 is. Only a formula or the cell's format can say so.
	if f != math.Trunc(f) && significant(f, shownDigits) <= plainDigits {
		short := decimal(record.NewText(rounded(f)))
		if _, fraction, _ := strings.Cut(short.Raw(), "."); c.formula || (c.format.places > 0 && len(fraction) <= c.format.places) {
			return c.format.show(short)
		}
	}
	return record.NewFloat(f)
}

func readAs(text string, kinds ...record.Kind) record.Value {
	for _, kind := range kinds {
		if v, ok := record.Reads(record.NewText(text), &record.Type{Kind: kind, Scale: 9}, record.Notation{}); ok {
			return v
		}
	}
	return unusable("holds " + strconv.Quote(text) + ", which is not a " + kinds[0].String())
}

func decimal(number record.Value) record.Value {
	v, _ := record.Reads(number, &decimalType, record.Notation{})
	return record.Trimmed(v)
}

// show adds the zeros that the format shows to a Decimal that has none to spare. It never takes a digit away.
func (f *numberFormat) show(v record.Value) record.Value {
	text := v.Raw()
	_, fraction, hasPoint := strings.Cut(text, ".")
	switch {
	case f.mask != "" && !hasPoint && text[0] != '-':
		return record.NewText(masked(text, f.mask))
	case len(fraction) < f.places:
		if !hasPoint {
			text += "."
		}
		return record.NewDecimal(text + strings.Repeat("0", f.places-len(fraction)))
	case !hasPoint:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return record.NewInt(n)
		}
	}
	return v
}

// significant counts the digits of f when it is rounded to so many, or with -1 spelt as shortly as it can be.
func significant(f float64, digits int) int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'e', max(digits-1, -1), 64), "e")
	return max(len(strings.TrimRight(mantissa, "0"))-1, 1)
}

// rounded spells f with the digits that a spreadsheet shows.
func rounded(f float64) string { return strconv.FormatFloat(f, 'g', shownDigits, 64) }
