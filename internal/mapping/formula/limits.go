package formula

import (
	"fmt"
	"strings"
)

const (
	maxSize   = 64 << 20  // of a text, list or object that a formula builds
	maxBuilt  = 1 << 30   // of all that one evaluation builds
	maxFolded = 1 << 20   // of a constant that a compiled formula keeps
	itemSize  = 64        // what any value counts for, besides its text
	maxTurns  = 1_000_000 // of all the loops of one evaluation, or items of one range
	maxDigits = 10_000    // of a number, written out
	maxQuoted = 80        // characters of a value or a formula in a message
)

var (
	errSize   = fmt.Errorf("the result would be larger than %d MiB", maxSize>>20)
	errBuilt  = fmt.Errorf("a formula may build at most %d GiB in all", maxBuilt>>30)
	errTurns  = fmt.Errorf("a formula may go through at most %d items", maxTurns)
	errDigits = fmt.Errorf("the number would have more than %d digits", maxDigits)
)

// size estimates the bytes of a value, counting what it shares each time that it appears.
func (v Value) size() int {
	size := itemSize + len(v.raw())
	for _, cell := range v.cells {
		size += itemSize/2 + len(cell.Raw())
	}
	if v.nest != nil {
		size += v.nest.size
	}
	return size
}

// admit counts a value that the evaluation has built.
func (e *environment) admit(v Value) error {
	size := v.size()
	e.built += size
	switch {
	case size > maxSize:
		return errSize
	case e.built > maxBuilt:
		return errBuilt
	default:
		return nil
	}
}

func shorten(s string) string {
	if short := fmt.Sprintf("%.*s", maxQuoted, s); len(short) < len(s) {
		return short + "…"
	}
	return s
}

func oneLine(s string) string { return strings.Join(strings.Fields(shorten(s)), " ") }
