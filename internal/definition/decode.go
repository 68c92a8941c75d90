package definition

import (
	"encoding"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/spelling"
)

const (
	// maxExpanded bounds what aliases can multiply a small file into.
	maxExpanded = 16 << 20
	// maxDepth bounds a path of keys. It leaves room for 30 loops, one inside the other.
	maxDepth = 100
)

// isNull is false for a bare !name, which YAML reads as a tag on nothing.
func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// isText reports whether a type of the model reads itself from a single value.
func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// decode fills a part of the model. The library's own decoding knows neither the nearest key nor our short forms.
func (f *File) decode(node *yaml.Node, into reflect.Value, path string) error {
	node = resolved(node)
	name := nameOf(path)
	switch f.expanded += len(path) + len(node.Value); {
	case f.expanded > maxExpanded:
		return f.errorAt(node, "the aliases expand to more than the limit of %d MB", maxExpanded>>20)
	case strings.Count(path, "/") > maxDepth:
		return f.errorAt(node, "this is nested more than %d keys and lists deep, or holds an alias of itself", maxDepth)
	case into.Type() == reflect.TypeFor[Formula]():
		formula, err := f.formula(node, path)
		into.SetString(formula)
		return err
	case isNull(node) && into.Type() == reflect.TypeFor[[]Entity]():
		return f.errorAt(node, "entities is empty: list some, or leave it out to copy every table")
	case into.Kind() == reflect.String && (strings.HasPrefix(path, "lookup_tables/") || name == "zero_dates") && isNull(node):
		into.SetString(node.Value) // the text as typed, even if that is null
		return nil
	case name == "separator" && strings.HasPrefix(path, "connections/") && (isNull(node) || node.Value == ""):
		return f.errorAt(node, `put the separator in quotes, such as "|"`) // to YAML, a bare |, # or ~ is nothing
	case isNull(node) && into.Type() != reflect.TypeFor[Duration]():
		return nil
	case node.Kind == yaml.ScalarNode && strings.HasPrefix(f.textAt(node, 0), "! "): // it leaves no trace in the node
		return f.errorAt(node, `YAML drops a bare !: put the value in quotes, and leave an entity out as "!name", with no space`)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return f.errorAt(node, "put %s in quotes: to YAML, a bare ! starts a tag", node.Tag)
	case into.Kind() == reflect.Pointer:
		if into.IsNil() { // else an earlier option has set another of its keys
			into.Set(reflect.New(into.Type().Elem()))
		}
		return f.decode(node, into.Elem(), path)
	}
	switch part := into.Addr().Interface().(type) {
	case *Block:
		return f.decodeBlock(node, part, path)
	case *Assignments:
		return f.decodeAssignments(node, part, path)
	}
	switch node = longForm(node, into.Type(), name); {
	case into.Kind() == reflect.Slice:
		return f.decodeList(node, into, path)
	case into.Kind() == reflect.Map, into.Kind() == reflect.Struct && !isText(into.Type()):
		return f.decodeKeys(node, into, path)
	default:
		return f.decodeScalar(node, into, name)
	}
}

func (f *File) decodeScalar(node *yaml.Node, into reflect.Value, name string) error {
	switch {
	case node.Kind != yaml.ScalarNode:
		return f.errorAt(node, "%s must be a single value", name)
	case isText(into.Type()):
		if err := into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(node.Value)); err != nil {
			return f.errorAt(node, "%s: %v", name, err)
		}
	case into.Kind() == reflect.Bool:
		if node.ShortTag() != "!!bool" {
			return f.errorAt(node, "%s must be true or false, without quotes", name)
		}
		into.SetBool(isTrue(node))
	case into.Kind() == reflect.Int:
		n, err := strconv.Atoi(node.Value)
		if err != nil || n < 1 {
			return f.errorAt(node, "%s must be a whole number, 1 or more", name)
		}
		into.SetInt(int64(n))
	default:
		into.SetString(textOf(node))
	}
	return nil
}

func isTrue(node *yaml.Node) bool {
	return node.ShortTag() == "!!bool" && strings.EqualFold(node.Value, "true")
}

// textOf drops the line break with which | and > end a value.
func textOf(node *yaml.Node) string { return strings.TrimRight(node.Value, "\n") }

// nameOf returns what a message calls the part at a path of keys.
func nameOf(keys string) string {
	above, name := path.Split(keys)
	if _, err := strconv.Atoi(name); err == nil {
		return "each item of " + path.Base(above)
	}
	return name
}

func (f *File) decodeList(node *yaml.Node, into reflect.Value, path string) error {
	switch {
	case node.Kind != yaml.SequenceNode:
		return f.errorAt(node, "%s must be a list", nameOf(path))
	case len(node.Content) == 0 && path == "entities":
		return f.errorAt(node, "entities is empty: list some, or leave it out to copy every table")
	}
	for i, item := range node.Content {
		itemPath := path + "/" + strconv.Itoa(i)
		f.lines[itemPath] = item.Line
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem()))) // so an empty list is nil, as it is once stored
		if err := f.decode(item, into.Index(into.Len()-1), itemPath); err != nil {
			return err
		}
	}
	return nil
}

const commaEndsValue = "within braces a comma ends a value: put one that holds a comma in quotes"

func (f *File) decodeKeys(node *yaml.Node, into reflect.Value, path string) error {
	if node.Kind != yaml.MappingNode {
		return f.errorAt(node, "expected keys and values here, such as %s", example(into.Type()))
	}
	return f.eachPair(node, path, func(key, value *yaml.Node, keyPath string) error {
		if into.Kind() == reflect.Struct {
			if at := slices.Index(keysOf(into.Type()), key.Value); at >= 0 {
				return f.decode(value, into.Field(at), keyPath)
			}
		}
		switch {
		case node.Style&yaml.FlowStyle != 0 && key != node.Content[0] && f.isTail(key, value):
			return f.errorAt(key, commaEndsValue) // without showing it, since it may be the tail of a password
		case into.Kind() == reflect.Struct:
			return f.unknownKey(key, into.Type())
		case into.IsNil():
			into.Set(reflect.MakeMap(into.Type()))
		}
		element := reflect.New(into.Type().Elem()).Elem()
		if earlier := into.MapIndex(reflect.ValueOf(key.Value)); earlier.IsValid() { // from an earlier option
			element.Set(earlier)
		}
		err := f.decode(value, element, keyPath)
		into.SetMapIndex(reflect.ValueOf(key.Value), element)
		return err
	})
}

// eachPair notes the line of each key of a mapping, and visits it.
func (f *File) eachPair(node *yaml.Node, path string, visit func(key, value *yaml.Node, keyPath string) error) error {
	pairs, err := f.merged(node, 0)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(pairs, 2) {
		keyPath := strings.TrimPrefix(path+"/"+pair[0].Value, "/")
		f.lines[keyPath] = pair[0].Line
		if err := visit(pair[0], pair[1], keyPath); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) unknownKey(key *yaml.Node, in reflect.Type) error {
	switch name := key.Value; {
	case in == reflect.TypeFor[Map]() && slices.Contains(keysOf(reflect.TypeFor[Query]()), name):
		return f.errorAt(key, "%s belongs inside the Map's query", name)
	default:
		meant := name
		if name == "insert" { // SQL's word, which is nearer to upsert
			meant = "create"
		}
		return f.errorAt(key, "unknown key %q%s", name, spelling.Suggest(meant, keysOf(in)))
	}
}

// merged returns a mapping's keys and values in turn, after those that it merges in with <<.
func (f *File) merged(node *yaml.Node, depth int) ([]*yaml.Node, error) {
	var inherited, own []*yaml.Node
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		// Two values that commas cut may leave the same tail, and that has a better message.
		if first, ok := seen[key.Value]; ok && !f.isTail(key, value) {
			return nil, f.errorAt(key, "%q is given twice, first on line %d", key.Value, first)
		}
		if seen[key.Value] = key.Line; key.ShortTag() != "!!merge" {
			own = append(own, key, value)
			continue
		}
		if value.Alias == nil || value.Alias.Kind != yaml.MappingNode || depth > 10 {
			return nil, f.errorAt(key, "<< takes one alias of other keys and values")
		}
		var err error
		if inherited, err = f.merged(value.Alias, depth+1); err != nil {
			return nil, err
		}
	}
	var pairs []*yaml.Node
	for pair := range slices.Chunk(inherited, 2) {
		if _, overridden := seen[pair[0].Value]; !overridden {
			pairs = append(pairs, pair...)
		}
	}
	return append(pairs, own...), nil
}

func example(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Map:
		return "NAME: " + example(t.Elem())
	case reflect.Struct:
		return "{" + keysOf(t)[0] + ": …}"
	default:
		return "…"
	}
}
