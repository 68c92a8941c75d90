package csv

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// lineSummary is what a pass over the lines below the header finds without splitting them. It only estimates.
type lineSummary struct {
	count int64
	// tail is the text of the last lines that are not blank.
	tail string
	// hasInnerBlankLine says that a line which may be a blank row precedes one that is not.
	hasInnerBlankLine bool
	// hasTotalsLabel says that a line may be a subtotal.
	hasTotalsLabel bool
}

func (t *table) summarizeLines(ctx context.Context, f format.File) (summary lineSummary, err error) {
	const tailSize = 16 << 10
	var isBlankByte [256]bool
	for _, c := range []byte{' ', '\t', '\r', '\n', '"', t.separator} {
		isBlankByte[c] = true
	}
	text, err := f.Text(t.start.Offset)
	chunk := make([]byte, tailSize)
	isLineBlank, hasSeenBlankLine := true, false
	for err == nil && ctx.Err() == nil {
		var size int
		size, err = text.Read(chunk)
		hasContent := !isLineBlank
		for rest := chunk[:size]; len(rest) > 0; {
			if isLineBlank && rest[0] != t.lineEnd {
				isLineBlank, rest = isBlankByte[rest[0]], rest[1:]
				hasContent = hasContent || !isLineBlank
				summary.hasInnerBlankLine = summary.hasInnerBlankLine || (hasSeenBlankLine && !isLineBlank)
				continue
			}
			end := bytes.IndexByte(rest, t.lineEnd)
			if end < 0 {
				break
			}
			summary.count++
			hasSeenBlankLine = hasSeenBlankLine || isLineBlank
			isLineBlank, rest = true, rest[end+1:]
		}
		if hasContent || len(summary.tail) < 2*tailSize {
			previous := summary.tail[max(len(summary.tail)-tailSize, 0):]
			summary.tail = previous + string(chunk[:size])
			lineStart := strings.LastIndexByte(previous, t.lineEnd) + 1
			summary.hasTotalsLabel = summary.hasTotalsLabel || t.hasLabelledLine(summary.tail[lineStart:])
		}
	}
	if !errors.Is(err, io.EOF) {
		return summary, errors.Join(err, ctx.Err())
	}
	if summary.tail != "" && summary.tail[len(summary.tail)-1] != t.lineEnd {
		summary.count++
	}
	return summary, nil
}

// hasLabelledLine reports whether one of the lines of text may be a subtotal with a known label.
func (t *table) hasLabelledLine(text string) bool {
	for index := format.FindLabelWord(text); index >= 0; index = format.FindLabelWord(text) {
		lineStart := strings.LastIndexByte(text[:index], t.lineEnd) + 1
		var line string
		line, text, _ = strings.Cut(text[lineStart:], string(t.lineEnd))
		if t.totalsProbe.MayBeSubtotal(t.splitLine(line)) {
			return true
		}
	}
	return false
}

// splitLine returns the fields of one line, as if it were a whole row.
func (t *table) splitLine(line string) []record.Value {
	r, _, _ := (&tokenizer{syntax: t.syntax, rest: line, ended: true}).split()
	return r.fields
}

// estimateRows returns 0 only if the cursor has no row to return.
func (t *table) estimateRows(ctx context.Context, f format.File, lineCount int64) (estimate int64, err error) {
	err = t.eachRow(ctx, f, func(r row) bool {
		if !t.body.IsPastEnd(r.line) {
			estimate = max(lineCount-int64(t.body.SkippedCount), 1)
		}
		return false
	})
	return estimate, err
}
