package definition

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An option is one setting from a command line, as KEY=VALUE. Dots in KEY lead to a nested key. VALUE is literal
// text, except that a list or a mapping may be written in YAML's brackets or braces. A repeated list accumulates.

// SetConnectionOption decodes an option into the named connection. The caller must Validate the File afterwards.
func (f *File) SetConnectionOption(name, option string) error {
	if strings.HasPrefix(option, "url=") {
		return errors.New("url is an argument of the command, not an option")
	}
	connection := f.Connections[name]
	err := f.decodeOption(option, reflect.ValueOf(&connection).Elem(), "connections/"+name)
	f.Connections[name] = connection
	return err
}

// SetEntityOption decodes an option into every entry that selects entities. If there is none, it adds the glob "*".
// The caller must Validate the File afterwards.
func (f *File) SetEntityOption(option string) error {
	if strings.HasPrefix(option, "name=") {
		return errors.New("name is not an option: select an entity with --entity")
	}
	if !slices.ContainsFunc(f.Entities, Entity.selectsEntities) {
		f.Entities = append(f.Entities, Entity{Name: "*"})
	}
	for i := range f.Entities {
		if !f.Entities[i].selectsEntities() {
			continue
		}
		err := f.decodeOption(option, reflect.ValueOf(&f.Entities[i]).Elem(), fmt.Sprint("entities/", i))
		if err != nil {
			return err
		}
	}
	return nil
}

// selectsEntities is false for a "!name" entry.
func (e Entity) selectsEntities() bool { return !strings.HasPrefix(e.Name, "!") }

func (f *File) decodeOption(option string, into reflect.Value, path string) error {
	keys, node, err := parseOption(option, into.Type())
	if err != nil {
		return err
	}
	for _, key := range slices.Backward(keys) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{newStringNode(key), node}, Line: 1}
	}
	if f.lines == nil {
		f.lines = map[string]int{}
	}
	return f.decode(node, into, path)
}

// newStringNode sets Line, since File.lines takes 0 to mean that a key is absent.
func newStringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: 1}
}

// parseOption returns the key path and the value of an option of the given struct. No error quotes the value, which
// may be a secret.
func parseOption(option string, structType reflect.Type) (keys []string, value *yaml.Node, err error) {
	dottedKey, text, hasValue := strings.Cut(option, "=")
	if !hasValue || dottedKey == "" {
		return nil, nil, errors.New("expected KEY=VALUE")
	}
	keys, valueType := resolveKeyPath(dottedKey, structType)
	value = newStringNode(text)
	switch {
	case valueType.Kind() == reflect.Bool:
		value.Tag = "" // YAML resolves true and false
	case valueType.Kind() != reflect.String && strings.IndexAny(text, "{[") == 0:
		bodies, err := documents([]string{text})
		if err != nil || len(bodies) != 1 {
			return nil, nil, fmt.Errorf("the value of %s starts with %c, and is not valid YAML", dottedKey, text[0])
		}
		value = bodies[0]
	}
	return keys, value, nil
}

// resolveKeyPath splits a dotted key along the model, and returns the type that it leads to. An unknown key leads to
// a string, and is left for the decoder to report.
func resolveKeyPath(dottedKey string, t reflect.Type) (keys []string, valueType reflect.Type) {
	stringType := reflect.TypeFor[string]()
	for dottedKey != "" {
		key, remainder, _ := strings.Cut(dottedKey, ".")
		switch {
		case t.Kind() == reflect.Map && t.Elem() == stringType: // a header's or a file's name may hold dots
			key, remainder, t = dottedKey, "", stringType
		case t.Kind() == reflect.Map:
			t = t.Elem()
		case t.Kind() == reflect.Struct && slices.Contains(keysOf(t), key):
			t = t.Field(slices.Index(keysOf(t), key)).Type
		default:
			t = stringType
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		keys, dottedKey = append(keys, key), remainder
	}
	return keys, t
}

// MaskOption returns one of the options that made the connection, with the secrets that Masked hides hidden.
func (c Connection) MaskOption(option string) (string, error) {
	replacements := map[string]string{}
	c.edited(func(at, text string, secretive bool) string {
		if maskedText := masked(at, text, secretive); maskedText != text {
			replacements[text] = maskedText
		}
		return text
	})
	_, value, err := parseOption(option, reflect.TypeFor[Connection]())
	if err != nil {
		return "", err
	}
	if !replaceScalars(value, replacements) {
		return option, nil
	}
	dottedKey, _, _ := strings.Cut(option, "=")
	if value.Kind == yaml.ScalarNode {
		return dottedKey + "=" + value.Value, nil
	}
	encoded, err := yaml.Marshal(value)
	return dottedKey + "=" + strings.TrimSpace(string(encoded)), err
}

// replaceScalars edits the values in a node, but not its keys, and reports whether any changed.
func replaceScalars(node *yaml.Node, replacements map[string]string) (changed bool) {
	if replacement, found := replacements[textOf(node)]; found && node.Kind == yaml.ScalarNode {
		node.Value, node.Tag = replacement, "!!str"
		return true
	}
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey {
			changed = replaceScalars(child, replacements) || changed
		}
	}
	return changed
}

// NamesOptionKey reports whether a message has a key of a connection or of an entity among its words.
func NamesOptionKey(message string) bool {
	keys := slices.Concat(keysOf(reflect.TypeFor[Connection]()), keysOf(reflect.TypeFor[Entity]()))
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" :;,.()\"'`", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return word != "url" && word != "name" && slices.Contains(keys, word)
	})
}
