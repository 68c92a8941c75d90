package control

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// Rewound lists the steps whose net change will move back.
type Rewound struct {
	Steps []string `json:"rewound"`
}

// Rewind has the next run move net change back, to a stamp or for "" to the start, in one step or for "" in all.
func (c *Control) Rewind(ctx context.Context, name, only, to string) (Rewound, error) {
	if to != "" && !step.IsStamp(to) {
		return Rewound{}, Refuse(Invalid, "rewinding needs a time such as 2027-01-31 or 2027-01-31T09:00:00Z, or a whole number, not %q", to)
	}
	stored, err := c.present(ctx, name)
	if err != nil {
		return Rewound{}, err
	}
	solution, err := definition.Decode(stored.Current())
	if err != nil {
		return Rewound{}, err
	}
	var steps []string
	for _, m := range solution.Maps {
		if m.Query.NetChange != "" {
			steps = append(steps, m.Name)
		}
	}
	for _, e := range solution.Entities {
		if e.NetChange != "" {
			steps = append(steps, e.Name)
		}
	}
	entity, _ := solution.Entity(only) // a glob may select it
	switch {
	case len(steps) == 0:
		return Rewound{}, Refuse(Invalid, "%s has no net_change, so each run already reads everything", name)
	case only != "" && solution.Type == definition.TypeReplication && (entity.NetChange == "" || !entity.IsNamed()):
		return Rewound{}, Refuse(Invalid, "%s has no entity %q with net_change%s", name, only, spelling.Hint(only, slices.DeleteFunc(steps, func(s string) bool { return s == only })))
	case only != "" && entity.NetChange == "" && !slices.Contains(steps, only):
		return Rewound{}, Refuse(Invalid, "%s has no Map %q with net_change%s", name, only, spelling.Suggest(only, steps))
	case only != "":
		steps = []string{only}
	}
	if err := c.Store.Shelf(name, only, "").Rewind(ctx, to); err != nil {
		return Rewound{}, err
	}
	return Rewound{Steps: steps}, nil
}
