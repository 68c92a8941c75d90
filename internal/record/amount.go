package record

import (
	"errors"
	"regexp"
	"strings"
)

var (
	// amountPattern captures what precedes the digits, the digits with their marks, and what follows them.
	amountPattern = regexp.MustCompile(`^([-−+(\p{Sc}\pZ]*)([.,]?\d(?:[\d.,'’\pZ]*\d)?)([-−)\p{Sc}\pZ]*)$`)
	// ambiguousAmount has one mark, which may be a decimal mark or group thousands.
	ambiguousAmount = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	amountSpaces    = regexp.MustCompile(`\pZ`)
	// ¢ is not accepted, because it changes the unit.
	currencySymbol = regexp.MustCompile(`[^\P{Sc}¢]`)

	errAmbiguousAmount = errors.New(`its mark may group thousands: set decimal on the connection to "." or ","`)
	errNotAmount       = errors.New("it is not a number")
)

// parseAmount returns the canonical decimal of a number that has a currency symbol or an accounting sign.
func (n Notation) parseAmount(text string) (string, error) {
	parts := amountPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return "", errNotAmount
	}
	digits, affixes := parts[2], amountSpaces.ReplaceAllString(parts[1]+"0"+parts[3], "")
	if symbol := currencySymbol.FindString(affixes); symbol != "" {
		affixes = strings.Replace(affixes, symbol, "", 1)
	}
	var sign string
	switch strings.ReplaceAll(affixes, "−", "-") {
	case "0", "+0":
	case "-0", "0-", "(0)":
		sign = "-"
	default:
		return "", errNotAmount
	}
	if n.Point == 0 && ambiguousAmount.MatchString(digits) {
		return "", errAmbiguousAmount
	}
	inferred := n
	if n.Point == 0 && strings.Contains(digits, ".") {
		inferred.Point = '.' // commas before it can only group thousands
	}
	number, ok := canonicalDecimal(sign + inferred.number(digits))
	if !ok {
		return "", n.explainInvalidNumber()
	}
	return number, nil
}
