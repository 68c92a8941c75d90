package definition

import (
	"fmt"
	"strings"
	"testing"
)

func TestEntitiesAreSelectedInTheOrderOfTheirEntries(t *testing.T) {
	for entries, want := range map[string]string{
		``:                                  "a/b log_1 log_2 orders x[1]",
		`entities: ["!log_*"]`:              "a/b orders x[1]",
		`entities: [orders, "log_?", view]`: "orders log_1 log_2 view",
		`entities: ["*", "log*", log_1]`:    "a/b log_2 orders x[1] log_1",
		`entities: ["!log*", "*", log_2]`:   "a/b orders x[1] log_2",
		`entities: ["*", "!x[1]", "!a*"]`:   "log_1 log_2 orders",
		`entities: ["ORD*"]`:                "",
	} {
		if got := strings.Join(parse(t, base+entries).Select([]string{"a/b", "log_1", "log_2", "orders", "x[1]"}), " "); got != want {
			t.Errorf("%s selects %q, want %q", entries, got, want)
		}
	}
}

func TestANamedEntryOverridesAGlobAndBothOverrideTheDefaults(t *testing.T) {
	s := parse(t, base+`deletes: keep
max_deletes: 5
entities: [{name: "log*", key: id, deletes: soft}, {name: "l*", key: n}, {name: log_1, into: first, deletes: mirror, max_deletes: 1%}]`)
	for name, want := range map[string]string{
		"log_1": "first [] mirror 1% true", "log_2": "log_2 [id] soft 5 false", "lines": "lines [n] keep 5 false", "other": "other [] keep 5 false",
	} {
		e, named := s.Entity(name)
		if got := fmt.Sprintf("%s %s %s %s %t", e.Into, e.Key, e.Deletes, e.MaxDeletes, named); got != want || e.Name != name {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
}
