package format

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/record"
)

// maxLabelLength is the most bytes that a label for totals may have.
const maxLabelLength = 128

// The words of labels for totals, as alternatives of a pattern.
const (
	qualifierWords = "grand|sub|overall"
	// totalsWords begin a label, after one of qualifierWords or none.
	totalsWords = "total|totals|sum|summe|gesamt|gesamtsumme|insgesamt|totaal|totale|totales|totalt|totaux|" +
		"suma|summa|razem|celkem|итого|всего|合計|合计"
	// Spreadsheets generate the others for a group, as in "North Total". unspacedWords need no space before them.
	suffixWords     = "total|subtotal|sum|summe|ergebnis|итог"
	standaloneWords = "gesamtergebnis|zwischensumme|sous-total"
	unspacedWords   = "集計|総計|小計|汇总|总计|小计"
)

var (
	totalsLabel   = regexp.MustCompile(`(?i)^\W*((` + qualifierWords + `)[ -]?)?(` + totalsWords + `)($|[\pZ:(*])`)
	subtotalLabel = regexp.MustCompile(
		`(?i)(\pZ(` + suffixWords + `)|^(` + standaloneWords + `)|` + unspacedWords + `)[ :*)]*$`)

	qualifiers = strings.Split(qualifierWords, "|")
	labelWords = strings.Split(totalsWords+"|"+suffixWords+"|"+standaloneWords+"|"+unspacedWords, "|")
)

// isLabelTrigram is indexed by hashTrigram, and is true for the first three bytes of each of labelWords.
var isLabelTrigram = func() (table [1 << trigramHashBits]bool) {
	for _, word := range labelWords {
		table[hashTrigram(word)], table[hashTrigram(strings.ToUpper(word))] = true, true
	}
	return table
}()

const trigramHashBits = 14

// hashTrigram hashes the first three bytes of text, ignoring the case of ASCII letters.
func hashTrigram(text string) uint32 {
	trigram := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16
	return (trigram | 0x202020) * 0x9e3779b1 >> (32 - trigramHashBits)
}

// FindLabelWord returns the index of the first word of a label for totals in text, or -1.
// It is fast enough for a whole file, which the patterns are not.
func FindLabelWord(text string) int {
	for index := 0; index+3 <= len(text); index++ {
		if isLabelTrigram[hashTrigram(text[index:index+3])] && isLabelWordAt(text[:index], text[index:]) {
			return index
		}
	}
	return -1
}

// isLabelWordAt reports whether rest begins with one of labelWords that is not part of a longer word.
func isLabelWordAt(before, rest string) bool {
	precedesRest := func(word string) bool { return strings.EqualFold(before[max(len(before)-len(word), 0):], word) }
	isWithinWord := before != "" && isASCIILetter(before[len(before)-1]) && isASCIILetter(rest[0])
	if isWithinWord && !slices.ContainsFunc(qualifiers, precedesRest) {
		return false
	}
	return slices.ContainsFunc(labelWords, func(word string) bool {
		end := len(word)
		return (end == len(rest) || (end < len(rest) && !isASCIILetter(rest[end]))) && strings.EqualFold(rest[:end], word)
	})
}

func isASCIILetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// hasTotalsLabel reports whether a row has a label such as "Total" and a number.
func hasTotalsLabel(cells []record.Value) bool {
	return slices.ContainsFunc(cells, isLabel) && hasNumber(cells)
}

// beginsWithLabel reports whether a row's first value is a label for totals.
func beginsWithLabel(cells []record.Value) bool {
	row := Row{Cells: cells}
	return isLabel(row.getCell(row.findFirstColumn()))
}

func isLabel(cell record.Value) bool { return cell.Kind() == record.Text && hasLabelText(cell) }

func hasLabelText(cell record.Value) bool {
	text := cell.Raw()
	return len(text) <= maxLabelLength && FindLabelWord(text) >= 0 &&
		(totalsLabel.MatchString(text) || subtotalLabel.MatchString(text))
}

// isBareLabel tells "Total:" from "Total Recall".
func isBareLabel(cell record.Value) bool {
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !strings.ContainsFunc(totalsLabel.ReplaceAllString(cell.Raw(), ""), isAlphanumeric)
}
