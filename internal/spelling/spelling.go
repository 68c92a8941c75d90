// Package spelling suggests the name that somebody meant.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest is how much of a name is compared, since distance takes time with the product of the lengths.
const longest = 200

// maxListed is how many choices a message lists.
const maxListed = 40

// Suggest is Hint, but where no choice is near it lists them, as ` (expected one of: a, b)`.
func Suggest(name string, choices []string) string {
	if hint := Hint(name, choices); hint != "" || len(choices) == 0 {
		return hint
	}
	listed := strings.Join(choices[:min(len(choices), maxListed)], ", ")
	if len(choices) > maxListed {
		listed += fmt.Sprintf(" and %d more", len(choices)-maxListed)
	}
	return " (expected one of: " + listed + ")"
}

// Hint returns ` (did you mean "x"?)` for the choice that name is most likely a typo of, or "" if none is near.
// Near is an edit distance of up to 2 or a third of the name's length, and less than half of the longer one's.
func Hint(name string, choices []string) (hint string) {
	name = strings.ToLower(name[:min(len(name), longest)])
	maxDistance := max(2, len(name)/3)
	for _, choice := range choices {
		distance := computeDistance(name, strings.ToLower(choice))
		if distance <= maxDistance && 2*distance < max(len(name), len(choice)) {
			hint, maxDistance = fmt.Sprintf(" (did you mean %q?)", choice), distance-1
		}
	}
	return hint
}

// computeDistance is Levenshtein's, except that names which differ by one transposition are 1 apart.
func computeDistance(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}
