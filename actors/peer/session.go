package peer

import (
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// checkCaller refuses what comes from a session or a connection that has been replaced.
func (a *Actor) checkCaller(r msg.Request) *control.Error {
	caller := r.Caller
	_, hello := r.Command.(control.Hello)
	if caller.Role == control.RoleConsole || hello && caller.Role == control.RolePeer {
		return nil // the bus lets a hello through only if the name is free
	}
	if caller.Session != "" && caller.Session != a.peer.Session {
		return control.Errorf(control.CodeStale, "another session has attached as %s since this one; start this agent again", a.peer.ID)
	}
	switch r.Command.(type) {
	case control.Take, control.AwaitStop, control.SessionStarted, control.TurnStarted, control.Progress, control.TurnEnded,
		control.Boundary, control.FactReceipt, control.AskApproval, control.Admit:
		if !a.peer.Attached() || caller.Role == control.RolePeer && caller.Generation != a.peer.Generation {
			return control.Errorf(control.CodeOffline, "%s is not attached; see `ahub status`", a.peer.ID)
		}
	}
	return nil
}

// overtaken reports whether the process has connected again since it sent hello. What it learns
// is stored with the next attachment or hand-over, which are what a late hello could undo.
func (a *Actor) overtaken(hello control.Hello) bool {
	const remembered = 16
	p := &a.peer
	if at := slices.IndexFunc(p.Dials, func(d record.Dial) bool { return d.Process == hello.Process }); at >= 0 {
		if p.Dials[at].N > hello.Dial {
			return true
		}
		p.Dials = slices.Delete(p.Dials, at, at+1)
	}
	if hello.Dial > 1 { // a first connection overtakes none
		p.Dials = append(p.Dials[max(0, len(p.Dials)-remembered):], record.Dial{Process: hello.Process, N: hello.Dial})
	}
	return false
}

func (a *Actor) hello(s *engine.Step, r msg.Request, hello control.Hello) {
	if a.overtaken(hello) {
		s.Refuse(r.Call, control.Errorf(control.CodeStale, "this process has a newer connection"))
		return
	}
	// The process has one connection, so its earlier one is dead even if nobody has noticed yet.
	a.dismiss(s, func(t taker) bool { return t.caller.Process == hello.Process })
	if hello.Role == control.RolePeer {
		a.detach(s, "its connection was replaced")
		a.attach(s, r.Caller, hello)
	}
	for _, e := range a.handedMatching(func(e *entry) bool {
		return e.HandOver.Process == hello.Process && e.HandOver.Seq > hello.LastDelivery
	}) {
		a.unsent(s, e, "its client never read it from the hub")
	}
	s.Reply(r.Call, control.Welcome{Peer: a.peer.ID})
}

func (a *Actor) attach(s *engine.Step, caller msg.Caller, hello control.Hello) {
	p := &a.peer
	if p.Session != hello.Process {
		a.doubtReturn(s)
		p.Session, p.Briefed, p.Exhausted = hello.Process, false, 0
		s.Noticef("PEER", "%s attached (%s)", p.ID, hello.Kind)
	} else {
		s.Logf("PEER", "%s reconnected", p.ID)
	}
	p.Generation, p.Kind, p.WorkTree = caller.Generation, hello.Kind, hello.WorkTree
	linked := hello.WorkTree
	if linked == a.settings.Root {
		linked = ""
	}
	if linked != p.Linked {
		p.Linked = linked
		s.Send(msg.Facts, msg.Moved{Peer: p.ID, Linked: linked})
	}
	p.Headless, p.Channel, p.OnPremises = hello.Headless, hello.Channel, hello.MaySeePII()
	a.changed = true
}

func (a *Actor) started(s *engine.Step, m msg.Started) {
	defer a.awaitReturn(s)
	if !m.Restart {
		a.watchTurn(s)
		return
	}
	for _, e := range a.handed {
		if e.HandOver.Intent.Orphan(s.Run()) {
			s.Put(&e.Row)
		}
	}
	a.doubt(s, "daemon stopped during delivery", func(e *entry) bool {
		// What a pull peer has read waits for its next call, however long, and an upgrade is no reason to doubt that.
		return !a.settings.Upgraded || a.peer.Kind != record.KindMCP || e.State != record.Accepted
	})
	a.goOffline(s)
}

func (a *Actor) awaitReturn(s *engine.Step) {
	const patience = 10 * time.Second
	if !a.peer.Attached() && a.activeRows() > 0 {
		s.After(patience, msg.ReturnOverdue{})
	}
}

func (a *Actor) doubtReturn(s *engine.Step) {
	if !a.peer.Attached() {
		a.doubt(s, "its session did not return after the hub's restart", func(*entry) bool { return true })
	}
}

func (a *Actor) hangUp(s *engine.Step, generation string) {
	if generation == a.peer.Generation {
		a.detach(s, "it disconnected")
		return
	}
	a.dismiss(s, func(t taker) bool { return t.caller.Generation == generation })
	a.doubt(s, "its MCP server disconnected during the delivery", func(e *entry) bool {
		// What the running turn has received is settled by that turn's end.
		return e.HandOver.Generation == generation && (e.State != record.Accepted || !a.inTurn(e))
	})
}

func (a *Actor) detach(s *engine.Step, why string) {
	if !a.peer.Attached() {
		return
	}
	s.Noticef("PEER", "%s is offline: %s", a.peer.ID, why)
	a.doubt(s, why+" before it confirmed the delivery", func(*entry) bool { return true })
	a.goOffline(s)
}

func (a *Actor) goOffline(s *engine.Step) {
	if !a.peer.Attached() {
		return
	}
	a.reportVanishing(s)
	a.dropApprovals(s, true)
	a.closeTurn(s, control.EndLost)
	for _, t := range a.takers {
		s.Refuse(t.call, control.Errorf(control.CodeOffline, "%s went offline", a.peer.ID))
	}
	a.takers, a.watch.interrupt = nil, false
	a.stop.finish(s)
	s.Send(msg.Facts, msg.ContextReset{Peer: a.peer.ID, Why: "it went offline"})
	a.peer.Generation, a.changed = "", true
}

func (a *Actor) sessionStarted(s *engine.Step, r msg.Request, started control.SessionStarted) {
	if turn := a.peer.Turn; turn != nil && turn.Begun && !started.SameTurn {
		a.endTurn(s, control.TurnEnded{Turn: turn.Native, Ending: control.EndInterrupted})
	}
	reset := msg.ContextReset{Peer: a.peer.ID}
	if !started.SameTurn {
		reset.Why, a.subagentTools = "it began a new session", nil
	}
	s.Send(msg.Facts, reset)
	a.peer.Briefed, a.changed = started.Brief, true
	if started.Brief {
		s.Send(msg.Board, msg.AskDuties{Peer: a.peer.ID, Call: r.Call})
	} else {
		s.Reply(r.Call, control.Briefing{})
	}
}

// stopOrder joins `ahub stop` to the runner of a headless peer. The hub signals no process
// itself: the runner is the agent's parent, and so the one that knows whom it ends.
type stopOrder struct {
	runner   msg.Call
	consoles []msg.Call
}

func (a *Actor) stopHeadless(s *engine.Step, console msg.Call) {
	switch {
	case !a.peer.Attached():
		s.Refuse(console, control.Refusef("%s is not running; see `ahub status`", a.peer.ID))
	case !a.peer.Headless:
		s.Refuse(console, control.Refusef("%s was not started with --headless; quit it where it runs", a.peer.ID))
	default:
		a.stop.consoles = append(a.stop.consoles, console)
		a.stop.pass(s)
	}
}

func (o *stopOrder) await(s *engine.Step, runner msg.Call) {
	s.Refuse(o.runner, control.Errorf(control.CodeStale, "a later request waits for the stop"))
	o.runner = runner
	o.pass(s)
}

func (o *stopOrder) pass(s *engine.Step) {
	if len(o.consoles) > 0 {
		s.Reply(o.runner, control.Done{})
		o.runner = 0
	}
}

func (o *stopOrder) finish(s *engine.Step) {
	s.Refuse(o.runner, control.Errorf(control.CodeOffline, "the peer went offline"))
	for _, console := range o.consoles {
		s.Reply(console, control.Done{})
	}
	*o = stopOrder{}
}
