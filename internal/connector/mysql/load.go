package mysql

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// unloadable holds the tables for which a LOAD DATA has failed outright. The driver then hangs up, which loses the transaction,
// so the row at fault can be found only by INSERT in a later session.
var unloadable sync.Map

// mayLoad leaves out what is known to fail outright, and not with a warning: a trigger, and the types that the server parses.
func (s *Session) mayLoad(in sqldb.Insert) bool {
	_, failed := unloadable.Load(s.address + in.Table)
	return s.loads && !failed && !s.hides[in.Table] && len(in.Columns) > 0 && !slices.ContainsFunc(in.Columns, isParsed)
}

// isParsed reports whether a column is JSON or spatial, which no plain index takes either.
func isParsed(c connector.Column) bool {
	_, unit := keyBytes(storedAs(c))
	return storedAs(c) == "json" || (c.Type.Kind == record.Bytes && unit == 0)
}

// load sends rows by LOAD DATA LOCAL. The server names the file that it wants, so the driver is given no file at all:
// only these rows, under a name that no other server can guess, for as long as the statement runs.
func (s *Session) load(ctx context.Context, in sqldb.Insert) (int64, error) {
	name := rand.Text()
	mysql.RegisterReaderHandler(name, func() io.Reader { return &loadData{in: in} })
	defer mysql.DeregisterReaderHandler(name)
	fields := sqldb.Qualified("", in.Columns)
	var assignments []string
	for i, c := range in.Columns { // the file is UTF-8, so bytes travel in hex
		var format string
		switch name, _ := splitType(c.Base); {
		case c.Type.Kind == record.Bytes:
			format = "%s = UNHEX(@f%d)"
		case name == "bit":
			format = "%s = CAST(@f%d AS UNSIGNED)"
		case name == "year": // as text, 0 is 2000
			format = "%s = @f%d + 0"
		default:
			continue
		}
		assignments, fields[i] = append(assignments, fmt.Sprintf(format, fields[i], i)), fmt.Sprint("@f", i)
	}
	if in.Number != nil {
		fields = append(fields, sqldb.NumberColumn)
	}
	sql := "LOAD DATA LOCAL INFILE 'Reader::" + name + "' INTO TABLE " + in.Table + " CHARACTER SET utf8mb4" +
		" FIELDS TERMINATED BY X'09' ESCAPED BY X'5c' LINES TERMINATED BY X'0a' (" + strings.Join(fields, ", ") + ")"
	if assignments != nil {
		sql += " SET " + strings.Join(assignments, ", ")
	}
	id, err := s.put(ctx, sql, in.Rows.Len())
	if err != nil && !connector.IsPassing(err) && ctx.Err() == nil && !s.IsValid() {
		unloadable.Store(s.address+in.Table, true)
		return 0, connector.Passing(fmt.Errorf("LOAD DATA failed, so the next attempt will use INSERT: %s", err.Error()))
	}
	return id, err
}

// loadData is the file of one LOAD DATA. It is made as it is read, so that the server works meanwhile.
type loadData struct {
	in              sqldb.Insert
	next            int
	buffer, pending []byte
}

func (l *loadData) Read(p []byte) (int, error) {
	if len(l.pending) < len(p) {
		b := l.buffer[:0]
		b = append(b, l.pending...)
		for ; l.next < l.in.Rows.Len() && len(b) < len(p); l.next++ {
			b = l.appendLine(b)
		}
		if l.buffer, l.pending = b, b; len(b) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, l.pending)
	l.pending = l.pending[n:]
	return n, nil
}

func (l *loadData) appendLine(b []byte) []byte {
	for _, v := range l.in.Rows.Row(l.next) {
		switch v.Kind() {
		case record.Null:
			b = append(b, `\N`...)
		case record.Text, record.JSON:
			b = appendEscaped(b, v.Raw())
		case record.Bytes:
			b = hex.AppendEncode(b, []byte(v.Raw()))
		default:
			b = appendBare(b, v)
		}
		b = append(b, '\t')
	}
	if l.in.Number != nil {
		b = append(strconv.AppendInt(b, l.in.Number(l.next), 10), '\t')
	}
	b[len(b)-1] = '\n'
	return b
}

var escapes = [256]byte{0: '0', '\t': 't', '\n': 'n', '\\': '\\'}

func appendEscaped(b []byte, text string) []byte {
	start := 0
	for i := range len(text) {
		if escape := escapes[text[i]]; escape != 0 {
			b, start = append(append(b, text[start:i]...), '\\', escape), i+1
		}
	}
	return append(b, text[start:]...)
}
