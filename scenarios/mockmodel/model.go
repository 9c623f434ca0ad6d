// Package mockmodel is a scripted model on a loopback port. It serves the Messages API for
// Claude Code, the Responses API for Codex and Chat Completions for the rest. It shows that a
// client's mechanics work, and nothing about how a real model behaves.
package mockmodel

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// Model is a running server.
type Model struct {
	URL    string
	server *httptest.Server

	mu        sync.Mutex
	scripts   map[string][]Step
	improvise func(Request) Step
	requests  []Request
	arrived   chan struct{} // closed and replaced by each request
}

// Start returns a model with no scripts.
func Start() *Model {
	m := &Model{scripts: map[string][]Step{}, arrived: make(chan struct{})}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/messages", m.serve(messagesEvents))
	routes.Handle("POST /v1/responses", m.serve(responsesEvents))
	routes.Handle("POST "+chatPath, m.serve(chatEvents))
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"mock","object":"model"}]}`)
	})
	m.server = httptest.NewServer(routes)
	m.URL = m.server.URL
	return m
}

// Close stops the server, and ends the answers that are still held.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// Requests returns every request so far, oldest first.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Await returns the first request that matches, past or future. It skips side requests.
func (m *Model) Await(ctx context.Context, matches func(Request) bool) (Request, error) {
	for seen := 0; ; {
		m.mu.Lock()
		fresh, arrived := m.requests[seen:], m.arrived
		m.mu.Unlock()
		for _, request := range fresh {
			if !request.Side && matches(request) {
				return request, nil
			}
		}
		seen += len(fresh)
		select {
		case <-arrived:
		case <-ctx.Done():
			return Request{}, context.Cause(ctx)
		}
	}
}

// record returns the request's number, which makes the ids in its answer unique.
func (m *Model) record(request Request) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	close(m.arrived)
	m.arrived = make(chan struct{})
	return len(m.requests)
}

// event is a server-sent event, whose JSON repeats its name.
type event interface{ name() string }

type named struct {
	Type string `json:"type"`
}

func (n named) name() string { return n.Type }

// dialect words a step as the events of one API.
type dialect func(step Step, number int, model string) []event

func (m *Model) serve(events dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		request, err := parseRequest(r.URL.Path, body)
		if err != nil {
			fail(w, Failure{Status: http.StatusBadRequest, Type: "invalid_request_error", Message: err.Error()})
			return
		}
		step := Say(Idle)
		if !request.Side || request.whole {
			step = m.next(request)
		}
		number := m.record(request)
		maps.Copy(w.Header(), step.Header)
		if step.Failure != nil {
			fail(w, *step.Failure)
			return
		}
		if request.whole {
			if w.Header().Set("Content-Type", "application/json"); stall(r.Context(), step) {
				_, _ = io.WriteString(w, encode(completionOf(step, number, request.Model)))
			}
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Request-Id", fmt.Sprint("req_", number))
		for i, event := range events(step, number, request.Model) {
			if event.name() != "" {
				_, _ = fmt.Fprintf(w, "event: %s\n", event.name())
			}
			_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
			if i == 0 && (http.NewResponseController(w).Flush() != nil || !stall(r.Context(), step)) {
				return
			}
		}
		if request.Path == chatPath {
			_, _ = io.WriteString(w, "data: [DONE]\n\n")
		}
	}
}

// stall reports whether the client still listens when the step may go on.
func stall(ctx context.Context, step Step) bool {
	if step.Hold != nil {
		select {
		case <-step.Hold:
		case <-ctx.Done():
			return false
		}
	}
	select {
	case <-time.After(step.Delay):
		return true
	case <-ctx.Done():
		return false
	}
}

func fail(w http.ResponseWriter, failure Failure) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(failure.Status)
	_, _ = io.WriteString(w, encode(struct {
		named
		Error detail `json:"error"`
	}{named{"error"}, detail{failure.Type, failure.Message}}))
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("mockmodel: a step holds a value that is not JSON: %v", err))
	}
	return string(data)
}
