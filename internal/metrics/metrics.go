// Package metrics gives a process's figures to Prometheus.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sluice/sluice/workflows/wire"
)

// Metrics counts what this process has seen.
type Metrics struct {
	*prometheus.Registry
	runs, processed, failed, activities, requests *prometheus.CounterVec
	runSeconds, requestSeconds                    *prometheus.HistogramVec
	stopSeconds                                   prometheus.Histogram
}

// New returns Metrics that also have Go's and the process's own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	register := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return register.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		Registry:   registry,
		runs:       counter("sluice_runs_total", "Runs on Agents that have ended.", "solution", "result"),
		processed:  counter("sluice_records_processed_total", "Records that those runs finished, failed ones included.", "solution"),
		failed:     counter("sluice_records_failed_total", "Records that failed in those runs.", "solution"),
		activities: counter("sluice_activities_total", "Activities that this process of an Agent has ended.", "solution", "fault"),
		requests:   counter("sluice_api_requests_total", "Requests to the API.", "method", "code"),
		runSeconds: register.NewHistogramVec(prometheus.HistogramOpts{
			Name: "sluice_run_duration_seconds", Help: "How long runs took.", Buckets: prometheus.ExponentialBuckets(0.25, 4, 9),
		}, []string{"result"}),
		stopSeconds: register.NewHistogram(prometheus.HistogramOpts{
			Name: "sluice_stop_duration_seconds", Help: "From the request for a stop to the end of the run.", Buckets: prometheus.ExponentialBuckets(0.0625, 4, 9),
		}),
		requestSeconds: register.NewHistogramVec(prometheus.HistogramOpts{Name: "sluice_api_request_duration_seconds", Help: "How long the API took to answer."}, nil),
	}
}

// RunEnded counts a run.
func (m *Metrics) RunEnded(run wire.Run) {
	m.runs.WithLabelValues(run.Solution, string(run.Result)).Inc()
	m.processed.WithLabelValues(run.Solution).Add(float64(run.Processed))
	m.failed.WithLabelValues(run.Solution).Add(float64(run.Failed))
	m.runSeconds.WithLabelValues(string(run.Result)).Observe(run.EndedAt.Sub(run.StartedAt.Time).Seconds())
	if run.Result == wire.Stopped {
		m.stopSeconds.Observe(run.EndedAt.Sub(run.StopRequestedAt.Time).Seconds())
	}
}

// ActivityEnded counts an activity, whose fault may be "".
func (m *Metrics) ActivityEnded(solution, fault string) {
	m.activities.WithLabelValues(solution, fault).Inc()
}

// CountAPI counts and times the requests to a handler.
func (m *Metrics) CountAPI(api http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.requests, promhttp.InstrumentHandlerDuration(m.requestSeconds, api))
}

// Handler answers a scrape. It leaves out what cannot be read, since the rest matters most just then.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}
