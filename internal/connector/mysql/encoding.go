package mysql

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
)

// parseEncoding reports whether the connection's encoding declares that latin1 columns hold UTF-8 bytes.
func parseEncoding(encoding string) (hasUTF8InLatin1 bool, err error) {
	switch strings.ToLower(encoding) {
	case "":
		return false, nil
	case "utf-8", "utf8":
		return true, nil
	default:
		return false, fmt.Errorf("encoding is %q, but on MySQL it can only be utf-8, for latin1 columns that hold "+
			"UTF-8 bytes: remove it to read each column in its declared character set", encoding)
	}
}

// setCollation is collate, under the connection's encoding.
func (s *Session) setCollation(c *connector.Column, collation string) {
	collate(c, collation)
	isLatin1 := strings.HasPrefix(c.Collation, "latin1_")
	switch {
	case isLatin1 && s.hasUTF8InLatin1 && c.Type.Kind == record.Text:
		// A copy of the column must not be latin1, nor an enum with the undecoded labels.
		c.Type, c.UnvalidatedText = typemap.MySQL.Create(c.Type), true
	case !isLatin1 && c.Collation != "" && !strings.HasPrefix(c.Collation, "utf8"):
		c.UnvalidatedText = true // see read
	}
}

// isUTF8InLatin1 reports whether c is a latin1 column whose bytes are read and written as UTF-8.
func isUTF8InLatin1(c connector.Column) bool {
	return c.UnvalidatedText && strings.HasPrefix(c.Collation, "latin1_")
}

// reinterpretBytes returns an expression that has the bytes of value, in another character set.
func reinterpretBytes(value, charset string) string {
	return "CONVERT(CAST(" + value + " AS BINARY) USING " + charset + ")"
}

// encodeLatin1Columns returns rows in which each text for an isUTF8InLatin1 column is replaced with the text that the
// server converts to its UTF-8 bytes. It does not modify rows.
func encodeLatin1Columns(columns []connector.Column, rows record.Batch) record.Batch {
	if !slices.ContainsFunc(columns, isUTF8InLatin1) {
		return rows
	}
	// The copy keeps each row's Origin, which numbers it in a scratch table.
	origins := make([]int, rows.Len())
	rowCount := 0
	for row := range origins {
		origins[row] = rows.Origin(row)
		rowCount = max(rowCount, origins[row]+1)
	}
	encoded := record.NewBatch(len(columns), make([]record.Value, rowCount*len(columns))).Arrange(origins)
	for row := range rows.Len() {
		for i, value := range rows.Row(row) {
			if isUTF8InLatin1(columns[i]) && value.Kind() == record.Text && utf8.ValidString(value.Raw()) {
				value = record.NewText(decodeLatin1(value.Raw()))
			}
			encoded.Row(row)[i] = value
		}
	}
	return encoded
}

// decodeLatin1 decodes MySQL's latin1, which is Windows-1252 with its five undefined bytes as C1 controls.
func decodeLatin1(encoded string) string {
	var text strings.Builder
	for _, b := range []byte(encoded) {
		character := charmap.Windows1252.DecodeByte(b)
		if character == utf8.RuneError {
			character = rune(b)
		}
		text.WriteRune(character)
	}
	return text.String()
}

// decodeLatin1InFilter returns where with its isUTF8InLatin1 columns decoded, so that they compare with its
// non-ASCII literals. An ASCII filter is unchanged, and can still use an index.
func (s *Session) decodeLatin1InFilter(e *connector.Entity, where string) string {
	if !s.hasUTF8InLatin1 || utf8.RuneCountInString(where) == len(where) {
		return where
	}
	tokens, err := s.Tokens(s.own(where))
	if err != nil {
		return where // Validate reports it
	}
	var rewritten []sqldb.Token
	for i, token := range tokens {
		rewritten = append(rewritten, token)
		isColumn := slices.ContainsFunc(e.Columns, func(c connector.Column) bool {
			return isUTF8InLatin1(c) && token.Is(c.Name, "`"+c.Name+"`", sqldb.Quote(c.Name))
		})
		if !isColumn || (i+1 < len(tokens) && tokens[i+1].Is(".", "(")) {
			continue
		}
		start := len(rewritten) - 1
		for start >= 2 && rewritten[start-1].Is(".") {
			start -= 2
		}
		decoded := reinterpretBytes(sqldb.Spell(rewritten[start:]), "utf8mb4")
		rewritten = append(rewritten[:start], sqldb.Token{Gap: " ", Text: decoded})
	}
	return sqldb.Spell(rewritten)
}
