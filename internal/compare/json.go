package compare

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// canonicalJSON is the same for documents that differ only in spacing, escapes, the order of keys or the spelling of
// numbers. A repeated key stays, since a system that drops it has lost a value.
func canonicalJSON(document string) string {
	if !json.Valid([]byte(document)) {
		return document
	}
	tokens := json.NewDecoder(strings.NewReader(document))
	tokens.UseNumber()
	return nextJSON(tokens)
}

func nextJSON(tokens *json.Decoder) string {
	token, _ := tokens.Token() // the document is valid
	switch token := token.(type) {
	case json.Delim:
		var parts []string
		for tokens.More() {
			part := nextJSON(tokens)
			if token == '{' {
				part += ":" + nextJSON(tokens)
			}
			parts = append(parts, part)
		}
		if token == '{' {
			slices.Sort(parts)
		}
		end, _ := tokens.Token()
		return token.String() + strings.Join(parts, ",") + end.(json.Delim).String()
	case json.Number:
		if number, ok := record.Reads(record.NewText(string(token)), &record.Type{Kind: record.Decimal}, record.Notation{}); ok {
			return record.Trimmed(number).Raw()
		}
		return string(token)
	case string:
		return strconv.Quote(token)
	case bool:
		return strconv.FormatBool(token)
	default:
		return "null"
	}
}
