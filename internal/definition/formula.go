package definition

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const quoteFormula = "put the whole formula in single quotes"

var (
	// likeText is what would mean one thing with its double quotes, and quietly another once YAML has taken them off.
	likeText = regexp.MustCompile(`^(\w+|[+-]?\d[\d./-]*)$`)
	// likeValue is a comment that may have been meant as part of the value, such as #fff.
	likeValue = regexp.MustCompile(`^#[^\s#]`)
)

// formula returns the formula that a node spells, and refuses one that YAML may have changed.
func (f *File) formula(node *yaml.Node, path string) (string, error) {
	text, isPlain := textOf(node), node.Style == 0
	switch {
	case node.Style&yaml.TaggedStyle != 0, node.Kind == yaml.ScalarNode && strings.HasPrefix(f.textAt(node, 0), "!"):
		return "", f.errorAt(node, "to YAML, a leading ! starts a tag: %s", quoteFormula)
	case node.Kind == yaml.SequenceNode:
		return f.listLiteral(node, path)
	case node.Kind == yaml.MappingNode:
		return f.mapLiteral(node, path)
	case isPlain && likeValue.MatchString(f.textAfter(node)), isPlain && isUnclosed(text) && strings.HasPrefix(f.textAfter(node), "#"):
		return "", f.errorAt(node, "to YAML, a # after a space starts a comment: %s, or start a comment with # and a space", quoteFormula)
	case isPlain && isUnclosed(text) && strings.HasPrefix(f.textAfter(node), ","):
		return "", f.errorAt(node, "within braces or brackets, YAML ends the formula at the comma after %.80s: %s", text, quoteFormula)
	case isPlain && isUnclosed(text):
		return "", f.errorAt(node, "the formula %.80s leaves a bracket or quote open: if YAML cut it short, %s", text, quoteFormula)
	case isNull(node):
		return "nil", nil
	case strings.TrimSpace(text) == "":
		return "", f.errorAt(node, `this formula is empty: write empty text as '""'`)
	case node.Style == yaml.DoubleQuotedStyle && !f.isJSON && likeText.MatchString(text):
		return "", f.errorAt(node, `YAML takes the double quotes off "%.80s": for text, %s, as '"%.80[1]s"'; otherwise leave them out`, text, quoteFormula)
	default:
		return text, nil
	}
}

// isUnclosed reports whether a bracket or a quote is still open at the end of a formula.
func isUnclosed(formula string) bool {
	var quote byte
	depth := 0
	for i := 0; i < len(formula); i++ {
		switch c := formula[i]; {
		case c == '\\' && quote != '`':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	return quote != 0 || depth > 0
}

func (f *File) listLiteral(node *yaml.Node, path string) (string, error) {
	var items []Formula
	err := f.decodeList(node, reflect.ValueOf(&items).Elem(), path)
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = asPart(item)
	}
	return "[" + strings.Join(parts, ", ") + "]", err
}

func (f *File) mapLiteral(node *yaml.Node, path string) (string, error) {
	// In a list, "a ? b : c" is valid YAML: the key "a ? b" and its value.
	if len(node.Content) > 0 {
		if key := node.Content[0]; key.Style == 0 && (strings.Contains(key.Value, "?") || isUnclosed(key.Value)) {
			return "", f.errorAt(key, "to YAML, a colon and a space end a key: %s", quoteFormula)
		}
	}
	var entries Assignments
	err := f.decodeAssignments(node, &entries, path)
	parts := make([]string, len(entries))
	for i, entry := range entries {
		parts[i] = strconv.Quote(entry.Name) + ": " + asPart(entry.Formula)
	}
	return "{" + strings.Join(parts, ", ") + "}", err
}

// asPart keeps a formula's own commas, declarations and comments from reaching into the literal around it.
func asPart(formula Formula) string {
	switch text := string(formula); {
	case strings.Contains(text, "//"):
		return "(" + text + "\n)"
	case strings.ContainsAny(text, ",;"):
		return "(" + text + ")"
	default:
		return text
	}
}

func (f *File) decodeAssignments(node *yaml.Node, into *Assignments, path string) error {
	if node.Kind != yaml.MappingNode {
		return f.errorAt(node, "%s must be names with formulas, such as {id: order.id}", nameOf(path))
	}
	return f.eachPair(node, path, func(key, value *yaml.Node, keyPath string) error {
		switch {
		case key.Kind != yaml.ScalarNode || key.Value == "":
			return f.errorAt(key, "expected a name here: if this is part of a formula, %s", quoteFormula)
		case f.isTail(key, value):
			return f.errorAt(key, "%.80q needs a colon and a space before its formula: if a comma cut it off another, %s", key.Value, quoteFormula)
		}
		assignment := Assignment{Name: key.Value}
		err := f.decode(value, reflect.ValueOf(&assignment.Formula).Elem(), keyPath)
		*into = append(*into, assignment)
		return err
	})
}
