//go:build clients

package clients

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// useLocal gives the local worker a model, which the hub itself does not use.
func (r *Rig) useLocal() Model {
	model := newModel(r.t, "the local worker")
	r.Write(".agenthub/config.local.json", fmt.Sprintf(`{"endpoint": {"urls": [%q], "model": "mock"}, "inference": {"enabled": false}}`, model.URL+"/v1"))
	return model
}

func workerCalls(tool string, args hubtest.Args) mockmodel.Step { return mockmodel.Use(tool, args) }

func TestFiveKindsOfPeerWorkOneBoard(t *testing.T) {
	r := New(t, turnFree)
	pi, local := r.UsePi(), r.useLocal()
	qwen, launchQwen := r.UseQwen()
	claude, codex := r.owners()
	team := []owner{
		claude, codex,
		{peer: "pi", task: 3, model: pi, hub: workerCalls, edit: piWrites("pi.txt", "by pi")},
		{peer: "local", task: 4, model: local, hub: workerCalls, edit: piWrites("local.txt", "by local")},
		{peer: "qwen", task: 5, model: qwen, hub: QwenCalls},
	}
	team[0].edit = mockmodel.Use("Write", hubtest.Args{"file_path": filepath.Join(r.Dir, "claude.txt"), "content": "by claude"})
	team[1].edit = CodeMode.AddFile("codex.txt", "by codex")
	team[4].edit = mockmodel.Use("write_file", hubtest.Args{"file_path": filepath.Join(r.Dir, "qwen.txt"), "content": "by qwen"})
	for _, launch := range [][]string{{"claude", "--headless", "--unattended"}, {"codex", "--headless"}, {"pi", "--headless"}, {"local"}, launchQwen} {
		r.Run(launch...)
	}
	hubtest.Eventually(t, "all but the ACP agent have a context path", func() bool {
		return !slices.ContainsFunc(r.Status().Peers, func(p control.PeerStatus) bool { return p.ContextPath == "" && p.Kind != record.KindACP })
	})
	r.awaitIdle()

	begin := make(gate)
	for _, o := range team {
		r.assign(o, begin.before(o.edit), o.calls("hub_task_done"))
		if cohorts := hubtest.JSON[[]record.Cohort](r.Project, "cohorts"); o.task >= 4 &&
			(len(cohorts) != 1 || len(cohorts[0].Members) != int(o.task) || cohorts[0].Silent != (o.peer == "local")) {
			t.Fatalf("once %s has joined, the cohorts are %+v", o.peer, cohorts)
		}
	}
	close(begin)
	asked := map[envelope.PeerID]bool{}
	hubtest.Eventually(t, "every task is done", func() bool {
		for _, request := range r.Status().Approvals {
			if asked[request.Peer] = true; r.Exists(string(request.Peer) + ".txt") {
				t.Errorf("%s wrote before it was allowed to", request.Peer)
			}
			r.Run("permit", request.ID, "allow")
		}
		return !slices.ContainsFunc(r.Board(), func(task control.Task) bool { return task.State.Open() })
	})
	if !asked["pi"] || !asked["local"] || !asked["qwen"] {
		t.Errorf("these asked for approval: %v", asked)
	}
	for _, o := range team {
		r.Run("pause", string(o.peer)) // so that no request is cut short by the stop
	}
	hubtest.Eventually(t, "no turn runs", func() bool {
		return !slices.ContainsFunc(r.Status().Peers, func(p control.PeerStatus) bool { return p.Turn != "" })
	})
	for _, o := range team {
		hubtest.Contains(t, r.Read(string(o.peer)+".txt"), "by "+string(o.peer))
		r.Run("stop", string(o.peer))
		r.reportEquals(o.peer, o.model)
	}
}

// reportEquals checks a peer's line of `ahub report` against its model's own counters.
func (r *Rig) reportEquals(peer envelope.PeerID, model Model) {
	r.t.Helper()
	type counter struct{ Sum int }
	type line struct {
		Peer                      envelope.PeerID
		Calls                     int
		InputTokens, OutputTokens counter
	}
	var report struct{ Usage []line }
	if err := json.Unmarshal([]byte(r.Run("report", "--json")), &report); err != nil {
		r.t.Fatal(err)
	}
	// A client shows no count of a side request, such as for a title.
	calls := len(slices.DeleteFunc(model.Requests(), func(request mockmodel.Request) bool { return request.Side }))
	if want := (line{peer, calls, counter{calls * mockmodel.InputTokens}, counter{calls * mockmodel.OutputTokens}}); !slices.Contains(report.Usage, want) {
		r.t.Errorf("the report has %+v, and the model counted %+v", report.Usage, want)
	}
}

func TestABudgetThatPiAndLocalShareStopsTheThirdRequest(t *testing.T) {
	r := New(t, "")
	pi, local := r.UsePi(), r.useLocal()
	r.Run("pi", "--headless")
	r.Run("local")
	r.Write("budget.json", `{"id": "run:1", "kind": "run", "peers": ["pi", "local"], "limits": {"model_calls": 2}}`)
	r.Run("budget", "execution", "configure", "budget.json")
	for turn, peer := range []string{"@pi", "@local", "@pi", "@local"} {
		r.Run("say", peer, "hello")
		var ends []event.TurnEnd
		hubtest.Eventually(t, "the turn ends", func() bool {
			ends = eventsOf[event.TurnEnd](r)
			return len(ends) > turn
		})
		if stopped := ends[turn].Ending == string(control.EndBudget); stopped != (turn >= 2) {
			t.Fatalf("turn %d ended as %q", turn+1, ends[turn].Ending)
		}
	}
	pi.hasServed(1)
	local.hasServed(1)
	if status := r.Run("status"); strings.Count(status, "an execution budget stopped the turn") != 2 {
		t.Errorf("the status is:\n%s", status)
	}
}
