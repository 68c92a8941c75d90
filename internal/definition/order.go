package definition

import (
	"regexp"
	"strings"
)

var direction = regexp.MustCompile(`(?i)\s+(?:asc|(desc))$`)

// MarshalText always gives the direction, so that a column whose name ends in one reads back whole.
func (o Order) MarshalText() ([]byte, error) {
	if o.Descending {
		return []byte(o.Column + " desc"), nil
	}
	return []byte(o.Column + " asc"), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Order) UnmarshalText(text []byte) error {
	*o = Order{Column: strings.TrimSpace(string(text))}
	if found := direction.FindStringSubmatch(o.Column); found != nil {
		*o = Order{Column: strings.TrimSuffix(o.Column, found[0]), Descending: found[1] != ""}
	}
	return nil
}
