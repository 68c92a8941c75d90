package replication_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// dice draws values as the text that a database takes for them.
type dice struct{ *rand.Rand }

type draw func(dice) string

func oneOf(values ...string) draw { return func(d dice) string { return values[d.IntN(len(values))] } }

// joined draws each part of a format.
func joined(format string, parts ...draw) draw {
	return func(d dice) string {
		args := make([]any, len(parts))
		for i, part := range parts {
			args[i] = part(d)
		}
		return fmt.Sprintf(format, args...)
	}
}

// between favours the two ends.
func between(lo, hi int64) draw {
	return func(d dice) string {
		n := []int64{lo, hi, lo + int64(d.Uint64N(uint64(hi-lo)))}[min(d.IntN(6), 2)]
		return strconv.FormatInt(n, 10)
	}
}

func signed(bits int) draw { return between(-1<<(bits-1), 1<<(bits-1)-1) }

func several(fewest, most int, part draw) draw {
	return func(d dice) string {
		var text strings.Builder
		for range []int{most, fewest + d.IntN(most-fewest+1)}[min(d.IntN(4), 1)] {
			text.WriteString(part(d))
		}
		return text.String()
	}
}

var (
	digit = oneOf("0", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "9")
	// letter holds what escapes, quotes, collations and encodings get wrong.
	letter = oneOf("a", "A", "b", " ", "0", "1", ".", "e", "é", "e\u0301"[1:], "ß", "语", "😀", "'", `"`, `\`, "N", ",", "\t", "\n", "\r", "%", "?", "{", "\x1a", "\ufffd")
	word   = several(1, 6, oneOf("a", "b", "Z", "é"))
)

func decimal(whole, fraction int) draw {
	return joined("%s%s.%s", oneOf("", "-"), several(1, whole, digit), several(1, fraction, digit))
}

func float(bits int) draw {
	return func(d dice) string {
		f := math.Float64frombits(d.Uint64())
		if bits == 32 {
			f = float64(math.Float32frombits(d.Uint32()))
		}
		if math.IsNaN(f) || math.IsInf(f, 0) || d.IntN(3) == 0 {
			f = float64(d.IntN(2000)-1000) / 10
		}
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
}

func moment(firstYear, lastYear int, layout string) draw {
	start, end := time.Date(firstYear, 1, 1, 0, 0, 0, 0, time.UTC).Unix(), time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	return func(d dice) string {
		return time.Unix(start+d.Int64N(end-start), d.Int64N(1e9)*d.Int64N(2)).UTC().Format(layout)
	}
}

var (
	day        = moment(1, 9999, time.DateOnly)
	timeOfDay  = moment(1, 1, "15:04:05.999999")
	wallTime   = moment(1, 9999, "2006-01-02 15:04:05.999999")
	wallSecond = moment(1, 9999, time.DateTime)
	randomUUID = joined("%s-%s-4%.3s-8%.3s-%s", hexBytes(4, 4), hexBytes(2, 2), hexBytes(2, 2), hexBytes(2, 2), hexBytes(6, 6))
	document   = func(d dice) string {
		return joined(oneOf(`{"b": %s,  "a": [%s, null]}`, `[%s,%s]`, `{"é\\\"": {"x": %s}, "y":%s}`)(d), signed(64), oneOf("true", `"😀\n"`, "1.5", "{}"))(d)
	}
)

func hexBytes(fewest, most int) draw {
	return several(fewest, most, func(d dice) string {
		return hex.EncodeToString([]byte{[]byte{0, '\\', ' ', 0xff, byte(d.Uint32())}[min(d.IntN(9), 4)]})
	})
}
