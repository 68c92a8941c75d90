package formula

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

var errNegative = errors.New("the count is negative")

func onText(change func(string) string) func([]Value) (Value, error) {
	return func(args []Value) (Value, error) { return text(change(args[0].raw())), nil }
}

func onTexts(change func(s, other string) string) func([]Value) (Value, error) {
	return func(args []Value) (Value, error) { return text(change(args[0].raw(), args[1].raw())), nil }
}

// length counts characters, bytes, items or fields.
func length(v Value) int {
	switch v.class() {
	case lists, objects:
		return v.width()
	case binaries:
		return len(v.raw())
	default:
		return utf8.RuneCountInString(v.raw())
	}
}

func trim(args []Value) (Value, error) {
	if len(args) == 1 {
		return text(strings.TrimSpace(args[0].raw())), nil
	}
	return text(strings.Trim(args[0].raw(), args[1].raw())), nil
}

func title(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		first := !inWord
		if inWord = unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || (inWord && (r == '\'' || r == '’')); first {
			return unicode.ToTitle(r)
		}
		return unicode.ToLower(r)
	}, s)
}

func substring(args []Value) (Value, error) {
	count := length(args[0])
	from, wanted := position(intOr(args, 1, 0), count), intOr(args, 2, count)
	if wanted < 0 {
		return Value{}, errNegative
	}
	return cut(args[0], from, from+min(wanted, count)), nil
}

// finder gives the position in characters, or -1.
func finder(find func(s, part string) int) func([]Value) (Value, error) {
	return func(args []Value) (Value, error) {
		at := find(args[0].raw(), args[1].raw())
		if at > 0 {
			at = utf8.RuneCountInString(args[0].raw()[:at])
		}
		return integer(at), nil
	}
}

func split(args []Value) (Value, error) {
	s, separator, most := args[0].raw(), args[1].raw(), intOr(args, 2, -1)
	if (most < 0 || most > maxTurns) && strings.Count(s, separator) > maxTurns {
		return Value{}, errTurns
	}
	return textList(strings.SplitN(s, separator, most)), nil
}

func textList(parts []string) Value {
	items := make([]Value, len(parts))
	for i, part := range parts {
		items[i] = text(part)
	}
	return ListOf(items)
}

func replace(args []Value) (Value, error) {
	s, old, with := args[0].raw(), args[1].raw(), args[2].raw()
	count := strings.Count(s, old)
	if most := intOr(args, 3, -1); most >= 0 {
		count = min(count, most)
	}
	if count*(len(with)-len(old)) > maxSize {
		return Value{}, errSize
	}
	return text(strings.Replace(s, old, with, count)), nil
}

func repeated(s string, count int) (string, error) {
	switch {
	case count < 0:
		return "", errNegative
	case len(s)*count > maxSize:
		return "", errSize
	default:
		return strings.Repeat(s, count), nil
	}
}

func repeat(args []Value) (Value, error) {
	s, err := repeated(args[0].raw(), intOr(args, 1, 0))
	return text(s), err
}

// padder never cuts what is already too long.
func padder(attach func(s, padding string) string) func([]Value) (Value, error) {
	return func(args []Value) (Value, error) {
		s, fill := args[0].String(), textOr(args, 2, " ")
		if fill == "" {
			return Value{}, errors.New("there is nothing to pad with")
		}
		lacking := max(0, intOr(args, 1, 0)-utf8.RuneCountInString(s))
		padding, err := repeated(fill, lacking/utf8.RuneCountInString(fill)+1)
		return text(attach(s, padding[:offset(padding, lacking)])), err
	}
}

func padLeft(s, padding string) string  { return padding + s }
func padRight(s, padding string) string { return s + padding }

// joined leaves out nil.
func joined(items []Value, separator string) (Value, error) {
	var out strings.Builder
	before := ""
	for _, item := range items {
		if item.isNull() {
			continue
		}
		out.WriteString(before)
		out.WriteString(item.String())
		if before = separator; out.Len() > maxSize {
			return Value{}, errSize
		}
	}
	return text(out.String()), nil
}

func join(args []Value) (Value, error) { return joined(args[0].loadItems(), textOr(args, 1, "")) }
