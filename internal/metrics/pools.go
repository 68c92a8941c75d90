package metrics

import (
	"context"
	"iter"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice/sluice/pool"
)

var (
	poolIdle        = gauge("sluice_pool_idle", "Idle requestors in this process.", "package")
	poolActive      = gauge("sluice_pool_active", "Requestors in use in this process.", "package")
	poolWaiting     = gauge("sluice_pool_waiting", "Requests that wait for a requestor in this process.", "package")
	poolLongestWait = gauge("sluice_pool_longest_wait_seconds", "The longest that a request has waited in this process.", "package")
	poolCreated     = gauge("sluice_pool_created_total", "Requestors that this process has created.", "package")
	poolDestroyed   = gauge("sluice_pool_destroyed_total", "Requestors that this process has destroyed.", "package")
	poolTimeouts    = gauge("sluice_pool_timeouts_total", "Requests that this process has turned away for want of a requestor.", "package")

	poolMaxActive   = gauge("sluice_pool_max_active", "A pool's max_active, or -1 for no limit.", "package")
	poolLeased      = gauge("sluice_pool_leased", "Places that processes and runs hold.", "package")
	poolRunsRunning = gauge("sluice_pool_running_runs", "Runs that hold a place.", "package")
	poolRunsQueued  = gauge("sluice_pool_queued_runs", "Runs that wait for a place.", "package")
)

// Pools gives the figures of this process's pools, by package.
type Pools iter.Seq2[string, pool.Figures]

// Describe implements prometheus.Collector, as State's does.
func (Pools) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (pools Pools) Collect(out chan<- prometheus.Metric) {
	for name, f := range pools {
		for desc, value := range map[*prometheus.Desc]float64{
			poolIdle: float64(f.Idle), poolActive: float64(f.Active), poolWaiting: float64(f.Waiting), poolLongestWait: float64(f.LongestWaitMs) / 1000,
		} {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, name)
		}
		for desc, value := range map[*prometheus.Desc]int64{poolCreated: f.Created, poolDestroyed: f.Destroyed, poolTimeouts: f.Timeouts} {
			out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), name)
		}
	}
}

// readPools leaves out what a semaphore did not answer for, rather than give zeros.
func (s State) readPools(ctx context.Context, give func(*prometheus.Desc, int64, ...string)) error {
	pools, err := s.Control.Pools(ctx)
	for _, p := range pools {
		if give(poolMaxActive, int64(p.MaxActive), p.Name); p.Details == "" {
			give(poolLeased, int64(p.Leased), p.Name)
			give(poolRunsRunning, int64(len(p.Running)), p.Name)
			give(poolRunsQueued, int64(len(p.Queued)), p.Name)
		}
	}
	return err
}
