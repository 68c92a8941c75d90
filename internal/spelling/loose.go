package spelling

import (
	"slices"
	"strings"
	"unicode"
)

// Loose is the same for names that differ only in case, spaces, hyphens and underscores.
func Loose(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Locate finds a name exactly, or else the one name that is loosely the same. It returns -1 if there is none.
func Locate(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	name = Loose(name)
	alike := func(other string) bool { return Loose(other) == name }
	at := slices.IndexFunc(names, alike)
	if at < 0 || slices.ContainsFunc(names[at+1:], alike) {
		return -1
	}
	return at
}
