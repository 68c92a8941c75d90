package formula

import (
	"encoding/json"
	"fmt"

	"github.com/sluice/sluice/internal/record"
)

// open returns the object, list or scalar that a JSON document holds, and any other value as it is.
// Documents inside it stay text, so that they pass through unchanged.
func (v Value) open() (Value, error) {
	if v.scalar.Kind() != record.JSON {
		return v, nil
	}
	document, err := validJSON(v.raw())
	if err != nil {
		return Value{}, err
	}
	if document[0] != '{' && document[0] != '[' {
		return jsonValue(document), nil
	}
	var members builder
	for name, member := range record.JSONMembers(document) {
		if document[0] == '{' {
			members.set(name, jsonValue(member))
		} else {
			members.items = append(members.items, jsonValue(member))
		}
	}
	if document[0] == '{' {
		return members.object(), nil
	}
	return ListOf(members.items), nil
}

func validJSON(document string) (string, error) {
	if !json.Valid([]byte(document)) {
		return "", fmt.Errorf("%q is not valid JSON", shorten(document))
	}
	return record.TrimJSON(document), nil
}

func jsonMember(document, name string) (Value, error) {
	document, err := validJSON(document)
	switch {
	case err != nil || document == "null":
		return Value{}, err
	case document[0] != '{':
		return Value{}, fmt.Errorf("%s has no fields", oneLine(document))
	}
	found := absent
	for key, member := range record.JSONMembers(document) {
		if key == name {
			found = jsonValue(member)
		}
	}
	return found, nil
}

// readNumber reads text as a bigint if it is written as one, and otherwise as a decimal.
func readNumber(s string, notation record.Notation) (Value, error) {
	n, err := record.Convert(record.NewText(s), &record.Type{Kind: record.Decimal}, notation)
	if err != nil {
		return Value{}, fmt.Errorf("%q is not a number", shorten(s))
	}
	return narrow(n.Raw()), nil
}

// AppendJSON appends the value as exact JSON for another program, which expects a T in a time as RFC 3339 has it.
func (v Value) AppendJSON(b []byte) []byte {
	return appendNested(b, v, record.Value.AppendExportedJSON)
}

func appendJSON(b []byte, v Value) []byte { return appendNested(b, v, record.Value.AppendJSON) }

// jsonValue reads valid JSON with no space around it.
func jsonValue(s string) Value { return Of(record.FromJSON(s)) }

func appendNested(b []byte, v Value, scalar func(record.Value, []byte) []byte) []byte {
	if v.form() <= absentForm {
		return scalar(v.scalar, b)
	}
	brackets := "[]"
	if v.form() == objectForm {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	start := len(b)
	for i := range v.width() {
		if v.form() == objectForm && v.at(i).Absent() {
			continue
		}
		if len(b) > start {
			b = append(b, ',')
		}
		if v.form() == objectForm {
			b = append(record.NewText(v.nest.names[i]).AppendJSON(b), ':')
		}
		b = appendNested(b, v.at(i), scalar)
	}
	return append(b, brackets[1])
}
