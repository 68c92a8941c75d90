package definition

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Short forms are rewritten as new nodes, never in place, since an alias may share the old ones.

// bareKinds are the kinds of Block that need no value.
var bareKinds = []string{"continue", "break", "exit"}

// shortKeys name the key that a single value stands for, where keys and values are expected.
var shortKeys = map[reflect.Type]string{
	reflect.TypeFor[Entity](): "name", reflect.TypeFor[Wait](): "for", reflect.TypeFor[Field](): "type",
	reflect.TypeFor[APIKey](): "value", reflect.TypeFor[Paging](): "by", reflect.TypeFor[Collection](): "path",
}

// failOnError is the default of on_error, which the model holds as "".
const failOnError = "fail"

func scalarAt(at *yaml.Node, value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value, Line: at.Line, Column: at.Column}
}

func collectionAt(at *yaml.Node, kind yaml.Kind, content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: kind, Style: at.Style & yaml.FlowStyle, Content: content, Line: at.Line, Column: at.Column}
}

// longForm spells out the value of the named key, which is to fill the given type.
func longForm(node *yaml.Node, t reflect.Type, name string) *yaml.Node {
	switch {
	case node.Kind == yaml.MappingNode && (t == reflect.TypeFor[[]Block]() || t == reflect.TypeFor[[]Formula]()):
		return collectionAt(node, yaml.SequenceNode, node)
	case node.Kind != yaml.ScalarNode:
		return node
	case t == reflect.TypeFor[[]Order]():
		list := collectionAt(node, yaml.SequenceNode)
		for order := range strings.SplitSeq(node.Value, ",") {
			list.Content = append(list.Content, scalarAt(node, order))
		}
		return list
	case t.Kind() == reflect.Slice:
		return collectionAt(node, yaml.SequenceNode, node)
	case shortKeys[t] != "":
		return collectionAt(node, yaml.MappingNode, scalarAt(node, shortKeys[t]), node)
	case t == reflect.TypeFor[Duration]() && name == "lookback" && node.Value == "0":
		return scalarAt(node, "0s")
	default:
		return node
	}
}

func (f *File) decodeBlock(node *yaml.Node, b *Block, path string) error {
	if node.Kind == yaml.ScalarNode {
		if slices.Contains(blockKinds, node.Value) && !slices.Contains(bareKinds, node.Value) {
			return f.errorAt(node, "%s cannot stand alone: write %[1]s: …", node.Value)
		}
		node = collectionAt(node, yaml.MappingNode, node, scalarAt(node, "true"))
	}
	if node.Kind == yaml.MappingNode {
		long := collectionAt(node, yaml.MappingNode)
		err := f.eachPair(node, path, func(key, value *yaml.Node, keyPath string) error {
			pairs, err := f.longBlockKey(key, resolved(value), keyPath)
			long.Content = append(long.Content, pairs...)
			return err
		})
		if err != nil {
			return err
		}
		node = long
	}
	err := f.decodeKeys(node, reflect.ValueOf(b).Elem(), path)
	if b.OnError == failOnError {
		b.OnError = ""
	}
	return err
}

// longBlockKey spells out one key of a Block and its value, followed by an on_error that stood inside the value.
func (f *File) longBlockKey(key, value *yaml.Node, path string) ([]*yaml.Node, error) {
	kind := key.Value
	switch isBare := isNull(value) || isTrue(value); {
	case !slices.Contains(blockKinds, kind) || kind == "if" || kind == "fail":
		return []*yaml.Node{key, value}, nil
	case kind == "exit" && isBare:
		return []*yaml.Node{key, collectionAt(key, yaml.MappingNode)}, nil
	case slices.Contains(bareKinds, kind) && isBare:
		return []*yaml.Node{key, scalarAt(key, "true")}, nil
	case kind == "continue" || kind == "break":
		return nil, f.errorAt(key, "%s takes no value: to give it a condition, put it under an if", kind)
	case isNull(value):
		return nil, f.errorAt(key, "%s is empty: indent its keys further than the word %[1]s", kind)
	case value.Kind != yaml.MappingNode:
		return []*yaml.Node{key, value}, nil
	}
	inside := collectionAt(value, yaml.MappingNode)
	pairs := []*yaml.Node{key, inside}
	err := f.eachPair(value, path, func(key, value *yaml.Node, _ string) error {
		switch {
		case key.Value == "on_error":
			pairs = append(pairs, key, value)
		case key.Value == "from" && kind == "delete":
			inside.Content = append(inside.Content, scalarAt(key, "into"), value)
		default:
			inside.Content = append(inside.Content, key, value)
		}
		return nil
	})
	return pairs, err
}
