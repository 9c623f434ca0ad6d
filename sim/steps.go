package sim

import (
	"fmt"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// markers holds what is typed for each of the priorities.
var markers = []string{"", "[IMPORTANT] ", "[status] ", "[FYI] "}

// Apply waits for a step's time and does it.
func (w *World) Apply(step Step) {
	if w.Advance(time.Duration(step.AfterMs) * time.Millisecond); w.Violation() != nil {
		return
	}
	if w.narrateStep(step); w.server.live != nil {
		w.server.live.readBoard()
	}
	w.server.guard(func() {
		w.console.apply(step)
		if a := w.agent(step.Peer); a != nil {
			a.apply(step)
		}
		w.server.apply(step)
	})
}

func (a *agent) apply(step Step) {
	var to []envelope.PeerID
	if step.Other != a.ID {
		to = append(to, step.Other)
	}
	s := a.session
	switch step.Op {
	case OpSend:
		a.say(control.Send{To: to, Text: markers[step.way()]})
	case OpBurst:
		for range step.N {
			a.say(control.Send{To: to})
		}
	case OpPropose:
		a.propose(step.Other)
	case OpRemember:
		a.remember()
	case OpGhost:
		a.haunt(step.N)
		return
	}
	if s == nil {
		return
	}
	switch step.Op {
	case OpSend, OpBurst, OpPropose, OpRemember:
		s.client.prompt()
	case OpCut:
		[]*link{s.holder, s.tools}[step.way()].cut()
	case OpKill:
		s.end()
		a.world.after(step.For, a.launch)
	case OpQuit:
		s.client.quit()
		a.world.after(step.For, a.launch)
	}
}

// haunt sends what a replaced session, connection or turn might, and requires that nothing changes.
func (a *agent) haunt(n int) {
	s := &a.world.server
	if s.engine == nil || a.earlier == nil {
		return
	}
	s.admit(hub.Abandon(msg.Caller{Peer: a.ID}, 0)) // lets the peer do first what time alone has made due
	if s.engine.Drain() != nil {
		return
	}
	stored := must(engine.Get[record.Peer](s.disk.reader(), record.PeerPrefix+string(a.ID)))
	ghost := msg.Caller{Role: control.RoleTools, Peer: a.ID, Session: stored.Session, Process: "ghost", Generation: "0.0"}
	commands := []control.Command{
		control.DeliveryDone{Delivery: a.earlier.ID, Generation: a.earlier.Generation},
		control.DeliveryDone{Delivery: a.earlier.ID, Generation: ghost.Generation},
		control.TurnEnded{Turn: "long-gone", Ending: control.EndCompleted, Answer: "a late answer"},
		control.Progress{Turn: "long-gone", Stage: control.PromptOpened},
	}
	if len(a.ended) > 0 && a.ended[0] != stored.Session && n%3 > 0 {
		ghost.Session = a.ended[0]
		commands = []control.Command{
			control.Receipt{Delivery: a.earlier.ID, Outcome: control.Finished},
			control.TurnEnded{Ending: control.EndCompleted},
			control.TurnStarted{},
			control.Take{Route: record.RouteInbox},
			control.Send{Text: "from beyond", To: []envelope.PeerID{envelope.User}},
		}
	}
	command := commands[n%len(commands)]
	before, injected := a.world.witness.commits, a.world.witness.injected
	s.serve(ghost, command, control.RequestID{}, func(engine.Reply) {})
	if s.engine.Drain() == nil && a.world.witness.commits != before && a.world.witness.injected == injected {
		a.world.witness.fail(NoStaleGeneration, "a stale %s for %s changed the store", command.Op(), a.ID)
	}
}

func (s *server) apply(step Step) {
	if s.live != nil {
		s.live.apply(step)
		return
	}
	w := s.world
	switch step.Op {
	case OpClockJump:
		w.skew += []time.Duration{step.For, -step.For}[step.way()]
	case OpFillDisk:
		s.disk.full = true
		w.after(step.For, func() { s.disk.full = false })
	case OpCrash:
		s.crash(step.For)
	}
	if s.engine == nil {
		return
	}
	switch step.Op {
	case OpRestart:
		_ = s.engine.Stop() // one that fails is a crash
		s.crash(step.For)
	case OpUpgrade:
		s.upgrade(step.For)
	case OpFailpoint:
		must(0, s.faults.Set(engine.Failpoint(step.Target), step.term()))
	}
}

// term is what a failpoint step arms its failpoint with.
func (s Step) term() string {
	return fmt.Sprintf("%d*off->1*return(%q)", s.N, s.Op.Form().Ways[s.way()])
}
