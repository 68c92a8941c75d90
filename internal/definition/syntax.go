package definition

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// documents returns the body of each YAML document.
func documents(lines []string) ([]*yaml.Node, error) {
	var bodies []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, ""))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return bodies, nil
		} else if err != nil {
			return nil, err
		}
		bodies = append(bodies, document.Content[0])
	}
}

var yamlPrefix = regexp.MustCompile(`^yaml: (?:line \d+: )?`)

// slips are the usual causes of a syntax error, as they look on its line.
var slips = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile("^```"), "remove the ``` lines"},
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`\{.*[:,] +[^"'{,]*\$\{`), `within braces, write "${NAME}" in quotes`},
	{regexp.MustCompile(`[-:,\[] *\*`), "put a glob that starts with * in quotes"},
	{regexp.MustCompile(`"[^"]*\\`), "within double quotes, write \\ twice, or use single quotes"},
}

// invisible is a no-break space where YAML needs a plain one. The error may come only on the next line.
var invisible = regexp.MustCompile(`^[ -]*(?:\w+:)?\x{a0}`)

// syntaxError finds the first line that brings the error about. The library gives none, or the start of the enclosing block.
func (f *File) syntaxError(cause error, lines []string) error {
	if at := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }); at >= 0 {
		return &Error{File: f.Path, Line: at + 1, Message: "this is not UTF-8 text: save the file as UTF-8"}
	}
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, err := documents(lines[:i+1])
		return err != nil && err.Error() == cause.Error()
	})
	e := &Error{File: f.Path, Line: at + 1, Message: "this is not valid YAML: " + yamlPrefix.ReplaceAllString(cause.Error(), "")}
	for i := max(at-1, 0); i <= at; i++ {
		if invisible.MatchString(lines[i]) {
			e.Line, e.Message = i+1, "this is not valid YAML: type a plain space in place of the no-break space"
			return e
		}
	}
	for _, slip := range slips {
		if slip.pattern.MatchString(lines[at]) {
			e.Message += " (" + slip.hint + ")"
			return e
		}
	}
	if slices.ContainsFunc(lines[:at+1], mapsKey.MatchString) && mayBreakOnFormula(lines[at]) {
		e.Message += " (if this line holds a formula, " + quoteFormula + ")"
	}
	return e
}

var mapsKey = regexp.MustCompile(`^ *maps *:`)

// mayBreakOnFormula is false for a line whose only fault can be its indentation.
func mayBreakOnFormula(line string) bool {
	_, err := documents([]string{line})
	return err != nil || strings.Contains(line, "?") // a ? is a fault only within braces, which may open further up
}

// lookAhead bounds what is read at each node, so that a file of one long line takes no longer than any other.
const lookAhead = 200

// textAt returns the start of what its line holds from skip characters after a node's start.
func (f *File) textAt(node *yaml.Node, skip int) string {
	if node.Line < 1 || node.Line > len(f.text) {
		return ""
	}
	line := f.text[node.Line-1]
	from := min(node.Column-1+skip, len(line))
	return string(line[from:min(from+lookAhead, len(line))])
}

// textAfter returns what follows an unquoted scalar on its line.
func (f *File) textAfter(node *yaml.Node) string {
	return strings.TrimLeft(f.textAt(node, utf8.RuneCountInString(node.Value)), " \t")
}

var quotedWithoutColon = regexp.MustCompile(`^(?:"(?:\\.|[^"\\])*"|'(?:''|[^'])*')\s*(?:[,}]|$)`)

// isTail reports whether a key has no colon. Within braces, YAML makes such a key of what follows a comma in a value.
func (f *File) isTail(key, value *yaml.Node) bool {
	switch {
	case !isNull(value) || value.Value != "" || key.Anchor != "":
		return false
	case key.Style == 0:
		return !strings.HasPrefix(f.textAfter(key), ":")
	default:
		return quotedWithoutColon.MatchString(f.textAt(key, 0))
	}
}
