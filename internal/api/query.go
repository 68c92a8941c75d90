package api

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// listQueryParameters returns the names of a registered operation's query parameters.
func listQueryParameters(operation *huma.Operation) []string {
	var names []string
	for _, parameter := range operation.Parameters {
		if parameter.In == "query" {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// validateQuery rejects any part of rawQuery that the route would ignore, such as dry_run=true on a route that applies.
// huma's own check answers 422, and ignores a malformed or repeated parameter.
func validateQuery(rawQuery string, allowedNames []string) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fmt.Errorf("the query is malformed: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case len(allowedNames) == 0:
			return fmt.Errorf("unknown query parameter %.80q: this route takes none", name)
		case !slices.Contains(allowedNames, name):
			return fmt.Errorf("unknown query parameter %.80q: this route takes %s", name, strings.Join(allowedNames, ", "))
		case len(query[name]) > 1:
			return fmt.Errorf("the query parameter %s is given more than once", name)
		}
	}
	return nil
}
