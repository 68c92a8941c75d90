package xlsx

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Excelize cuts a number to 15 digits, replaces the characters that XML lacks, and misses an escape that overlaps another.
// Such values pass through it as text with a mark, which is taken out as the sheet is packed.
const mark = "\x7f"

var unmark = strings.NewReplacer(` t="inlineStr"><is><t>`+mark+"(", "><v>", mark+")</t></is>", "</v>", mark, "_")

// exactly returns what excelize must be given to store f.
func exactly(f float64) any {
	var buffer [32]byte
	digits := strconv.AppendFloat(buffer[:0], f, 'G', -1, 64)
	if len(digits) <= shownDigits && !bytes.Contains(digits, []byte("E")) {
		return f
	}
	return mark + "(" + string(digits) + mark + ")"
}

func needsEscape(r rune) bool {
	return (r < ' ' && r != '\t' && r != '\n' && r != '\r') || r == rune(mark[0]) || r == 0xfffe || r == 0xffff
}

var (
	// escapes are how a workbook spells a character that XML lacks: as its UTF-16 units.
	escapes = regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`)
	// lookalike does not ask for the last underscore, since escaping the next character would supply one.
	lookalike = regexp.MustCompile(`(?s)^_x[0-9A-Fa-f]{4}.`)
)

// escape returns what excelize must be given to store text.
func escape(text string) string {
	if !strings.ContainsFunc(text, needsEscape) && !strings.Contains(text, "_x") {
		return text
	}
	var b strings.Builder
	for i, r := range text {
		if needsEscape(r) || (r == '_' && lookalike.MatchString(text[i:])) {
			fmt.Fprintf(&b, "%sx%04X%[1]s", mark, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x000D_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

// unmarker takes the marks out of a sheet. It holds back a cell until its end has come.
type unmarker struct {
	ctx  context.Context
	out  io.Writer
	held []byte
}

func (u *unmarker) Write(b []byte) (_ int, err error) {
	u.held = append(u.held, b...)
	end := len(u.held)
	if last := bytes.LastIndex(u.held, []byte("<c ")); !bytes.HasSuffix(u.held, []byte("</worksheet>")) {
		end = max(last, 0)
	}
	whole := u.held[:end]
	if bytes.Contains(whole, []byte(mark)) {
		whole = []byte(unmark.Replace(string(whole)))
	}
	_, err = u.out.Write(whole)
	u.held = append(u.held[:0], u.held[end:]...)
	return len(b), cmp.Or(err, u.ctx.Err())
}
