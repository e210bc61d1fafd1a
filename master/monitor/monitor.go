// Package monitor serves the master's Prometheus metrics and its health check.
package monitor

import (
	"fmt"
	"net/http"

	"github.com/VictoriaMetrics/metrics"

	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport/wire"
)

// Monitor is safe for concurrent use.
type Monitor struct {
	set  *metrics.Set
	jobs *metrics.Counter
}

// New makes a Monitor of a fleet.
func New(minions *registry.Registry) *Monitor {
	m := &Monitor{set: metrics.NewSet()}
	m.jobs = m.set.NewCounter("natron_jobs_total")
	m.set.NewGauge("natron_minions_accepted", func() float64 { return float64(len(minions.IDs())) })
	m.set.NewGauge("natron_minions_up", func() (up float64) {
		for _, id := range minions.IDs() {
			if _, presence := minions.Locate(id); presence == registry.Present {
				up++
			}
		}
		return up
	})
	return m
}

// JobStarted counts a job.
func (m *Monitor) JobStarted() { m.jobs.Inc() }

// JobEvent counts how a job ended on a minion.
func (m *Monitor) JobEvent(event wire.Event) {
	end := event.Kind.String()
	switch {
	case event.Succeeded():
		end = "succeeded"
	case event.Kind == wire.Returned:
		end = "failed"
	case !event.Kind.Final() && event.Kind != wire.Lost:
		return
	}
	m.set.GetOrCreateCounter(fmt.Sprintf("natron_results_total{end=%q}", end)).Inc()
}

// Handler serves /metrics and /health. They show counts alone, as they ask for no certificate.
func (m *Monitor) Handler(activeJobs func() int, health func() error) http.Handler {
	m.set.NewGauge("natron_jobs_active", func() float64 { return float64(activeJobs()) })
	return handler(m.set, 1, health)
}

// Following is the Handler of a master that does not lead, and so has no counts of the fleet.
func Following(health func() error) http.Handler { return handler(metrics.NewSet(), 0, health) }

func handler(set *metrics.Set, leading float64, health func() error) http.Handler {
	set.NewGauge("natron_leading", func() float64 { return leading })
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		set.WritePrometheus(w)
		metrics.WriteProcessMetrics(w)
	})
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if err := health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
