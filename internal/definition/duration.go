package definition

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	durationPart = `(\d{1,20}(?:\.\d{1,20})?)(ms|s|m|h|d)`
	// durationPattern is also the JSON Schema's, so it keeps to what every dialect of regular expressions has.
	durationPattern = `^(?:` + durationPart + ` ?)+$`
)

var (
	durationParts  = regexp.MustCompile(durationPart)
	durationSyntax = regexp.MustCompile(durationPattern)
	durationUnits  = map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
)

// String spells the Duration as a file may, such as 1h30m.
func (d Duration) String() string {
	if d == 0 {
		return "0s"
	}
	var text strings.Builder
	left := time.Duration(d)
	for _, name := range []string{"d", "h", "m", "s"} {
		if unit := durationUnits[name]; left >= unit {
			fmt.Fprintf(&text, "%d%s", left/unit, name)
			left %= unit
		}
	}
	if left != 0 {
		text.WriteString(strconv.FormatFloat(float64(left)/float64(time.Millisecond), 'f', -1, 64) + "ms")
	}
	return text.String()
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	switch s := string(text); {
	case strings.HasPrefix(s, "-"):
		return fmt.Errorf("the duration %.80s is negative", s)
	case !durationSyntax.MatchString(s) && durationSyntax.MatchString(s+"s"):
		return fmt.Errorf("%.80s needs a unit: write %.80[1]ss for seconds, or use ms, m, h or d", s)
	case !durationSyntax.MatchString(s):
		return fmt.Errorf("%.80q is not a duration, such as 500ms, 2s, 1h30m or 2d", s)
	}
	var sum big.Rat
	for _, part := range durationParts.FindAllStringSubmatch(string(text), -1) {
		amount, _ := new(big.Rat).SetString(part[1]) // the pattern admits only decimals
		sum.Add(&sum, amount.Mul(amount, big.NewRat(int64(durationUnits[part[2]]), 1)))
	}
	nanoseconds := new(big.Int).Quo(sum.Num(), sum.Denom())
	if !nanoseconds.IsInt64() {
		return fmt.Errorf("%.80s is longer than the limit of 292 years", text)
	}
	*d = Duration(nanoseconds.Int64())
	return nil
}
