package definition

import (
	"testing"
	"time"
)

func TestSettingLimitsLeavesTheRestOfTheFileAlone(t *testing.T) {
	const head, set = "name:   crm # ours\ntype: package\n", "pool: {max_idle: 1, max_active: -1, max_wait: 1s500ms}\n"
	wait := Patience(1500 * time.Millisecond)
	for name, c := range map[string]struct{ text, want string }{
		"no pool":            {head + "\n# whose\nowner: a@example.com\n", head + set + "\n# whose\nowner: a@example.com\n"},
		"no last line break": {"name: crm\ntype: package", "name: crm\ntype: package\n" + set},
		"an empty pool":      {head + "pool:\n", head + set},
		"braces over lines":  {head + "# sized\npool: {\n  max_idle: 3\n }\nagent:  a\n", head + "# sized\n" + set + "agent:  a\n"},
		"comments in a block": {
			head + "pool:\n  # few\n  max_active: \"2\" # licences\n  idle_timeout: 1m\n  # last\n\nagent:  a\n",
			head + "pool:\n  # few\n  max_active: -1 # licences\n  idle_timeout: 1m\n  max_idle: 1\n  max_wait: 1s500ms\n  # last\n\nagent:  a\n",
		},
		"indented": {"  name: crm\n  type: package\n", "  name: crm\n  type: package\n  " + set},
		"JSON":     {`{"name": "crm", "type": "package"}`, `{"name": "crm", "type": "package", "pool": {"max_idle": 1, "max_active": -1, "max_wait": "1s500ms"}}` + "\n"},
	} {
		file, err := Parse("", []byte(c.text))
		if err == nil {
			file, err = file.WithLimits(Pool{MaxIdle: new(Count(1)), MaxActive: new(Count(Unlimited)), MaxWait: &wait})
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if file.Text != c.want {
			t.Errorf("%s: the file is\n%s\nwant\n%s", name, file.Text, c.want)
		}
	}
}
