package record

import (
	"fmt"
	"unicode/utf8"
)

// ValidateText returns an error if v is a Text or JSON value that is not valid UTF-8.
func ValidateText(v Value) error {
	if (v.kind != Text && v.kind != JSON) || utf8.ValidString(v.s) {
		return nil
	}
	return fmt.Errorf("%.80q has bytes that are invalid in the source's encoding: %w", v.s, errUTF8)
}
