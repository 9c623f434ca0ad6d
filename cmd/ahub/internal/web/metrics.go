package web

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ahub/actors/engine"
	"ahub/actors/view"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

func (s *Server) metrics() http.Handler {
	s.drops = prometheus.NewCounter(prometheus.CounterOpts{Name: "ahub_cockpit_drops_total", Help: "Cockpits that were dropped for reading too slowly."})
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Store.seconds, s.drops, gauges{s})
	// The default gatherer has the Go runtime and the process.
	return promhttp.HandlerFor(prometheus.Gatherers{registry, prometheus.DefaultGatherer}, promhttp.HandlerOpts{})
}

// gauges reads the hub's state at each scrape.
type gauges struct{ *Server }

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(metrics chan<- prometheus.Metric) {
	var status control.Status
	err := g.Store.View(func(r engine.Reader) (err error) {
		status, err = view.Status(r, envelope.At(time.Now()), false)
		return err
	})
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	for _, peer := range status.Peers {
		gauge("ahub_peer", "1 for each peer, by its state.", 1, prometheus.Labels{"peer": string(peer.ID), "kind": string(peer.Kind), "state": string(peer.State)})
		gauge("ahub_queued_messages", "Messages that wait for a peer.", peer.Queued, prometheus.Labels{"peer": string(peer.ID)})
	}
	for state, count := range status.Tasks {
		gauge("ahub_tasks", "Tasks by state.", count, prometheus.Labels{"state": string(state)})
	}
	gauge("ahub_approvals_pending", "Requests that wait for a person.", len(status.Approvals), nil)
	gauge("ahub_deliveries_needing_review", "Deliveries whose outcome is unknown.", len(status.NeedsReview), nil)
	g.board.mu.Lock()
	connected := len(g.board.streams)
	g.board.mu.Unlock()
	gauge("ahub_cockpit_connections", "Open cockpit streams.", connected, nil)
}
