package peer

import (
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const (
	maxInboxTakers = 16
	// maxActiveRows stops the pushes to a client that confirms none of them.
	maxActiveRows = 64
	// readbackLag is how long a hook's delivery may take to show in the client's transcript.
	readbackLag = 2 * time.Second
)

// taker is a request that waits for a delivery.
type taker struct {
	call   msg.Call
	caller msg.Caller
	route  record.Route
	hasty  bool // it is answered in this round, with mail or without
}

func (t taker) isAdapter() bool { return t.route == record.RoutePrompt || t.route == record.RouteSteer }

func (a *Actor) take(s *engine.Step, r msg.Request, take control.Take) {
	t := taker{call: r.Call, caller: r.Caller, route: take.Route}
	onRoute := func(other taker) bool { return other.route == t.route }
	switch take.Route {
	case record.RouteBoundary, record.RouteStop:
		t.hasty = true
	case record.RouteInbox:
		if t.hasty = take.WaitMs <= 0; !t.hasty {
			waitOn(s, r.Call, time.Duration(min(take.WaitMs, control.MaxInboxWaitMs))*time.Millisecond)
		}
		if len(a.takers) >= maxInboxTakers {
			oldest := a.takers[slices.IndexFunc(a.takers, onRoute)].call
			a.dismiss(s, func(other taker) bool { return other.call == oldest })
		}
	case record.RouteWake, record.RouteChannel, record.RoutePrompt, record.RouteSteer:
		a.dismiss(s, onRoute)
	default:
		s.Refuse(r.Call, control.Errorf(control.CodeMalformed, "there is no route %q", take.Route))
		return
	}
	a.takers = append(a.takers, t)
}

// waitOn times a wait in stretches, so that one which is answered early leaves no long timer behind.
func waitOn(s *engine.Step, call msg.Call, left time.Duration) {
	stretch := min(left, 30*time.Second)
	s.After(stretch, msg.InboxWaited{Call: call, Left: left - stretch})
}

func (a *Actor) waited(s *engine.Step, m msg.InboxWaited) {
	if waiting := func(t taker) bool { return t.call == m.Call }; m.Left == 0 {
		a.dismiss(s, waiting)
	} else if slices.ContainsFunc(a.takers, waiting) {
		waitOn(s, m.Call, m.Left)
	}
}

// dismiss answers the chosen takers with no delivery.
func (a *Actor) dismiss(s *engine.Step, chosen func(taker) bool) {
	a.takers = slices.DeleteFunc(a.takers, func(t taker) bool {
		if !chosen(t) {
			return false
		}
		s.Reply(t.call, control.Taken{Paused: a.peer.Held()})
		return true
	})
}

// attend runs after every step. It puts a hand-over off until the round is quiet, since the rest
// of the round may bring a more urgent message or withdraw this one.
func (a *Actor) attend(s *engine.Step) {
	if at := slices.IndexFunc(a.takers, taker.isAdapter); at >= 0 && (a.watch.interrupt || a.revert != "") {
		s.Reply(a.takers[at].call, control.Taken{Interrupt: a.watch.interrupt, Revert: a.revert})
		a.takers, a.watch.interrupt, a.revert = slices.Delete(a.takers, at, at+1), false, ""
	}
	if len(a.takers) == 0 || a.scheduled || a.briefing.asked || a.standings.asked > 0 || a.catchingUp {
		return
	}
	if at, _ := a.nextTaker(s); at >= 0 {
		a.scheduled = true
		s.AtHandOver(msg.HandOver{})
		return
	}
	a.dismiss(s, func(t taker) bool { return t.hasty && (t.route != record.RouteStop || !a.preparing) })
	a.timeBatch(s)
}

// nextTaker returns the index of the taker that gets mail now, or -1, and the route it goes by.
// A hasty taker comes first: it is the agent asking, so serving it costs no turn.
func (a *Actor) nextTaker(s *engine.Step) (int, record.Route) {
	if a.peer.Held() {
		return -1, ""
	}
	for _, hasty := range []bool{true, false} {
		for at, t := range a.takers {
			if t.hasty != hasty {
				continue
			}
			if route := a.routeFor(s, t); route != "" && a.mayCarry(t, route) && (!a.preparing || !a.opensTurn(route)) && !a.drains(route) {
				return at, route
			}
		}
	}
	return -1, ""
}

// drains lets mail go on into a running turn, which may be waiting for it.
func (a *Actor) drains(route record.Route) bool {
	return a.draining && (a.opensTurn(route) || route == record.RouteChannel && a.peer.Turn == nil)
}

func (a *Actor) routeFor(s *engine.Step, t taker) record.Route {
	if t.route == record.RouteInbox && (a.queue.items > 0 || a.ignoredPush(s) != nil) {
		return t.route
	}
	if a.queue.items == 0 || a.resting || a.activeRows() >= maxActiveRows {
		return ""
	}
	turn, byHooks := a.peer.Turn, !a.peer.Channel
	ready := false
	switch t.route {
	case record.RouteBoundary:
		ready = byHooks
	case record.RouteStop:
		ready = byHooks && turn == nil && !a.peer.Headless && a.queue.load > 0
	case record.RouteWake:
		// A quiet turn may have ended unseen. If it has not, the wake joins it after the tool.
		ready = byHooks && (turn == nil || turn.Quiet) && a.due(s)
	case record.RouteChannel:
		ready = a.due(s)
	case record.RoutePrompt, record.RouteSteer:
		if turn == nil && a.due(s) {
			return record.RoutePrompt
		}
		ready = t.route == record.RouteSteer && turn != nil && turn.Native != "" && !a.watch.noSteer &&
			(len(a.queue.important) > 0 || a.watch.atBoundary || turn.Quiet && a.due(s))
	}
	if !ready {
		return ""
	}
	return t.route
}

func (a *Actor) opensTurn(route record.Route) bool {
	return a.peer.Turn == nil && (route == record.RoutePrompt || route == record.RouteWake || route == record.RouteStop)
}

// due reports whether the queue is worth a turn.
func (a *Actor) due(s *engine.Step) bool {
	if len(a.queue.important) > 0 {
		return true
	}
	if a.condenser.running() || len(a.queue.ordinary) == 0 {
		return false
	}
	oldest := a.queue.ordinary[0]
	return a.queue.load >= a.settings.BatchMax || oldest.alone() || oldest.Items[0].Seq <= a.ripeSeq || a.batchWait(s) <= 0
}

// batchWait returns how much longer the oldest ordinary message waits for company.
func (a *Actor) batchWait(s *engine.Step) time.Duration {
	limit := time.Duration(a.settings.BatchMs) * time.Millisecond
	return limit - max(0, s.Now().Sub(a.queue.ordinary[0].CreatedAt))
}

func (a *Actor) timeBatch(s *engine.Step) {
	if a.timedSeq != 0 || len(a.takers) == 0 || len(a.queue.ordinary) == 0 {
		return
	}
	if oldest, wait := a.queue.ordinary[0].Items[0].Seq, a.batchWait(s); oldest > a.ripeSeq && wait > 0 {
		a.timedSeq = oldest
		s.After(wait, msg.BatchRipe{Seq: oldest})
	}
}

// ignoredPush returns the oldest push of which the client has shown no sign, or nil.
func (a *Actor) ignoredPush(s *engine.Step) *entry {
	for _, e := range a.handed {
		if e.State != record.Dispatching {
			continue
		}
		switch e.HandOver.Route {
		case record.RouteChannel:
			return e
		case record.RouteBoundary, record.RouteStop, record.RouteWake:
			if s.Now().Sub(e.UpdatedAt) >= readbackLag {
				return e
			}
		}
	}
	return nil
}

func (a *Actor) activeRows() (count int) {
	for _, e := range a.handed {
		if e.State.Active() {
			count++
		}
	}
	return count
}
