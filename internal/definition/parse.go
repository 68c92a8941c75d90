package definition

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the most bytes that a definition may have.
const MaxFileSize = 1 << 20

// Error is a fault in a definition.
type Error struct {
	File string
	// Line counts from 1, and is 0 if the fault has no one place.
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	default:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	}
}

// File is a definition with the places of its parts.
type File struct {
	Solution
	Path string
	// Text is the file as it was written, in UTF-8.
	Text string
	// lines maps a path of keys, such as "entities/2/key", to its line.
	lines map[string]int
	// text is the file, line by line, for what YAML's nodes do not keep.
	text [][]rune
	// isJSON is set for a file in braces, whose double quotes are no sign that text was meant.
	isJSON bool
	// expanded is the bytes of the values decoded so far, and of their paths.
	expanded int
}

// Errorf returns an Error at the part that the path of keys names, or at the nearest part above it.
func (f *File) Errorf(path, format string, args ...any) error {
	for f.lines[path] == 0 && path != "" {
		path = path[:max(strings.LastIndexByte(path, '/'), 0)]
	}
	return &Error{File: f.Path, Line: f.lines[path], Message: fmt.Sprintf(format, args...)}
}

// Load reads and validates a file. Every error is an *Error.
func Load(path string) (*File, error) {
	file, err := os.Open(path)
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	}
	if err != nil {
		return nil, &Error{File: path, Message: errors.Unwrap(err).Error()}
	}
	return Parse(path, content)
}

// Parse is Load for content that is already in hand.
func Parse(path string, content []byte) (*File, error) {
	f := &File{Path: path, lines: map[string]int{}}
	if len(content) > MaxFileSize {
		return nil, f.Errorf("", "the file is larger than the limit of 1 MB")
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	if err != nil {
		return nil, f.Errorf("", "%v", err)
	}
	f.Text = lineEnds.Replace(text)
	lines := strings.SplitAfter(f.Text, "\n")
	bodies, err := documents(lines)
	if err != nil {
		return nil, f.syntaxError(err, lines)
	}
	var root *yaml.Node
	for _, body := range bodies {
		switch {
		case isNull(body):
		case root != nil:
			return nil, f.errorAt(body, "a file holds one definition, and a second starts here")
		default:
			root = body
		}
	}
	for _, line := range lines {
		f.text = append(f.text, []rune(line))
	}
	if root == nil {
		return nil, f.Errorf("", "the file is empty")
	}
	f.isJSON = root.Style&yaml.FlowStyle != 0
	if err := f.decode(root, reflect.ValueOf(&f.Solution).Elem(), ""); err != nil {
		return nil, err
	}
	f.text = nil
	return f, f.Validate()
}

func (f *File) errorAt(node *yaml.Node, format string, args ...any) error {
	return &Error{File: f.Path, Line: node.Line, Message: fmt.Sprintf(format, args...)}
}
