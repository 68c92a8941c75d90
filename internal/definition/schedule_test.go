package definition

import "testing"

func TestAScheduleIsReadAndLeavesTheHashAlone(t *testing.T) {
	for written, want := range map[string]string{
		`{cron: "*/15 * * * *", timezone: Europe/Berlin}`: "cron */15 * * * * Europe/Berlin",
		`{every: 1d}`:                                     "every 24h",
		`{at: 2027-03-01T02:00:00Z}`:                      "at 2027-03-01T02:00:00Z",
		`{at: "2027-03-01 02:00+01:00"}`:                  "at 2027-03-01T01:00:00Z",
		`{at: 2027-07-01 02:00, timezone: Europe/Berlin}`: "at 2027-07-01T00:00:00Z",
	} {
		stored, err := Decode(parse(t, base+"schedule: "+written).Encode())
		if err != nil {
			t.Fatal(err)
		}
		if spec, err := stored.Schedule.Spec(); err != nil || spec.String() != want || stored.Hash() != parse(t, base).Hash() {
			t.Errorf("%s: got %s, %v", written, spec, err)
		}
	}
}

func TestABadScheduleIsRefusedAtItsLine(t *testing.T) {
	expectRefusals(t, []refusal{
		{base + "schedule: {}", 8, "exactly one of cron, every and at"},
		{base + "schedule: {every: 0s}", 8, "1s or more"},
		{base + "schedule: {every: 15}", 8, "needs a unit"},
		{base + "schedule: {at: 2027-03-01T02:00:00}", 8, "a time with a zone"},
		{base + "schedule: {at: 2027-03-28 02:30, timezone: Europe/Berlin}", 8, "skips"},
		{base + `schedule: {cron: "@daily", timezone: CEST}`, 8, "not a time zone"},
		{base + `schedule: "0 2 * * *"`, 8, "such as {cron:"},
	})
}
