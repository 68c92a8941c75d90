package csv

import (
	"bytes"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/record"
)

const (
	formulaStarts = "=+-@＝＋－＠"
	digits        = "0123456789"
)

// shield puts an apostrophe before text that a spreadsheet would run as a formula, or change into something else.
// Text that begins with an apostrophe gets one too, so that taking one away always gives the text again.
func shield(s string) string {
	rest := strings.TrimLeft(s, " \t\r\n")
	if beginsWith(rest, formulaStarts+"'") || beginsWith(s, "\t\r\n") || isTyped(rest) {
		return "'" + s
	}
	return s
}

var (
	// constant is a boolean or an error, and figureWord a word that may stand in a number, a date or a time.
	// Each has the spellings of the commonest languages.
	constant   = regexp.MustCompile(`^(?i:true|false|wahr|falsch|vrai|faux|verdadero|verdadeiro|vero|falso|waar|onwaar|#[\pL/0]+[!?]|#N/?[ADV]) *$`)
	figureWord = regexp.MustCompile(`^(?i:[etz]|[ap]m|kr|zł|chf|eur|usd|gbp|jan(uar[iy]?|vier|v)?|f[eé][bv](ruar[iy]?|rier|r)?|m[aä]r(ch|[sz]o?)?|mrz|mrt|` +
		`a[bpv]r(ile?)?|ma[giy]o?|mei|ju[nl][eiy]?o?|juin|juil(let)?|aug(ust)?|ago(sto)?|août|se[pt]t?(emb(er|re))?|o[ck]t(ob(er|re))?|nov(emb(er|re))?|d[eé][cz](emb(er|re))?|ene|gen|giu|lug|ott|dic)$`)
)

// isTyped reports whether a spreadsheet could take text for a number, a date, a time, a boolean or an error, as it does 007 and SEPT2.
func isTyped(s string) bool {
	const longestConstant, longestWord = 16, 10
	if !strings.ContainsAny(s, digits) || s[0] == '#' {
		return len(s) <= longestConstant && constant.MatchString(s)
	}
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(word) > longestWord || (len(word) == 1 && s[0] == word[0]) || !figureWord.MatchString(word) {
			return false
		}
	}
	return !strings.ContainsAny(s, `[{"_@`)
}

// outdoesSpreadsheet reports whether a value that is not text would be rounded by one, or taken for a formula as -Infinity is.
func outdoesSpreadsheet(kind record.Kind, text []byte) bool {
	const mostDigits = 15
	if kind == record.Int || kind == record.Decimal {
		if significant := bytes.Trim(text, "-0.,"); len(significant)-bytes.Count(significant, []byte("."))-bytes.Count(significant, []byte(",")) > mostDigits {
			return true
		}
	}
	return bytes.EqualFold(text, []byte("-infinity"))
}

// cellStarts yields the places within text at which a formula, with any apostrophes before it, would begin a cell in a spreadsheet
// that splits at another separator than the file's. To such a one the quotes mean nothing, so a line break begins a cell too.
func cellStarts(s string, separator byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range len(s) {
			if c := s[i]; c == separator || (c != ',' && c != ';' && c != '\t' && c != '\r' && c != '\n') {
				continue
			}
			rest := strings.TrimLeft(s[i+1:], `"`)
			if beginsWith(strings.TrimLeft(rest, "'"), formulaStarts) && !yield(len(s)-len(rest)) {
				return
			}
		}
	}
}

func beginsWith(s, characters string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return strings.ContainsRune(characters, first)
}

// shielded is shield for a whole value, which gets an apostrophe at each of its cellStarts too.
func shielded(s string, separator byte) string {
	var done []byte
	from := 0
	for at := range cellStarts(s, separator) {
		done, from = append(append(done, s[from:at]...), '\''), at
	}
	return shield(string(done) + s[from:])
}

// unshielded undoes shielded.
func unshielded(s string, separator byte) string {
	if text, ok := strings.CutPrefix(s, "'"); ok && shield(text) == s {
		s = text
	}
	var done []byte
	from := 0
	for at := range cellStarts(s, separator) {
		if s[at] == '\'' {
			done, from = append(done, s[from:at]...), at+1
		}
	}
	return string(done) + s[from:]
}

// unshield does that to a row, in place.
func unshield(fields []record.Value, separator byte) {
	for i, field := range fields {
		if !field.IsNull() {
			fields[i] = record.NewText(unshielded(field.Raw(), separator))
		}
	}
}
