// Package local_test drives the local worker and the hub's other uses of an endpoint through the built binary.
package local_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

func TestMain(m *testing.M) { hubtest.Main(m) }

type args = hubtest.Args

var (
	contains = hubtest.Contains
	use, say = mockmodel.Use, mockmodel.Say
)

// rig is a project whose endpoint is a mock model.
type rig struct {
	*hubtest.Project
	model *mockmodel.Model
	t     *testing.T
}

// newRig takes more members of the config's object, each followed by a comma.
func newRig(t *testing.T, config string) *rig {
	t.Helper()
	r := &rig{model: mockmodel.Start(), t: t}
	t.Cleanup(r.model.Close)
	r.Project = hubtest.New(t, hubtest.NoLimits)
	r.configure(config, r.model.URL)
	return r
}

func (r *rig) configure(config, url string) {
	r.Write(".agenthub/config.local.json", fmt.Sprintf(`{%s "approvals": {"notify": false}, "endpoint": {"urls": [%q], "model": "mock"}}`, config, url+"/v1"))
}

// play has the worker make calls in one turn, and returns what each of them gave.
func (r *rig) play(name string, calls ...mockmodel.Step) []string {
	r.t.Helper()
	return r.results(r.begin(name, calls...), len(calls))
}

func (r *rig) begin(name string, calls ...mockmodel.Step) (marker string) {
	marker = r.model.Script(name, append(calls, say("finished "+name))...)
	r.Run("say", "@local", marker)
	return marker
}

func (r *rig) results(marker string, calls int) (results []string) {
	r.t.Helper()
	hubtest.Eventually(r.t, "the model has every result of "+marker, func() bool {
		results = nil
		for _, request := range r.model.Requests() {
			if request.Contains(marker) {
				results = append(results, request.News())
			}
		}
		return len(results) > calls
	})
	r.awaitIdle()
	return results[1:]
}

func (r *rig) awaitIdle() {
	r.t.Helper()
	hubtest.Eventually(r.t, "the worker is idle", func() bool {
		peer := r.Peer("local")
		return peer.Turn == "" && peer.Queued == 0
	})
}

func (r *rig) request(text string) mockmodel.Request {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), hubtest.Patience)
	defer cancel()
	request, err := r.model.Await(ctx, func(request mockmodel.Request) bool { return request.Contains(text) })
	if err != nil {
		r.t.Fatalf("the model was never told %q:\n%s", text, r.Run("logs"))
	}
	return request
}

func (r *rig) approval() record.Permission {
	r.t.Helper()
	var open []record.Permission
	hubtest.Eventually(r.t, "an approval is open", func() bool {
		open = r.Status().Approvals
		return len(open) > 0
	})
	return open[0]
}

func (r *rig) awaitReview() control.Row {
	r.t.Helper()
	var rows []control.Row
	hubtest.Eventually(r.t, "a delivery needs review", func() bool {
		rows = r.Status().NeedsReview
		return len(rows) > 0
	})
	return rows[0]
}

func (r *rig) awaitOutput(text string, command ...string) {
	r.t.Helper()
	hubtest.Eventually(r.t, fmt.Sprintf("ahub %s shows %q", command[0], text), func() bool { return strings.Contains(r.Run(command...), text) })
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("want no %q in:\n%.600s", part, text[max(0, at-300):])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
