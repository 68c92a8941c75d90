package csv

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector/file/format"
)

// endless repeats a byte for ever, and counts what is asked of it.
type endless struct {
	c            byte
	bytes, reads int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.c
	}
	e.bytes, e.reads = e.bytes+len(p), e.reads+1
	return len(p), nil
}

func TestAnEndlessRowIsRefusedAtTheLimitAfterFewPasses(t *testing.T) {
	source := &endless{c: 'x'}
	rows := tokenizer{separator: ',', lineEnd: '\n', source: source, rest: "\"\n", at: format.Place{Line: 7}}
	_, err := rows.next()
	if err == nil || !strings.HasPrefix(err.Error(), "line 7: the row is longer than the limit") || source.bytes > format.MaxRowSize || source.reads > 16 {
		t.Errorf("got %v after %d bytes in %d reads", err, source.bytes, source.reads)
	}
}

// At these sizes, work that grew with the square of the input would outlast any time-out.
func TestAwkwardTextIsSplitInLinearTime(t *testing.T) {
	const n = 4 << 20
	for name, c := range map[string]struct {
		text string
		rows int
	}{
		"doubled quotes":     {`"` + strings.Repeat(`""`, n) + `"`, 1},
		"quoted line breaks": {`"` + strings.Repeat("\n", n) + `"`, 1},
		"broken fields":      {strings.Repeat(`"`+strings.Repeat("x", 500)+"\n\",", format.MaxColumns-1), 1},
		"carriage returns":   {strings.Repeat("\r", n) + "\n", 1},
		"padding":            {strings.Repeat(" ", n) + "," + strings.Repeat(" ", n), 1},
		"short after long":   {strings.Repeat("x", n) + strings.Repeat("\n", n), n},
	} {
		rows := tokenizer{separator: ',', lineEnd: '\n', padded: true, source: strings.NewReader(c.text)}
		count := 0
		_, err := rows.next()
		for ; err == nil; count++ {
			_, err = rows.next()
		}
		if !errors.Is(err, io.EOF) || count != c.rows {
			t.Errorf("%s: got %d rows, %v", name, count, err)
		}
	}
}
