package definition

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// WithLimits returns the file with its pool's max_idle, max_active and max_wait set. Only the lines of the key pool are written anew.
func (f *File) WithLimits(limits Pool) (*File, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(f.Text), &document); err != nil {
		return nil, err
	}
	root, lines := document.Content[0], strings.SplitAfter(strings.TrimSuffix(f.Text, "\n")+"\n", "\n")
	at := keyIndex(root, "pool")
	isNew := at < 0
	if isNew {
		at = keyIndex(root, "type") + 2
		root.Content = slices.Insert(root.Content, at, f.word("pool"), &yaml.Node{})
	}
	key, pool := root.Content[at], root.Content[at+1]
	if pool.Kind != yaml.MappingNode {
		*pool = yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	}
	if !f.isJSON {
		dropLastComments(&yaml.Node{Content: []*yaml.Node{key, pool}})
	}
	idle, _ := limits.MaxIdle.MarshalText() // a Count always does
	active, _ := limits.MaxActive.MarshalText()
	setKey(pool, f.word("max_idle"), number(idle))
	setKey(pool, f.word("max_active"), number(active))
	setKey(pool, f.word("max_wait"), f.word(limits.MaxWait.String()))

	from, until, written := 0, len(lines), &document // in braces, the keys need not have lines of their own
	if !f.isJSON {
		if at+2 < len(root.Content) {
			until = root.Content[at+2].Line - 1
		}
		for isAside(lines[until-1]) {
			until--
		}
		if from = key.Line - 1; isNew {
			from = until
		}
		key.HeadComment = ""
		written = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, pool}}
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(written), encoder.Close()); err != nil {
		return nil, err
	}
	var indented []string
	for line := range strings.Lines(text.String()) {
		indented = append(indented, strings.Repeat(" ", root.Column-1)+line)
	}
	return Parse(f.Path, []byte(strings.Join(slices.Replace(lines, from, until, indented...), "")))
}

// isAside reports whether a line is no part of any value.
func isAside(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line == "..." || line == "---"
}

// dropLastComments takes from a node those that follow its last line, which stay in the text.
func dropLastComments(node *yaml.Node) {
	node.FootComment = ""
	for _, last := range node.Content[max(len(node.Content)-2, 0):] {
		dropLastComments(last)
	}
}

func number(text []byte) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)} }

// word keeps a file that is JSON so.
func (f *File) word(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if f.isJSON {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func setKey(mapping, key, value *yaml.Node) {
	if at := keyIndex(mapping, key.Value); at >= 0 {
		mapping.Content[at+1], value.LineComment = value, mapping.Content[at+1].LineComment
	} else {
		mapping.Content = append(mapping.Content, key, value)
	}
}
