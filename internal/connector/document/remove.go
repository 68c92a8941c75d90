package document

import (
	"encoding/json/jsontext"
	"strings"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// CutPathPrefix returns the rest of a dotted path below the member with the given name, which may hold dots itself.
// The rest is "" if the path ends at that member. Names are compared as by spelling.Loose.
func CutPathPrefix(path, name string) (rest string, found bool) {
	path, name = spelling.Loose(path), spelling.Loose(name)
	if path == name {
		return "", true
	}
	rest, found = strings.CutPrefix(path, name+".")
	return rest, found && rest != ""
}

// RemovePaths returns a value without the members that the dotted paths lead to, and whether it had any.
// A path continues into every item of an array. A value that is no JSON object or array is returned as it is.
func RemovePaths(value record.Value, paths []string) (_ record.Value, removed bool) {
	if value.Kind() != record.JSON && value.Kind() != record.Text {
		return value, false
	}
	text, removed := removeMembers(record.TrimJSON(value.Raw()), paths)
	switch {
	case !removed:
		return value, false
	case value.Kind() == record.Text:
		return record.NewText(text), true
	default:
		return record.NewJSON(text), true
	}
}

// removeMembers copies the text that remains byte for byte, so a server's own formatting of JSON is preserved.
func removeMembers(text string, paths []string) (_ string, removed bool) {
	if len(paths) == 0 || strings.IndexAny(text, "{[") != 0 {
		return text, false
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), Lenient...)
	_, _ = decoder.ReadToken() // the bracket that was just tested for
	remaining, previousEnd := []byte{text[0]}, 1
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		memberPaths, isExcluded := paths, false
		if text[0] == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return text, false
			}
			memberPaths, isExcluded = findMemberPaths(paths, name.String())
		}
		member, err := decoder.ReadValue()
		if err != nil {
			return text, false
		}
		end := int(decoder.InputOffset())
		start := end - len(member)
		prefix := text[previousEnd:start] // the comma and the name
		previousEnd = end
		if isExcluded {
			removed = true
			continue
		}
		if len(remaining) == 1 {
			prefix = strings.TrimLeft(prefix, ", \t\r\n")
		}
		memberText, removedWithin := removeMembers(text[start:end], memberPaths)
		remaining = append(append(remaining, prefix...), memberText...)
		removed = removed || removedWithin
	}
	if !removed {
		return text, false
	}
	return string(remaining) + text[previousEnd:], true
}

// findMemberPaths returns the paths below the named member, and whether one of the paths ends at it.
func findMemberPaths(paths []string, name string) (memberPaths []string, isExcluded bool) {
	for _, path := range paths {
		rest, found := CutPathPrefix(path, name)
		if found && rest == "" {
			return nil, true
		}
		if found {
			memberPaths = append(memberPaths, rest)
		}
	}
	return memberPaths, false
}
