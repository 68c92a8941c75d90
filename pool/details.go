package pool

import (
	"fmt"
	"strings"
	"time"
)

// details describes the state in Markdown, for Temporal's Web UI.
func (s *State) details(name string) string {
	const mostLines = 20
	var lines []string
	if s.MaxActive == Unlimited {
		lines = append(lines, fmt.Sprintf("%s has no limit.\n", code(name)))
	} else {
		lines = append(lines, fmt.Sprintf("%s: **%d of %d** places are leased. Queued: **%d**.\n", code(name), s.Leased(), s.MaxActive, len(s.Queue)))
	}
	for _, p := range s.Processes {
		lines = append(lines, fmt.Sprintf("- %s holds %d and wants %d, until %s", code(p.Holder), p.Permits, p.Wants, p.Expires.UTC().Format(time.RFC3339)))
	}
	list := func(leases []*WorkflowLease, verb string) {
		for _, w := range leases[:min(len(leases), mostLines)] {
			lines = append(lines, fmt.Sprintf("- %s %s since %s", code(w.WorkflowID), verb, w.Since.UTC().Format(time.RFC3339)))
		}
		if more := len(leases) - mostLines; more > 0 {
			lines = append(lines, fmt.Sprintf("- and %d more", more))
		}
	}
	list(s.Holders, "has held a place")
	list(s.Queue, "has waited")
	return strings.Join(lines, "\n")
}

// code keeps a name from being read as Markdown.
func code(name string) string {
	return "`" + strings.NewReplacer("`", "'", "\n", " ", "\r", " ").Replace(name) + "`"
}
