package postgres

import (
	"context"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// The server fails a whole query for one byte that it cannot send as UTF-8. Where a database can hold such bytes, it
// sends its text unconverted, and the engines check each value of a column with UnvalidatedText instead.
const (
	disableConversion = "SET client_encoding = 'SQL_ASCII'"
	enableConversion  = "SET client_encoding = 'UTF8'"
)

// partialCodePages are the Windows server encodings that leave some bytes undefined.
var partialCodePages = map[string]*charmap.Charmap{
	"WIN874": charmap.Windows874, "WIN1250": charmap.Windows1250, "WIN1251": charmap.Windows1251,
	"WIN1252": charmap.Windows1252, "WIN1253": charmap.Windows1253, "WIN1254": charmap.Windows1254,
	"WIN1255": charmap.Windows1255, "WIN1257": charmap.Windows1257, "WIN1258": charmap.Windows1258,
}

// isSQLASCII reports whether the database stores text as bytes of no known encoding.
func (l *link) isSQLASCII() bool { return l.conn.ParameterStatus("server_encoding") == "SQL_ASCII" }

// getCodePage returns the database's entry in partialCodePages, or nil.
func (l *link) getCodePage() *charmap.Charmap {
	return partialCodePages[l.conn.ParameterStatus("server_encoding")]
}

// mayHoldInvalidText reports whether a value of type t may have no UTF-8 form.
func (l *link) mayHoldInvalidText(t record.Type) bool {
	return isTextual(t) && (l.isSQLASCII() || l.getCodePage() != nil)
}

func isTextual(t record.Type) bool { return t.Kind == record.Text || t.Kind == record.JSON }

// disableEncodingCheck has a SQL_ASCII database send its text unchecked for the rest of the session.
func (s *Session) disableEncodingCheck(ctx context.Context) error {
	if !s.isSQLASCII() {
		return nil
	}
	_, err := driver{s}.Exec(ctx, disableConversion)
	return err
}

// encodeScan returns a scan's request in the database's code page, and that code page, in which its rows will arrive.
// It returns r and nil where the server is to convert the text.
func (l *link) encodeScan(r sqldb.Request) (sqldb.Request, *charmap.Charmap) {
	codePage := l.getCodePage()
	if codePage == nil || r.Brief ||
		!slices.ContainsFunc(r.Yields, func(c connector.Column) bool { return c.UnvalidatedText }) {
		return r, nil
	}
	encoded := r
	var isEncoded bool
	encoded.SQL, isEncoded = encodeText(codePage, r.SQL)
	encoded.Args = slices.Clone(r.Args)
	for i, arg := range r.Args {
		if isEncoded && (arg.Kind() == record.Text || arg.Kind() == record.JSON) {
			var text string
			text, isEncoded = encodeText(codePage, arg.Raw())
			encoded.Args[i] = record.NewText(text)
		}
	}
	if !isEncoded {
		return r, nil // the server names the character that its encoding lacks
	}
	return encoded, codePage
}

// escapeByte precedes an undefined byte that could otherwise begin a valid UTF-8 sequence. It is never valid itself.
const escapeByte = 0xFF

// appendDecodedField appends a field to the data of packedRows, as UTF-8. An undefined byte is kept, as invalid UTF-8.
func appendDecodedField(data []byte, codePage *charmap.Charmap, field []byte) []byte {
	start := len(data) + 4
	data = append(data, 0, 0, 0, 0)
	for _, b := range field {
		switch character := codePage.DecodeByte(b); {
		case character != utf8.RuneError:
			data = utf8.AppendRune(data, character)
		case utf8.RuneStart(b):
			data = append(data, escapeByte, b)
		default:
			data = append(data, b)
		}
	}
	binary.BigEndian.PutUint32(data[start-4:], uint32(len(data)-start))
	return data
}

// encodeText reverses appendDecodedField's decoding, so that a scan can resume after a key with an undefined byte.
// It reports false if codePage lacks a character of text.
func encodeText(codePage *charmap.Charmap, text string) (string, bool) {
	encoded := make([]byte, 0, len(text))
	for text != "" {
		character, size := utf8.DecodeRuneInString(text)
		b, isDefined := codePage.EncodeRune(character)
		switch {
		case text[0] == escapeByte && len(text) > 1:
			b, size = text[1], 2
		case size == 1:
			b = text[0]
		case !isDefined:
			return "", false
		}
		encoded, text = append(encoded, b), text[size:]
	}
	return string(encoded), true
}
