package postgres

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

// arrayText is the connector.Lists of an array type. Elements are numbers, booleans, or else their text.
type arrayText struct{ numbers, booleans bool }

func listsOf(native string) connector.Lists {
	element, isArray := strings.CutSuffix(native, "[]")
	switch element, _, _ = strings.Cut(element, "("); {
	case !isArray || element == "box": // boxes alone are not parted by commas
		return nil
	default:
		numbers := map[string]bool{"smallint": true, "integer": true, "bigint": true, "numeric": true, "real": true, "double precision": true}
		return arrayText{numbers: numbers[element], booleans: element == "boolean"}
	}
}

// ToJSON trusts the text to be the server's own. Bounds that do not start at 1 have no JSON.
func (a arrayText) ToJSON(text string) (string, bool) {
	if !strings.HasPrefix(text, "{") {
		return "", false
	}
	var b []byte
	for at := 0; at < len(text); {
		if mark := strings.IndexByte("{},", text[at]); mark >= 0 {
			b, at = append(b, "[],"[mark]), at+1
			continue
		}
		element, quoted, size := cutElement(text[at:])
		switch at += size; {
		case !quoted && element == "NULL":
			b = append(b, "null"...)
		case a.booleans:
			b = append(b, map[string]string{"t": "true", "f": "false"}[element]...)
		case a.numbers && json.Valid([]byte(element)):
			b = append(b, element...)
		default:
			encoded, _ := json.Marshal(element) // a string always encodes
			b = append(b, encoded...)
		}
	}
	return string(b), true
}

func cutElement(text string) (element string, quoted bool, size int) {
	if text[0] != '"' {
		size = strings.IndexAny(text, ",}")
		return text[:size], false, size
	}
	var b []byte
	for size = 1; text[size] != '"'; size++ {
		if text[size] == '\\' {
			size++
		}
		b = append(b, text[size])
	}
	return string(b), true, size + 1
}

var (
	elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	errNoList      = errors.New("an array needs a list")
)

// FromJSON writes an object as its JSON text.
func (a arrayText) FromJSON(document string) (string, error) {
	var items []json.RawMessage
	if json.Unmarshal([]byte(document), &items) != nil || items == nil {
		return "", errNoList
	}
	elements := make([]string, len(items))
	for i, item := range items {
		text := string(item)
		switch {
		case bytes.Equal(item, []byte("null")):
			elements[i] = "NULL"
		case item[0] == '[':
			elements[i], _ = a.FromJSON(text) // it is a list
		default:
			_ = json.Unmarshal(item, &text) // what is no string stays as it is written
			elements[i] = `"` + elementEscapes.Replace(text) + `"`
		}
	}
	return "{" + strings.Join(elements, ",") + "}", nil
}
