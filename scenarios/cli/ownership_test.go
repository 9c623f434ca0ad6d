package cli_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// together runs n calls at once, and returns how many succeeded.
func together(n int, call func(i int) bool) int {
	var calls sync.WaitGroup
	var succeeded atomic.Int64
	for i := range n {
		calls.Go(func() {
			if call(i) {
				succeeded.Add(1)
			}
		})
	}
	calls.Wait()
	return int(succeeded.Load())
}

func shown(p *hubtest.Project, id string) control.Task {
	return hubtest.JSON[control.Task](p, "task", "show", id)
}

func TestConcurrentClaimsAndAssignmentsLeaveOneOwner(t *testing.T) {
	t.Parallel()
	const peers = 16
	name := func(i int) string { return fmt.Sprint("p", i) }
	var roles []string // with none, a peer is offered nothing, so the tasks start without an owner
	for i := range peers {
		roles = append(roles, fmt.Sprintf("%q: []", name(i)))
	}
	p := hubtest.New(t, `{"roles": {`+strings.Join(roles, ",")+`}}`).Up()
	var agents []*hubtest.Agent
	for i := range peers {
		agents = append(agents, p.Connect(name(i)))
	}
	accept := func(i, task int) bool {
		_, err := agents[i].Try(t.Context(), tool.TaskAccept, args{"id": task})
		return err == nil
	}
	contains(t, p.Run("task", "propose", "claimed"), "owner none")
	equal(t, "claims that won", together(peers, func(i int) bool { return accept(i, 1) }), 1)

	contains(t, p.Run("task", "propose", "contested"), "owner none")
	together(peers, func(i int) bool {
		if i%2 == 1 && p.Try("task", "assign", "2", name(i)).Status != 0 {
			t.Errorf("the assignment to %s failed", name(i))
		}
		return accept(i, 2)
	})
	began := map[envelope.PeerID]bool{}
	for _, e := range eventsOf[event.Task](t, p) {
		began[e.Owner] = began[e.Owner] || e.ID == 2 && e.Event == record.TaskAccepted
	}
	owner, displaced := shown(p, "2").Owner, 0
	for i, agent := range agents {
		if id := envelope.PeerID(name(i)); id != owner {
			got := mail(agent)
			lacks(t, got, "is offered to you")
			if began[id] {
				displaced++
				contains(t, got, "Task #2 was reassigned to", "stop working on it")
			}
			contains(t, agent.Refused(tool.TaskDone, args{"id": 2, "summary": "mine"}), "belongs to "+string(owner))
		}
	}
	equal(t, "somebody was displaced", displaced > 0, true)
}

func TestOneOfTwoRacingDonesCounts(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	claim(ann, "ann")
	equal(t, "dones that counted", together(2, func(int) bool {
		_, err := ann.Try(t.Context(), tool.TaskDone, args{"id": 1, "summary": "finished"})
		return err == nil
	}), 1)
	equal(t, "review requests", strings.Count(mail(bob), "Review task #1"), 1)
}

func TestRefusedOwnerLeavesNoTrace(t *testing.T) {
	p := running(t)
	p.Connect("ann")
	p.Run("pause", "ann")
	contains(t, p.Refused("task", "propose", "x", "--owner", "ann"), "ann cannot own the task: it is paused")
	contains(t, p.Refused("task", "propose", "x", "--owner", "anne"), "unknown peer", "ann")
	equal(t, "task events", len(eventsOf[event.Task](t, p)), 0)
	contains(t, p.Run("task", "propose", "x"), "task #1:")
}

func TestMovedTaskTakesItsQueuedOfferAlong(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	p.Run("task", "propose", "moving", "--owner", "ann")
	contains(t, p.Run("task", "assign", "#1", "@Bob"), "owner bob")
	lacks(t, mail(ann), "is offered to you")
	contains(t, awaitRow(t, p, "ann", record.Discarded).Reason, "withdrawn")
	equal(t, "stale events", len(eventsOf[event.Stale](t, p)), 0)
	contains(t, mail(bob), "is offered to you: moving")
}

func TestDependantIsOfferedOnceAPeerIsFree(t *testing.T) {
	p := running(t)
	ann := p.Connect("ann")
	claim(ann, "ann")
	contains(t, ann.Call(tool.TaskPropose, args{"title": "second", "after": 1, "urgent": true}), "owner none", "waits for the approval of #1")
	p.Run("task", "propose", "third", "--after", "1", "--after", "#2", "--urgent")
	contains(t, p.Refused("task", "propose", "x", "--after", "1", "--owner", "ann"), "blocked")
	contains(t, p.Refused("task", "propose", "x", "--after", "9"), "#9")
	contains(t, p.Refused("task", "done", "2", "forced"), "blocked")
	contains(t, p.Run("board"), "proposed (blocked, after #1 #2, urgent)")
	contains(t, p.Run("task", "show", "2"), "proposed (blocked, after #1, urgent)")
	equal(t, "ready", ann.Call(tool.TaskList, args{"ready": true}), "[]")

	p.Run("pause", "ann")
	contains(t, p.Run("task", "done", "1", "finished"), "approved")
	ready := hubtest.JSON[[]control.Task](p, "board", "--ready")
	equal(t, "ready", fmt.Sprintf("%d: #%d of %q", len(ready), ready[0].ID, ready[0].Owner), `1: #2 of ""`)
	p.Run("resume", "ann")
	contains(t, mail(ann), "Task #2 (implement, urgent) is offered to you")

	p.Run("task", "cancel", "2")
	contains(t, p.Refused("task", "assign", "3", "ann"), "#2, which was cancelled")
}

func TestAbsentOwnerLosesItsTask(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"tasks": {"release_after_min": 0.002}}`).Up()
	ann, bob := p.Connect("ann"), p.Connect("bob")
	claim(ann, "ann")
	ann.Close()
	contains(t, bob.Call(tool.Inbox, args{"wait_s": 50}), "Task #1 (implement) is offered to you", "ann had it and has been offline")
	contains(t, mail(p.Connect("ann")), "Task #1 was released to bob")
}

func TestTwoRejectionsEscalate(t *testing.T) {
	p := running(t)
	p.Write(routingFile, "[classes.implement]\nescalate_to = ['dee']\n[classes.review]\npeers = ['cy']")
	ann, _, cy, dee := p.Connect("ann"), p.Connect("bob"), p.Connect("cy"), p.Connect("dee")
	claim(ann, "ann", "a.go")
	for _, note := range []string{"first fault", "second fault"} {
		ann.Call(tool.TaskDone, args{"id": 1, "summary": "try"})
		contains(t, mail(cy), "Checklist", "a.go")
		cy.Call(tool.Review, args{"id": 1, "verdict": "changes_requested", "note": note})
	}
	contains(t, mail(dee), "is offered to you", "first fault", "second fault")
	contains(t, mail(ann), "Task #1 was escalated to dee")
	contains(t, p.Refused("task", "escalate", "1"), "stays where it is")
	contains(t, p.Run("route", "explain", "--class", "implement", "next"), "owner ann: idle, 0 open, demoted true", "owner: bob")

	p.Run("task", "propose", "test", "by hand", "--owner", "bob")
	lacks(t, p.Run("task", "escalate", "2"), "owner bob")
	contains(t, p.Run("task", "show", "2"), "escalated by user")
}
