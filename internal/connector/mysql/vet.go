package mysql

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// vet rejects what the server would change without even a warning. It returns the size of the largest row's strings.
func (s *Session) vet(in sqldb.Insert) (largest int, err error) {
	rules := make([]func(record.Value) error, len(in.Columns))
	for i, c := range in.Columns {
		rules[i] = ruleOf(c)
	}
	for row := range in.Rows.Len() {
		size := 0
		for i, v := range in.Rows.Row(row) {
			switch size += len(v.Raw()); {
			case !holds(v):
				err = errNotHeld(v)
			case v.IsNull() && in.Columns[i].NotNull && isZoned(in.Columns[i]):
				err = errors.New("it cannot be NULL") // some servers would put the present time
			case rules[i] != nil && !v.IsNull():
				err = rules[i](v)
			}
			if err != nil {
				return 0, connector.Rejected(fmt.Errorf("%s: %w", in.Columns[i].Stored(), err))
			}
		}
		if largest = max(largest, size); size > s.maxPacket {
			return 0, errTooLarge // LOAD DATA would take it, and no statement could then compare it
		}
	}
	return largest, nil
}

func ruleOf(c connector.Column) func(record.Value) error {
	name, modifiers := splitType(c.Base)
	rule := func(fits func(record.Value) bool, fault string) func(record.Value) error {
		return func(v record.Value) error {
			if fits(v) {
				return nil
			}
			return fmt.Errorf("%.80q does not fit %s: %s", v.String(), name, fault)
		}
	}
	switch numbers := numbersIn(modifiers); {
	case name == "enum": // the server would ignore case, and take a number as a label's place
		labels := labelsIn(modifiers)
		return rule(func(v record.Value) bool { return isAmong(labels, []string{v.Raw()}) }, "it is none of the labels")
	case name == "set":
		labels := labelsIn(modifiers)
		return rule(func(v record.Value) bool { return v.Raw() == "" || isAmong(labels, strings.Split(v.Raw(), ",")) }, "it is not a list of the labels, in their order")
	case name == "year":
		const first = 1901
		return rule(func(v record.Value) bool { return v.Int() == 0 || v.Int() >= first }, "it is before 1901")
	case name == "bit":
		return rule(func(v record.Value) bool { return !strings.HasPrefix(v.String(), "-") }, "it is negative")
	case name == "binary" && numbers != nil:
		return rule(func(v record.Value) bool { return len(v.Raw()) >= numbers[0] }, "it would be padded with zeros")
	case (name == "float" || name == "double") && len(numbers) == 2:
		return rule(func(v record.Value) bool {
			_, fraction, _ := strings.Cut(strconv.FormatFloat(v.Float(), 'f', -1, 64), ".")
			return len(fraction) <= numbers[1]
		}, record.ErrRounded.Error())
	case name == "json":
		return rule(keepsNumbers, "MySQL would round a number in it")
	default:
		return nil
	}
}

var unescape = strings.NewReplacer("''", "'", `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")

// labelsIn reads a list such as 'a','b,c' as the catalog spells it.
func labelsIn(list string) (labels []string) {
	start, quoted := 0, false
	for i, c := range []byte(list + ",") {
		if quoted = quoted != (c == '\''); c == ',' && !quoted && i-start >= len("''") {
			labels, start = append(labels, unescape.Replace(list[start+1:i-1])), i+1
		}
	}
	return labels
}

// isAmong reports whether the members are some of the labels, in their order.
// The catalog spells a character beyond the basic plane, such as an emoji, as a question mark.
func isAmong(labels, members []string) bool {
	for _, member := range members {
		at := slices.Index(labels, member)
		if at < 0 {
			at = slices.Index(labels, strings.Map(func(r rune) rune {
				if r > 0xffff {
					return '?'
				}
				return r
			}, member))
		}
		if at < 0 {
			return false
		}
		labels = labels[at+1:]
	}
	return true
}

// keepsNumbers reports whether every number of a document is one of the integers and doubles that MySQL's JSON has.
func keepsNumbers(document record.Value) bool {
	decoder := json.NewDecoder(strings.NewReader(document.Raw()))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		number, isNumber := token.(json.Number)
		if !isNumber {
			continue
		}
		_, signed := number.Int64()
		_, unsigned := strconv.ParseUint(number.String(), 10, 64)
		_, double := record.Convert(record.NewText(number.String()), &record.Type{Kind: record.Float}, record.Notation{})
		if signed != nil && unsigned != nil && double != nil {
			return false
		}
	}
	return true
}
