package activities

import (
	"slices"
	"strings"
)

// reportServerWait implements liveness.Options.ReportWait. The reason is in the run's status until endWait.
func (s *supervisor) reportServerWait(reason string) (endWait func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serverWaits = append(s.serverWaits, reason)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		index := slices.Index(s.serverWaits, reason)
		s.serverWaits = slices.Delete(s.serverWaits, index, index+1)
	}
}

// describeServerWaits returns a second sentence for the run's status, or "". The caller holds s.mu.
func (s *supervisor) describeServerWaits() string {
	if len(s.serverWaits) == 0 {
		return ""
	}
	return ". The server reports " + strings.Join(slices.Compact(slices.Sorted(slices.Values(s.serverWaits))), " and ")
}
