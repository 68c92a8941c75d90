package record

import (
	"math"
	"strconv"
	"strings"
)

// maxExponent keeps a short text such as 1e999999999 from becoming a huge one.
const maxExponent = 1000

// canonicalDecimal returns s without a plus sign, leading zeros or an exponent. Trailing zeros are kept.
func canonicalDecimal(s string) (string, bool) {
	if isPlainDecimal(s) {
		return s, true
	}
	switch strings.ToLower(s) {
	case "nan":
		return "NaN", true
	case "infinity", "+infinity", "inf", "+inf":
		return "Infinity", true
	case "-infinity", "-inf":
		return "-Infinity", true
	}
	s, negative := strings.CutPrefix(s, "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	exponent := 0
	if at := strings.IndexAny(s, "eE"); at >= 0 {
		var err error
		if exponent, err = strconv.Atoi(s[at+1:]); err != nil || exponent > maxExponent || exponent < -maxExponent {
			return "", false
		}
		s = s[:at]
	}
	whole, fraction, _ := strings.Cut(s, ".")
	digits, point := whole+fraction, len(whole)+exponent
	if digits == "" || !isDigits(digits) {
		return "", false
	}
	if point < 1 {
		digits, point = strings.Repeat("0", 1-point)+digits, 1
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))
	s = strings.TrimLeft(digits[:point-1], "0") + digits[point-1:point]
	if point < len(digits) {
		s += "." + digits[point:]
	}
	if negative && strings.Trim(digits, "0") != "" {
		s = "-" + s
	}
	return s, true
}

// isPlainDecimal reports whether s is a finite number in canonical form.
func isPlainDecimal(s string) bool {
	s, negative := strings.CutPrefix(s, "-")
	if s == "" || !isDigit(s[0]) || s[len(s)-1] == '.' || (s[0] == '0' && len(s) > 1 && s[1] != '.') {
		return false
	}
	points, zero := 0, true
	for i := range len(s) {
		switch c := s[i]; {
		case c == '.':
			points++
		case !isDigit(c):
			return false
		case c != '0':
			zero = false
		}
	}
	return points <= 1 && (!negative || !zero)
}

func isFinite(canonical string) bool { return isDigit(canonical[len(canonical)-1]) }

// trimScale drops the zeros that do not change a canonical decimal's value.
func trimScale(canonical string) string {
	if !strings.Contains(canonical, ".") {
		return canonical
	}
	return strings.TrimSuffix(strings.TrimRight(canonical, "0"), ".")
}

// Trimmed returns a Decimal without the zeros that do not change its value.
func Trimmed(decimal Value) Value { return NewDecimal(trimScale(decimal.s)) }

// shortDecimal is the quick way for a Float that is money or the like, as SQLite's decimals are.
// No two numbers of up to 15 digits have the same float, so one that gives the float back is its shortest spelling.
func shortDecimal(v Value, to *Type) (string, bool) {
	if v.kind != Float || to.Scale < 1 || to.Scale >= len(powersOfTen) || to.Size < to.Scale {
		return "", false
	}
	unit := powersOfTen[to.Scale]
	scaled := math.Round(v.Float() * float64(unit))
	if math.Abs(scaled) >= math.Pow10(min(to.Size, 15)) || scaled/float64(unit) != v.Float() {
		return "", false
	}
	b, n := make([]byte, 0, 24), int(math.Abs(scaled))
	if scaled < 0 {
		b = append(b, '-')
	}
	return string(appendPadded(append(strconv.AppendInt(b, int64(n/unit), 10), '.'), n%unit, to.Scale)), true
}

// fitDecimal gives a canonical decimal the scale of t, if that loses no digit.
func fitDecimal(s string, t Type) (string, error) {
	switch {
	case t.Size == 0 || s == "NaN":
		return s, nil
	case !isFinite(s):
		return "", errRange
	}
	whole, fraction, _ := strings.Cut(s, ".")
	digits := strings.TrimLeft(whole, "-0")
	significant := strings.TrimRight(fraction, "0")
	switch {
	case len(significant) > max(t.Scale, 0),
		t.Scale < 0 && digits != "" && len(digits)-len(strings.TrimRight(digits, "0")) < -t.Scale:
		return "", ErrRounded
	case digits != "" && len(digits) > t.Size-t.Scale,
		significant != "" && len(significant)-len(strings.TrimLeft(significant, "0")) < t.Scale-t.Size:
		return "", errRange
	case t.Scale <= 0:
		return whole, nil
	case len(fraction) == t.Scale:
		return s, nil
	default:
		return whole + "." + significant + strings.Repeat("0", t.Scale-len(significant)), nil
	}
}
