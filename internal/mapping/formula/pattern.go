package formula

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

var patterns = memo[*regexp.Regexp]{prepare: func(pattern string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(pattern)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf("%q is not a regular expression: %s", shorten(pattern), fault.Code)
	}
	return re, err
}}

func matches(args []Value) (Value, error) {
	re, err := patterns.get(args[1].raw())
	return boolean(err == nil && re.MatchString(args[0].raw())), err
}

// captures returns a group of each of the first matches: the one asked for, else the first, else the whole match.
func captures(args []Value, most int) ([]Value, error) {
	re, err := patterns.get(args[1].raw())
	if err != nil {
		return nil, err
	}
	group := intOr(args, 2, min(1, re.NumSubexp()))
	if group < 0 || group > re.NumSubexp() {
		return nil, fmt.Errorf("the regular expression has no group %d", group)
	}
	var found []Value
	for _, match := range re.FindAllStringSubmatchIndex(args[0].raw(), most) {
		var capture Value
		if from, to := match[2*group], match[2*group+1]; from >= 0 {
			capture = text(args[0].raw()[from:to])
		}
		found = append(found, capture)
	}
	return found, nil
}

func checkGroup(args []term) error {
	if _, ok := args[1].literalText(); !ok || len(args) < 3 || !args[2].constant {
		return nil
	}
	group, _ := aWhole.accept(&args[2], args[2].value) // it has passed already
	_, err := captures([]Value{text(""), args[1].value, group}, 1)
	return err
}

func regexExtract(args []Value) (Value, error) {
	found, err := captures(args, 1)
	if len(found) == 0 {
		return Value{}, err
	}
	return found[0], nil
}

func regexExtractAll(args []Value) (Value, error) {
	found, err := captures(args, maxTurns+1)
	if len(found) > maxTurns {
		err = errTurns
	}
	return ListOf(found), err
}

func regexReplace(args []Value) (Value, error) {
	re, err := patterns.get(args[1].raw())
	if err != nil {
		return Value{}, err
	}
	s, template := args[0].raw(), args[2].raw()
	found := re.FindAllStringSubmatchIndex(s, maxTurns+1)
	if len(found) > maxTurns {
		return Value{}, errTurns
	}
	var out []byte
	end, references := 0, strings.Count(template, "$")
	for _, match := range found {
		if len(out)+references*(match[1]-match[0]) > maxSize {
			return Value{}, errSize
		}
		out, end = re.ExpandString(append(out, s[end:match[0]]...), template, s, match), match[1]
	}
	return text(string(out) + s[end:]), nil
}
