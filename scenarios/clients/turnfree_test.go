//go:build clients

package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

const (
	turnFree   = `{"coordination": "turn-free", "batch_ms": 0}` // so that mail which can start a turn does so at once
	sharedFile = "shared.txt"
	sharedText = "the place of claude\n1\n2\n3\n4\n5\n6\n7\n8\nthe place of codex\n"
	// pastRetryWindow makes a second hub_task_done count as an answer to the integration request.
	pastRetryWindow = 2100 * time.Millisecond
)

// owner is a client with a task, and the steps by which its model works on the shared file.
type owner struct {
	peer       envelope.PeerID
	task       envelope.TaskID
	model      Model
	hub        func(tool string, args hubtest.Args) mockmodel.Step
	read, edit mockmodel.Step
	idle       mockmodel.Step // a tool call that touches no file
}

func (o owner) line() string { return "a line by " + string(o.peer) }

func (o owner) calls(tool string) mockmodel.Step {
	args := hubtest.Args{"id": o.task}
	if tool == "hub_task_done" {
		args["summary"] = "Wrote my line."
	}
	return o.hub(tool, args)
}

func (r *Rig) owners() (claude, codex owner) {
	r.Write(sharedFile, sharedText)
	path := filepath.Join(r.Dir, sharedFile)
	claude = owner{peer: "claude", task: 1, model: r.Claude, hub: claudeCalls, idle: claudeRuns("true")}
	claude.read = mockmodel.Use("Read", hubtest.Args{"file_path": path})
	claude.edit = mockmodel.Use("Edit", hubtest.Args{"file_path": path, "old_string": "the place of claude", "new_string": claude.line()})
	codex = owner{peer: "codex", task: 2, model: r.Codex, hub: CodeMode.Hub, idle: CodeMode.Shell("true")}
	codex.read, codex.edit = CodeMode.Shell("cat "+sharedFile), CodeMode.Replace(sharedFile, "the place of codex", codex.line())
	return claude, codex
}

func (r *Rig) assign(o owner, steps ...mockmodel.Step) {
	r.t.Helper()
	// The review request quotes the marker, so it must mean nothing to the other model.
	script := o.model.Script(string(o.peer), slices.Insert(steps, 0, o.calls("hub_task_accept"))...)
	r.Run("task", "propose", "Add the line of "+string(o.peer), "--owner", string(o.peer), "--path", sharedFile, "--detail", script)
}

// gate holds a model's step back until the test closes it.
type gate chan struct{}

func (g gate) before(step mockmodel.Step) mockmodel.Step {
	step.Hold = g
	return step
}

// eventsOf returns the events of one type, oldest first.
func eventsOf[E interface{ Type() string }](r *Rig) (events []E) {
	r.t.Helper()
	for line := range strings.Lines(r.Run("export")) {
		var e E
		var tag struct{ Type string }
		if json.Unmarshal([]byte(line), &tag) != nil || tag.Type != e.Type() {
			continue
		}
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			r.t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

// awaitEdit waits until the hub has credited an owner's edit. Codex does not wait for that.
func (r *Rig) awaitEdit(o owner) {
	r.t.Helper()
	hubtest.Eventually(r.t, "the edit of "+string(o.peer)+" is credited", func() bool {
		member := hubtest.JSON[[]record.Cohort](r.Project, "cohorts")[0].Member(o.task)
		return slices.Contains(member.Work.Edited, sharedFile)
	})
}

// awaitIdle is AwaitSettled where notices that start no turn may stay queued.
func (r *Rig) awaitIdle() {
	r.t.Helper()
	hubtest.Eventually(r.t, "no peer is busy", func() bool {
		return !slices.ContainsFunc(r.Status().Peers, func(peer control.PeerStatus) bool { return peer.State != record.Idle })
	})
}

// shareAFile has two owners edit one file, first finish, and last integrate. Nothing waits for
// the probes: the assignments have to.
func shareAFile(t *testing.T, r *Rig, first, last owner) {
	t.Helper()
	begin, firstEdited, lastEdited, firstStopped := make(gate), make(gate), make(gate), make(gate)
	chat := func(from, to owner) mockmodel.Step {
		return from.hub("hub_send", hubtest.Args{"to": []envelope.PeerID{to.peer}, "text": "[IMPORTANT] chat from " + string(from.peer)})
	}
	confirm := last.calls("hub_task_done")
	confirm.Delay = pastRetryWindow
	steps := map[envelope.PeerID][]mockmodel.Step{
		first.peer: {
			begin.before(first.read), first.edit, lastEdited.before(first.idle), chat(first, last), first.idle,
			first.calls("hub_task_done"), mockmodel.Say("Mine is done."),
		},
		last.peer: {
			firstEdited.before(last.read), last.edit, firstStopped.before(chat(last, first)),
			last.calls("hub_task_done"), confirm, mockmodel.Say("Both fit."),
		},
	}
	for _, o := range slices.SortedFunc(slices.Values([]owner{first, last}), func(a, b owner) int { return cmp.Compare(a.task, b.task) }) {
		r.assign(o, steps[o.peer]...)
	}
	checkVerifiedByOneProbe(t, r)
	close(begin)
	r.awaitEdit(first)
	close(firstEdited)
	r.awaitEdit(last)
	close(lastEdited)
	hubtest.Eventually(t, "the first is done", func() bool { return r.Board()[first.task-1].State == record.InReview })
	r.AwaitState(first.peer, record.Idle)
	close(firstStopped)
	for _, o := range []owner{first, last} {
		o.model.Sees("Review task")
	}
	// The conflict notices come last, once the turn that integrated has been compared with its start.
	hubtest.Eventually(t, "the conflict is announced", func() bool { return len(eventsOf[event.Conflict](r)) > 0 })
	r.awaitIdle()

	for _, pair := range [][2]owner{{first, last}, {last, first}} {
		reader, writer := pair[0], pair[1]
		request := reader.model.Sees(fmt.Sprintf("%s (changed by %s):", sharedFile, writer.peer), "+"+writer.line())
		if request.Contains("changed by "+string(reader.peer)) || request.Contains("attribution unknown") {
			t.Errorf("%s is shown a change that is not the other's:\n%s", reader.peer, request.News())
		}
		writer.model.Sees("not delivered to " + string(reader.peer))
		if slices.ContainsFunc(reader.model.Requests(), func(q mockmodel.Request) bool { return q.Contains("chat from " + string(writer.peer)) }) {
			t.Errorf("the chat of %s reached %s", writer.peer, reader.peer)
		}
	}
	if quiet := eventsOf[event.Quiet](r); len(quiet) != 2 {
		t.Errorf("held back: %+v, want both messages", quiet)
	}
	last.model.Sees("integration requested (1 of 3)")
	checkIntegration(t, r, first)
	checkIntegration(t, r, last, record.TaskIntegrationRequested, record.TaskIntegrated)
	checkOnlyWorkStartedTurns(t, r)
}

func checkVerifiedByOneProbe(t *testing.T, r *Rig) {
	t.Helper()
	paths := eventsOf[event.Capability](r)
	if len(paths) != 2 || !slices.Contains(paths, event.Capability{Peer: "claude", State: "verified", Via: "hook"}) ||
		!slices.Contains(paths, event.Capability{Peer: "codex", State: "verified", Via: "steer"}) {
		t.Fatalf("context paths: %+v, want each verified once", paths)
	}
	if probes := slices.DeleteFunc(eventsOf[event.Fact](r), func(f event.Fact) bool { return !f.Probe }); len(probes) != 2 {
		t.Errorf("probes: %+v, want one each", probes)
	}
	if cohorts := eventsOf[event.Cohort](r); len(cohorts) != 1 || !cohorts[0].Silent {
		t.Fatalf("cohorts: %+v, want a silent one", cohorts)
	}
}

func checkIntegration(t *testing.T, r *Rig, o owner, want ...record.TaskEvent) {
	t.Helper()
	var got []record.TaskEvent
	task := hubtest.JSON[control.Task](r.Project, "task", "show", fmt.Sprintf("%d", o.task))
	for _, entry := range task.History {
		if strings.HasPrefix(string(entry.Event), "integrat") {
			got = append(got, entry.Event)
		}
	}
	if task.State != record.InReview || !slices.Equal(got, want) {
		t.Errorf("the task of %s is %s after %q, want it in review after %q", o.peer, task.State, got, want)
	}
}

// checkOnlyWorkStartedTurns accounts for every turn by a probe, an offer or a review request.
func checkOnlyWorkStartedTurns(t *testing.T, r *Rig) {
	t.Helper()
	openers := 0
	for _, row := range r.Queue() {
		if row.Route != record.RoutePrompt && row.Route != record.RouteWake && row.Route != record.RouteStop {
			continue
		}
		openers++
		first := row.Originals[0]
		if first.Kind != envelope.KindPresence && first.Kind != envelope.KindReview && !strings.Contains(first.Body, "is offered to you") {
			t.Errorf("a turn of %s was started by %q", row.Peer, first.Body)
		}
	}
	if turns := eventsOf[event.TurnStart](r); len(turns) != openers {
		t.Errorf("%d deliveries started a turn, of %+v", openers, turns)
	}
	if paths := eventsOf[event.Capability](r); len(paths) != 2 {
		t.Errorf("a context path changed during the work: %+v", paths)
	}
	if !slices.ContainsFunc(eventsOf[event.HookStats](r), func(stats event.HookStats) bool { return stats.N > 10 }) {
		t.Error("the hooks of Claude's long turn were not summed up")
	}
}

func TestClaudeAndCodexShareAFileWithoutATurnHeadless(t *testing.T) {
	r := New(t, turnFree)
	claude, codex := r.owners()
	r.Run("claude", "--headless", "--unattended")
	r.Run("codex", "--headless")
	shareAFile(t, r, claude, codex)
}

func TestClaudeAndCodexShareAFileWithoutATurnInTheirTerminals(t *testing.T) {
	r := New(t, turnFree)
	claude, codex := r.owners()
	r.Terminal("ahub", "claude", "--permission-mode", "acceptEdits", "--allowedTools", "Bash(true)").Shows("❯")
	r.codexTerminal()
	shareAFile(t, r, codex, claude)
}

func TestASubagentsHubCallAfterItsParentsTurnKeepsClaudesPath(t *testing.T) {
	r := New(t, turnFree)
	terminal := r.claudeTerminal()
	hubtest.Eventually(t, "the path is verified", func() bool { return len(eventsOf[event.Capability](r)) > 0 })
	r.AwaitSettled()
	parentStopped := make(gate)
	errand := r.Claude.Script("errand", parentStopped.before(claudeNotes), mockmodel.Say("Noted."))
	r.tellClaude("delegate", mockmodel.Use("Agent", hubtest.Args{"description": "An errand", "prompt": errand, "run_in_background": true}))
	hubtest.Eventually(t, "the parent's turn has ended", func() bool { return len(eventsOf[event.NativeTurnEnd](r)) == 2 })
	close(parentStopped)
	r.Claude.Sees(errand, "recorded for the console")
	if paths := eventsOf[event.Capability](r); len(paths) != 1 {
		t.Errorf("context paths: %+v, want the first to last", paths)
	}
	terminal.Close()
	r.AwaitState("claude", record.Offline) // or it still writes to its home while that is removed
}
