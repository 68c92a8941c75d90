package formula

import "github.com/sluice/sluice/internal/record"

// Document returns valid, trimmed JSON as a Value, or nil for "". An object is split at once, so that no use of a field scans it again.
// The fields that typed names, if it is not nil, get those values instead.
func Document(document string, typed map[string]record.Value) Value {
	switch {
	case document == "":
		return Value{}
	case document[0] != '{':
		return jsonValue(document)
	}
	var names []string
	var items []Value
	for name, member := range record.JSONMembers(document) {
		v, given := typed[name]
		if !given {
			v = record.FromJSON(member)
		}
		names, items = append(names, name), append(items, Of(v))
	}
	return nested(objectForm, names, items)
}
