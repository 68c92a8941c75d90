package definition

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

const variableStart = "${"

// checkVariables refuses every ${ that Connection.Expand would not replace, so that none is used as literal text.
// No message quotes the text, which may be a secret.
func (s Solution) checkVariables() error {
	var malformedPath string
	s.Connections = maps.Clone(s.Connections)
	for _, name := range slices.Sorted(maps.Keys(s.Connections)) {
		s.Connections[name] = s.Connections[name].edited(func(at, text string, _ bool) string {
			if strings.Contains(variable.ReplaceAllString(text, "_"), variableStart) {
				malformedPath = cmp.Or(malformedPath, "connections/"+name+"/"+at)
			}
			return ""
		})
	}
	if malformedPath != "" {
		return PartErrorf(malformedPath, "%s: write a variable as ${NAME}, with only letters, digits and _ "+
			"between the braces; it has no default form", formatPath(malformedPath))
	}
	if path, found := findVariableStart(reflect.ValueOf(s), ""); found {
		return PartErrorf(path, "%s has ${, which would be literal text there: ${NAME} is expanded only in a "+
			"connection's url, schema, encoding, headers, credentials and paths. Write the value itself or, "+
			`for a literal ${, write "$" + "{" in a formula or concat('$', '{') in SQL`, formatPath(path))
	}
	return nil
}

// formatPath spells a path of keys for a message.
func formatPath(path string) string { return strings.ReplaceAll(path, "/", ".") }

// findVariableStart returns the path of keys to the first string in a part of the model that holds ${.
func findVariableStart(part reflect.Value, path string) (foundPath string, found bool) {
	search := func(child reflect.Value, key string) bool {
		foundPath, found = findVariableStart(child, strings.Trim(path+"/"+key, "/"))
		return found
	}
	switch part.Kind() {
	case reflect.String:
		if formula, ok := reflect.TypeAssert[Formula](part); ok {
			return path, formula.hasVariableStart()
		}
		return path, strings.Contains(part.String(), variableStart)
	case reflect.Pointer, reflect.Interface:
		return findVariableStart(part.Elem(), path)
	case reflect.Slice:
		for i := range part.Len() {
			if search(part.Index(i), strconv.Itoa(i)) {
				break
			}
		}
	case reflect.Map:
		keys := part.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			if search(key, key.String()) || search(part.MapIndex(key), key.String()) {
				break
			}
		}
	case reflect.Struct:
		if assignment, ok := reflect.TypeAssert[Assignment](part); ok { // a file has it as NAME: FORMULA
			parent := path[:strings.LastIndexByte(path, '/')+1]
			found = strings.Contains(assignment.Name, variableStart) || assignment.Formula.hasVariableStart()
			return parent + assignment.Name, found
		}
		for i, key := range keysOf(part.Type()) {
			if part.Type().Field(i).IsExported() && search(part.Field(i), key) {
				break
			}
		}
	default:
	}
	return foundPath, found
}

// hasVariableStart ignores the references to groups that regexReplace takes: ${1}, and ${name} where the formula has
// a group of that name.
func (f Formula) hasVariableStart() bool {
	text := variable.ReplaceAllStringFunc(string(f), func(reference string) string {
		name := reference[len(variableStart) : len(reference)-1]
		if strings.Trim(name, "0123456789") == "" || strings.Contains(string(f), "<"+name+">") {
			return "_"
		}
		return reference
	})
	return strings.Contains(text, variableStart)
}
