package definition

import "testing"

func TestAShareAllowsUpToItsLimitAndNoMore(t *testing.T) {
	for text, most := range map[string]int64{"0": 0, "50": 50, "0%": 0, "5%": 500, "0.57%": 57, "100%": 10000} {
		var s Share
		if err := s.UnmarshalText([]byte(text)); err != nil || s.String() != text {
			t.Errorf("%s is %s, %v", text, s, err)
		}
		if !s.Allows(0, 0) || !s.Allows(most, 10000) || s.Allows(most+1, 10000) {
			t.Errorf("%s must allow %d of 10000, and no more", text, most)
		}
	}
}

func TestAnythingElseIsNoShare(t *testing.T) {
	for _, text := range []string{"", "%", "-1", "0.5", "1.000", "1,000", "101%", "1e3", "NaN", "0x10"} {
		if new(Share).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
