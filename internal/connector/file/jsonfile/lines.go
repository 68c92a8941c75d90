package jsonfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/file/format"
)

// lines reads the records of a JSON Lines file.
type lines struct {
	scanner *bufio.Scanner
	at      format.Place
}

func newLines(text io.Reader, from format.Place) *lines {
	l := &lines{scanner: bufio.NewScanner(text), at: from}
	l.scanner.Buffer(make([]byte, mostAhead), format.MaxRowSize)
	l.scanner.Split(splitLine)
	return l
}

// splitLine keeps a line's end, which is LF, CR LF or CR.
func splitLine(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n') + 1
	within := data
	if end > 0 {
		within = data[:end-1]
	}
	switch cr := bytes.IndexByte(within, '\r'); {
	case cr >= 0 && cr < len(within)-1:
		end = cr + 1
	case end == 0 && (!atEOF || len(data) == 0):
		return 0, nil, nil
	case end == 0:
		end = len(data)
	}
	return end, data[:end], nil
}

func (l *lines) next() (entry, error) {
	for l.scanner.Scan() && l.scanner.Err() == nil {
		e := entry{line: l.at.Line}
		l.at = format.Place{Offset: l.at.Offset + int64(len(l.scanner.Bytes())), Line: l.at.Line + 1}
		// Files that were joined may each have brought a byte-order mark.
		text := bytes.TrimSpace(bytes.TrimPrefix(l.scanner.Bytes(), []byte("\ufeff")))
		if len(text) > 0 {
			e.text, e.fault, e.end = string(text), document.Check(text), l.at
			return e, checkText(text, e.line)
		}
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return entry{}, errTooLong(l.at.Line)
	case err != nil:
		return entry{}, err
	default:
		return entry{}, io.EOF
	}
}
