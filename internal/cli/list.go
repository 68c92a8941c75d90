package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

func (a *app) listCommand() *cobra.Command {
	return a.storeCommand("list", "List the Solutions, with their status", 0, func(ctx context.Context, _ []string) error {
		solutions, err := control.All(func(p control.Page) (control.List[control.Solution], error) { return a.control.Solutions(ctx, p) })
		if err != nil {
			return err
		}
		return printRows(a, solutions, []string{"SOLUTION", "STATUS", "AGENT", "LAST RUN", "RESULT", "RECORDS", "NEXT RUN", ""}, func(s control.Solution) []string {
			run := cmp.Or(s.LastRun, &wire.Run{Result: "-"})
			return []string{s.Name, string(s.Status), cmp.Or(s.Agent, "-"), localTime(run.StartedAt), string(run.Result), count(run.Processed), nextRun(s), s.Details}
		})
	})
}

func nextRun(s control.Solution) string {
	switch {
	case s.Paused:
		return "paused"
	case s.Schedule != "" && s.NextRunAt.IsZero():
		return "none: its time has passed"
	default:
		return localTime(s.NextRunAt)
	}
}

func (a *app) agentsCommand() *cobra.Command {
	return a.storeCommand("agents", "List the Agents, with when each was last seen", 0, func(ctx context.Context, _ []string) error {
		agents, err := a.control.Agents(ctx)
		if err != nil {
			return err
		}
		return printRows(a, agents, []string{"AGENT", "STATE", "LAST SEEN", "SOLUTIONS", "PROCESSES"}, func(agent control.Agent) []string {
			state, processes := "down", make([]string, len(agent.Processes))
			for i, p := range agent.Processes {
				state, processes[i] = "up", fmt.Sprintf("%d on %s", p.PID, p.Host)
			}
			return []string{agent.Name, state, localTime(agent.LastSeenAt), count(agent.Solutions), strings.Join(processes, ", ")}
		})
	})
}
