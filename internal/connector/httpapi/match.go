package httpapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// matcher selects the records of a list that are equal to a Block's match.
type matcher struct {
	// required must be in a record and equal. optional must be equal if the record has them.
	required, optional []connector.Named
	// unseen holds the names in required that no record has had, of recordCount so far.
	unseen      []string
	recordCount int
}

// newMatcher returns a matcher for the list at path. A placeholder in path is the user's statement that the API
// applies that filter, so its field need not be in the records.
func newMatcher(path string, match []connector.Named) *matcher {
	m, placeholders := &matcher{}, definition.Placeholders(path)
	for _, field := range match {
		param := field.Name + "={" + field.Name + "}"
		switch {
		case !slices.Contains(placeholders, field.Name):
			m.required, m.unseen = append(m.required, field), append(m.unseen, field.Name)
		case strings.Contains(path, "?"+param) || strings.Contains(path, "&"+param):
			m.optional = append(m.optional, field)
		}
	}
	return m
}

func (m *matcher) selectMatches(records []string) (matches []string) {
	m.recordCount += len(records)
	for _, whole := range records {
		isMatch := isConsistent(whole, m.optional)
		for _, field := range m.required {
			member, found := findComparableField(whole, field)
			if found {
				m.unseen = slices.DeleteFunc(m.unseen, func(name string) bool { return name == field.Name })
			}
			isMatch = isMatch && found && isEqual(member, field.Value)
		}
		if isMatch {
			matches = append(matches, whole)
		}
	}
	return matches
}

// checkEvidence rejects a search whose records all lack a field of the match: any of them may or may not match.
func (m *matcher) checkEvidence(entityName string) error {
	if m.recordCount == 0 || len(m.unseen) == 0 {
		return nil
	}
	return connector.Rejected(fmt.Errorf("the records of %s have no field %s, so no match can be verified: "+
		"match on the field's full path, such as properties.%[2]s, or, if the API does apply the filter, "+
		"put it in the entity's path as ?%[2]s={%[2]s}", entityName, m.unseen[0]))
}

// findComparableField returns the member of whole that field names, unless that is an object and field is a scalar.
func findComparableField(whole string, field connector.Named) (string, bool) {
	member, found := document.At(whole, field.Name)
	return member, found && (member[0] != '{' || field.Value.Kind() == record.JSON)
}

// isConsistent reports whether whole is equal to match in every field that it has.
func isConsistent(whole string, match []connector.Named) bool {
	return !slices.ContainsFunc(match, func(field connector.Named) bool {
		member, found := findComparableField(whole, field)
		return found && !isEqual(member, field.Value)
	})
}

// isEqual reports whether a JSON value equals expected or, if it is an array, has an item that does.
func isEqual(member string, expected record.Value) bool {
	actual := record.FromJSON(member)
	if expected.Kind().IsClock() {
		if converted, ok := record.Reads(actual, &record.Type{Kind: expected.Kind(), Scale: 9}, record.Notation{}); ok {
			actual = converted
		}
	}
	if !actual.IsNull() && compare(actual, expected) == 0 {
		return true
	}
	isExpected := func(item string) bool { return isEqual(item, expected) }
	return member[0] == '[' && slices.ContainsFunc(document.Items(member), isExpected)
}

// selectIdentifiedRecord checks the record that record_path returned for match. One whose key differs only in case
// is no match. Any other difference means that the API has ignored the key or resolved it as an alias.
func selectIdentifiedRecord(c *collection, whole string, match []connector.Named) ([]string, error) {
	for _, field := range match {
		member, found := findComparableField(whole, field)
		isKey := slices.Contains(c.Key, field.Name) || len(match) == 1
		switch {
		case !found || !isKey || isEqual(member, field.Value):
		case strings.EqualFold(record.FromJSON(member).String(), field.Value.String()):
			return nil, nil
		default:
			return nil, connector.Rejected(fmt.Errorf("record_path of %s returned a record with another %s: "+
				"correct record_path or, if it takes an alias, give its placeholder a name that is no field",
				c.name, field.Name))
		}
	}
	return []string{whole}, nil
}
