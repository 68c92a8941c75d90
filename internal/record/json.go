package record

import (
	"encoding/json"
	"encoding/json/jsontext"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// TrimJSON returns a document without the space around it.
func TrimJSON(s string) string {
	for s != "" && isJSONSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && isJSONSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func isJSONSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// JSONMembers yields the name and text of each member of a valid, trimmed object, or each item of such an array.
// It takes a fraction of a decoder's time, and what it yields shares the document's memory.
func JSONMembers(document string) iter.Seq2[string, string] {
	return func(yield func(name, member string) bool) {
		name, start, depth := "", 1, 0
		for i := 1; i < len(document); i++ {
			switch c := document[i]; {
			case c == '"':
				for i++; document[i] != '"'; i++ {
					if document[i] == '\\' {
						i++
					}
				}
			case c == '{' || c == '[':
				depth++
			case depth > 0:
				if c == '}' || c == ']' {
					depth--
				}
			case c == ':':
				name, start = FromJSON(TrimJSON(document[start:i])).s, i+1
			case c == ',' || i == len(document)-1:
				if member := TrimJSON(document[start:i]); member != "" && !yield(name, member) {
					return
				}
				start = i + 1
			}
		}
	}
}

// FromJSON reads valid, trimmed JSON. Objects and arrays stay JSON, and so does what no other kind holds exactly:
// a number with a huge exponent, or a string with half of a surrogate pair.
func FromJSON(s string) Value {
	switch s[0] {
	case 'n':
		return Value{}
	case 't', 'f':
		return NewBool(s[0] == 't')
	case '"':
		if strings.IndexByte(s, '\\') < 0 {
			return NewText(s[1 : len(s)-1])
		}
		if text, err := jsontext.AppendUnquote(nil, s); err == nil {
			return NewText(string(text))
		}
	case '{', '[':
	default:
		if n, ok := shortDigits(s); ok {
			return NewInt(n)
		}
		if canonical, ok := canonicalDecimal(s); ok {
			return NewNumber(canonical)
		}
	}
	return NewJSON(s)
}

// NewNumber returns a canonical decimal as an Int if it is written as one and fits, and otherwise as a Decimal.
func NewNumber(canonical string) Value {
	if strings.IndexByte(canonical, '.') < 0 {
		if n, err := strconv.ParseInt(canonical, 10, 64); err == nil {
			return NewInt(n)
		}
	}
	return NewDecimal(canonical)
}

// AppendJSON appends the value on one line. Numbers keep every digit, and what JSON lacks becomes a string of its text.
func (v Value) AppendJSON(b []byte) []byte {
	switch v.kind {
	case Null:
		return append(b, "null"...)
	case Bool, Int:
		return v.AppendText(b)
	case Decimal:
		if isFinite(v.s) {
			return append(b, v.s...)
		}
	case Float:
		if !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0) {
			return v.AppendText(b)
		}
	case Date, Time, Timestamp, Instant:
		return append(v.AppendText(append(b, '"')), '"')
	case JSON:
		if compact, err := jsontext.AppendFormat(b, []byte(v.s), asWritten...); err == nil {
			return compact
		}
	default:
	}
	if !utf8.ValidString(v.s) {
		v.kind = Bytes
	}
	b, _ = jsontext.AppendQuote(b, v.String()) // it is valid
	return b
}

var asWritten = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true)}

// AppendExportedJSON is AppendJSON for other programs, which expect a T in a time as RFC 3339 has it.
func (v Value) AppendExportedJSON(b []byte) []byte {
	start := len(b)
	if b = v.AppendJSON(b); v.kind == Timestamp || v.kind == Instant {
		for i := start; i < len(b); i++ {
			if b[i] == ' ' {
				b[i] = 'T'
				break
			}
		}
	}
	return b
}

// MarshalJSON shows a value to people and scripts.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

func toJSON(v Value, n Notation) (Value, error) {
	switch {
	case v.kind == Text && n.JSON:
		return NewJSON(string(v.AppendJSON(nil))), nil
	case v.kind != JSON && !json.Valid(v.AppendText(nil)):
		return v, errJSON
	default:
		return NewJSON(v.String()), nil
	}
}
