package metrics

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

const scrapeTimeout = 10 * time.Second

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	storeUp        = gauge("sluice_store_up", "1 if the store answered this scrape.")
	solutionStatus = gauge("sluice_solution_status", "1 for the status that a Solution has.", "solution", "status")
	lastRunEnded   = gauge("sluice_last_run_ended_timestamp_seconds", "When an idle Solution's last run ended.", "solution", "result")
	nextRun        = gauge("sluice_next_run_timestamp_seconds", "When a Solution's schedule ticks next.", "solution")
	failedRecords  = gauge("sluice_failed_records", "Failed records that have not been dealt with.", "solution")
	waitingRecords = gauge("sluice_waiting_records", "Records in a Wait.", "solution")
	openMessages   = gauge("sluice_open_messages", "Messages that have been accepted and have not ended.", "package")
	agentProcesses = gauge("sluice_agent_processes", "Processes of an Agent that are up.", "agent")
	agentLastSeen  = gauge("sluice_agent_last_seen_timestamp_seconds", "When an Agent was last seen.", "agent")
	outbox         = gauge("sluice_outbox_messages", "Mail and webhook events that are still to go.")
)

// State reads how things stand from the store at each scrape, so that every Cloud gives the same figures.
type State struct{ Control *control.Control }

// Describe implements prometheus.Collector. It describes nothing, which leaves the metrics unchecked until they are collected.
func (State) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s State) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	give := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	if err := s.read(ctx, give); err != nil {
		s.Control.Warn(fmt.Errorf("read the metrics: %w", err))
		give(storeUp, 0)
		return
	}
	give(storeUp, 1)
}

func (s State) read(ctx context.Context, give func(*prometheus.Desc, int64, ...string)) error {
	giveTime := func(desc *prometheus.Desc, at wire.Time, labels ...string) {
		if !at.IsZero() {
			give(desc, at.Unix(), labels...)
		}
	}
	failed, err := s.Control.Store.FailedCounts(ctx)
	if err != nil {
		return err
	}
	for solution, err := range control.Each(func(p control.Page) (control.List[control.Solution], error) { return s.Control.Solutions(ctx, p) }) {
		if err != nil {
			return err
		}
		give(solutionStatus, 1, solution.Name, string(solution.Status))
		give(failedRecords, failed[solution.Name], solution.Name)
		give(waitingRecords, solution.Waiting, solution.Name)
		if giveTime(nextRun, solution.NextRunAt, solution.Name); solution.LastRun != nil {
			giveTime(lastRunEnded, solution.LastRun.EndedAt, solution.Name, string(solution.LastRun.Result))
		}
	}
	open, err := s.Control.Store.OpenMessageCounts(ctx)
	if err != nil {
		return err
	}
	for pkg, count := range open {
		give(openMessages, count, pkg)
	}
	agents, err := s.Control.Agents(ctx)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		give(agentProcesses, int64(len(agent.Processes)), agent.Name)
		giveTime(agentLastSeen, agent.LastSeenAt, agent.Name)
	}
	unsent, err := s.Control.Store.Unsent(ctx)
	if err != nil {
		return err
	}
	give(outbox, int64(len(unsent)))
	return s.readPools(ctx, give)
}
