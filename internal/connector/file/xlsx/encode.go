package xlsx

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/record"
)

// style is a way to show a cell.
type style int

const (
	plainStyle style = iota
	headerStyle
	textStyle
	keptRowStyle
	dateStyle
	// Each clock's style is followed by the one that shows parts of a second.
	timeStyle
	_
	timestampStyle
	_
	instantStyle
	_
	// wholeStyle is followed by one for each number of places.
	wholeStyle
	styleCount = wholeStyle + maxPlaces + 1
)

var styleCodes = [wholeStyle]string{
	headerStyle: "@", textStyle: "@", keptRowStyle: keptRowCode, dateStyle: "yyyy-mm-dd",
	timeStyle: "hh:mm:ss", timeStyle + 1: "hh:mm:ss.000",
	timestampStyle: "yyyy-mm-dd hh:mm:ss", timestampStyle + 1: "yyyy-mm-dd hh:mm:ss.000",
	instantStyle: `yyyy-mm-dd hh:mm:ss "UTC"`, instantStyle + 1: `yyyy-mm-dd hh:mm:ss.000 "UTC"`,
}

// code returns the style's number format. Whole numbers have one since General shows twelve digits as 1.23457E+11.
func (s style) code() string {
	if s < wholeStyle {
		return styleCodes[s]
	}
	return strings.TrimSuffix("0."+strings.Repeat("0", int(s-wholeStyle)), ".")
}

var errLong = fmt.Errorf("a workbook's cell holds at most %d characters", excelize.TotalCellChars)

func checkValue(v record.Value) error {
	text := v.Raw()
	switch {
	case v.Kind() == record.Bytes:
		if len(`\x`)+2*len(text) > excelize.TotalCellChars {
			return errLong
		}
	case !utf8.ValidString(text):
		return errors.New("it is not UTF-8 text")
	case len(text) > excelize.TotalCellChars/len("_x000D_") && len(utf16.Encode([]rune(escape(text)))) > excelize.TotalCellChars:
		return errLong
	}
	return nil
}

// stored returns what excelize is to store for v: a number if one holds it exactly, and else text, which never becomes a formula.
func stored(v record.Value) (any, style) {
	switch v.Kind() {
	case record.Bool:
		return v.Bool(), plainStyle
	case record.Int:
		if n := v.Int(); n > -1e15 && n < 1e15 {
			return n, wholeStyle
		}
	case record.Decimal:
		whole, fraction, _ := strings.Cut(v.Raw(), ".")
		digits := len(strings.TrimLeft(whole, "-0")) + len(strings.TrimRight(fraction, "0"))
		if f, _ := strconv.ParseFloat(v.Raw(), 64); math.Abs(f) < 1e15 && digits <= shownDigits {
			return exactly(f), wholeStyle + style(min(len(fraction), maxPlaces))
		}
	case record.Float:
		// A spreadsheet has no NaN, infinity, negative zero or subnormal number.
		if size := math.Abs(v.Float()); math.Float64bits(v.Float()) == 0 || (size >= 0x1p-1022 && size <= math.MaxFloat64) {
			return exactly(v.Float()), plainStyle
		}
	case record.Date, record.Time, record.Timestamp, record.Instant:
		if serial, ok := serialOf(v); ok {
			return exactly(serial), temporalStyle(v)
		}
	default:
	}
	return escape(v.String()), textStyle
}

func temporalStyle(v record.Value) style {
	s := dateStyle
	switch v.Kind() {
	case record.Time:
		s = timeStyle
	case record.Timestamp:
		s = timestampStyle
	case record.Instant:
		s = instantStyle
	default:
	}
	if v.Nanos() != 0 {
		s++
	}
	return s
}

// sheetWriter gives rows to excelize.
type sheetWriter struct {
	stream *excelize.StreamWriter
	// styles holds the workbook's number for each.
	styles [styleCount]int
	line   int
	cells  []excelize.Cell
	row    []any
}

func (w *sheetWriter) write(row []record.Value) error {
	w.line++
	clear(w.row)
	for i, v := range row {
		if v.IsNull() {
			continue
		}
		value, s := stored(v)
		if w.line == 1 {
			s = headerStyle
		}
		w.cells[i], w.row[i] = excelize.Cell{StyleID: w.styles[s], Value: value}, &w.cells[i]
	}
	if w.line > 1 && !hasValue(row) {
		if w.cells[0].StyleID = w.styles[keptRowStyle]; w.row[0] == nil {
			w.cells[0].Value, w.row[0] = nil, &w.cells[0]
		}
	}
	return w.stream.SetRow(cellName(0, w.line), w.row)
}
