package definition

import (
	"fmt"
	"strconv"
	"strings"
)

// Share is a limit on a number of records: N, or N% of them all.
type Share struct {
	amount  float64
	percent bool
}

// Allows reports whether part, out of whole, is within the limit.
func (s Share) Allows(part, whole int64) bool {
	if s.percent {
		// Dividing rounds as parsing the amount did, so exactly 0.57% is within 0.57%.
		return part == 0 || float64(part)*100/float64(whole) <= s.amount
	}
	return float64(part) <= s.amount
}

// IsPercent reports whether the limit depends on the whole.
func (s Share) IsPercent() bool { return s.percent }

func (s Share) String() string {
	text := strconv.FormatFloat(s.amount, 'f', -1, 64)
	if s.percent {
		return text + "%"
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Share) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(string(text), "%")
	digits = strings.TrimSpace(digits)
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil || strings.Trim(digits, "0123456789.") != "" || (percent && amount > 100) || (!percent && strings.Contains(digits, ".")) {
		return fmt.Errorf("%q is neither a count, such as 50, nor a share, such as 5%%", text)
	}
	*s = Share{amount: amount, percent: percent}
	return nil
}
