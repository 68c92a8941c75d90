package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/sluice/sluice/internal/record"
)

var (
	dateLike    = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([T ]\d\d:\d\d[\d:.+Z-]*|\b)`)
	leadingZero = regexp.MustCompile(`^0[\d_][\d_.]*`)
	objectBody  = regexp.MustCompile(`[,(]\s*\{`)
	prose       = regexp.MustCompile(`^[\pL\d+#][\pL\d ,.:'@!/_-]*$`)
)

// parse returns the syntax tree, in which a number is an identifier that holds the number's own text.
// The parser would round it to a float or refuse it as too large, so it is shown a 0 in each number's place.
func parse(source string) (ast.Node, error) {
	if source = strings.TrimSpace(source); source == "" {
		return nil, errors.New("the formula is empty; " + asText(""))
	}
	if err := checkUnquoted(source, source); err != nil {
		return nil, err
	}
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return nil, syntaxError(source, nil, err)
	}
	masked, literals := []rune(source), numberLiterals{}
	for _, token := range tokens {
		if token.Kind != lexer.Number {
			continue
		}
		if err := checkUnquoted(string(masked[token.From:min(len(masked), token.To+maxQuoted)]), source); err != nil {
			return nil, err
		}
		literals[token.From] = token.Value
		mask := "0"
		if token.Value[0] == '.' {
			mask = ".0" // a bare 0 could join the word before it
		}
		copy(masked[token.From:], []rune(fmt.Sprintf("%-*s", token.To-token.From, mask)))
	}
	tree, err := parser.Parse(string(masked))
	if err != nil {
		return nil, syntaxError(source, literals, err)
	}
	ast.Walk(&tree.Node, literals)
	return tree.Node, nil
}

// numberLiterals holds the text of each number, by position.
type numberLiterals map[int]string

// Visit puts the numbers back.
func (l numberLiterals) Visit(node *ast.Node) {
	literal, ok := l[(*node).Location().From]
	switch n := (*node).(type) {
	case *ast.IntegerNode, *ast.FloatNode:
		*node = &ast.IdentifierNode{Value: literal}
	case *ast.StringNode:
		if ok { // the key of a map
			n.Value = literal
		}
	}
}

func isNumberLiteral(word string) bool { return word[0] == '.' || (word[0] >= '0' && word[0] <= '9') }

func numberLiteral(literal string) (Value, error) {
	if n, ok := new(big.Int).SetString(literal, 0); ok { // also 0xFF, 0o17 and 0b11
		return narrow(n.String()), nil
	}
	return readNumber(strings.ReplaceAll(literal, "_", ""), record.Notation{})
}

// checkUnquoted refuses what was surely meant as text, and would otherwise be read as arithmetic or lose its zeros.
func checkUnquoted(rest, source string) error {
	found, looks := dateLike.FindString(rest), "looks like a date"
	if found == "" {
		found, looks = leadingZero.FindString(rest), "has a leading zero"
	}
	switch {
	case found == "":
		return nil
	case rest == source && !strings.ContainsAny(source, `"'<>=`):
		found = source
	}
	return fmt.Errorf("%s %s; %s", oneLine(found), looks, asText(found))
}

// asText is the advice for text that lacks its quotes. The outer ones are YAML's.
func asText(s string) string {
	return fmt.Sprintf("write literal text as '%s'", strings.ReplaceAll(fmt.Sprintf("%q", shorten(s)), "'", "''"))
}

func syntaxError(source string, literals numberLiterals, err error) error {
	var at *file.Error
	if !errors.As(err, &at) {
		return err
	}
	message, runes := at.Message, []rune(source)
	if message == "unexpected token EOF" {
		return fmt.Errorf("%s: the formula ends too soon", oneLine(source))
	}
	if strings.HasPrefix(message, "unexpected token") && at.From < at.To && at.To <= len(runes) {
		message = "unexpected " + cmp.Or(literals[at.From], string(runes[at.From:at.To]))
	}
	advice := ""
	switch {
	case message == "unexpected =":
		advice = "; compare with =="
	case message == "unexpected :" && objectBody.MatchString(source):
		advice = "; in map and the like, put an object in parentheses: ({name: .name})"
	case prose.MatchString(source):
		advice = "; " + asText(source)
	}
	return fmt.Errorf("%s: %s at character %d%s", oneLine(source), strings.Join(strings.Fields(message), " "), at.From+1, advice)
}
