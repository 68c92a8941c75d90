package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Services counts what this process's packages have done.
type Services struct {
	requests, messages *prometheus.CounterVec
	seconds            *prometheus.HistogramVec
}

// NewServices adds them to the Metrics.
func (m *Metrics) NewServices() *Services {
	register := promauto.With(m.Registry)
	return &Services{
		requests: register.NewCounterVec(prometheus.CounterOpts{
			Name: "sluice_service_requests_total", Help: "Requests to services that this process has answered.",
		}, []string{"package", "service", "code"}),
		messages: register.NewCounterVec(prometheus.CounterOpts{
			Name: "sluice_messages_total", Help: "Messages that this process has finished or failed.",
		}, []string{"package", "service", "result"}),
		seconds: register.NewHistogramVec(prometheus.HistogramOpts{
			Name: "sluice_service_request_duration_seconds", Help: "How long services took to answer, with the wait for a requestor.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"package", "service"}),
	}
}

// Answered counts a request.
func (s *Services) Answered(pkg, service string, status int, took time.Duration) {
	s.requests.WithLabelValues(pkg, service, strconv.Itoa(status)).Inc()
	s.seconds.WithLabelValues(pkg, service).Observe(took.Seconds())
}

// MessageEnded counts a message.
func (s *Services) MessageEnded(pkg, service string, failed bool) {
	result := "done"
	if failed {
		result = "failed"
	}
	s.messages.WithLabelValues(pkg, service, result).Inc()
}
