package definition

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestADurationIsExactAndReadsBack(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0s": 0, "250ms": 250 * time.Millisecond, "0.001ms": time.Microsecond, "1.1s": 1100 * time.Millisecond, "1h30m": 90 * time.Minute,
		"1h 30m": 90 * time.Minute, "1.5h": 90 * time.Minute, "2d": 48 * time.Hour, "106751d1ms": 106751*24*time.Hour + time.Millisecond,
	} {
		var d, back Duration
		if err := d.UnmarshalText([]byte(text)); err != nil || time.Duration(d) != want {
			t.Errorf("%s is %s, %v", text, d, err)
		}
		if err := back.UnmarshalText([]byte(d.String())); err != nil || back != d {
			t.Errorf("%s reads back as %s, %v", d, back, err)
		}
	}
}

func TestAnythingElseIsNoDuration(t *testing.T) {
	for text, says := range map[string]string{
		"5": "write 5s", "1h30": "needs a unit", "-2s": "negative", "106752d": "292 years", "106751d24h": "292 years",
		"": "not a duration", "s": "not a duration", "2w": "not a duration", "1e3s": "not a duration", "2 seconds": "not a duration",
	} {
		if err := new(Duration).UnmarshalText([]byte(text)); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("%q gives %v, want %s", text, err, says)
		}
	}
}
