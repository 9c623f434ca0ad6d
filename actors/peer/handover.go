package peer

import (
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// The room of one delivery. Claude Code swaps a hook's context of over 10,000 characters for a
// file path, so less goes that way. A longer message still travels, by itself.
const (
	hookRoomBytes  = 9000
	otherRoomBytes = 24_000
)

// handOver serves one taker. Whenever it must first ask or wait for something, it returns, and
// attend calls for it again; so all of it is decided afresh in the round that hands over.
func (a *Actor) handOver(s *engine.Step) {
	a.scheduled = false
	at, route := a.nextTaker(s)
	if at < 0 {
		return
	}
	rows, repeat := a.queue.batch(a.room(route)), a.ignoredPush(s)
	if route != record.RouteInbox {
		repeat = nil
	} else if repeat != nil {
		rows = []*entry{repeat}
	}
	if !a.current(s, rows) || a.condense(s, route, rows) {
		return
	}
	if a.settings.Recorded && a.opensTurn(route) && !rows[0].private() && a.preparedIn != s.Round() {
		a.preparing = true
		s.Send(msg.Turns, msg.PrepareTurn{Peer: a.peer.ID, WorkTree: a.peer.WorkTree})
		return
	}
	if a.needsBriefing(rows[0], route) && a.briefing.round != s.Round() {
		a.briefing.asked = true
		s.Send(msg.Board, msg.AskDuties{Peer: a.peer.ID})
		return
	}

	t, e := a.takers[at], repeat
	if repeat != nil {
		e.HandOver.Repeats = e.HandOver.Route
	} else {
		e = a.merge(s, rows)
	}
	a.takers = slices.Delete(a.takers, at, at+1)
	a.dispatch(s, e, t, route)
}

// needsBriefing counts in that a PII turn starts from nothing, and that nothing of it is kept.
func (a *Actor) needsBriefing(e *entry, route record.Route) bool {
	if e.private() {
		return route == record.RoutePrompt
	}
	return !a.peer.Briefed
}

func (a *Actor) room(route record.Route) int {
	room := otherRoomBytes
	if route == record.RouteBoundary || route == record.RouteStop || route == record.RouteWake {
		room = hookRoomBytes
	}
	if !a.peer.Briefed {
		room -= len(a.briefing.text)
	}
	for _, line := range a.peer.Preface {
		room -= len(line)
	}
	return room
}

// merge turns queued rows into the one row of their delivery, with the preface that leads it.
func (a *Actor) merge(s *engine.Step, rows []*entry) *entry {
	first := rows[0]
	e := &entry{Row: record.Row{ID: first.ID, Peer: a.peer.ID, CreatedAt: s.Now(), Attempt: first.Attempt, PreviousID: first.PreviousID}}
	if !first.retried() {
		e.ID = s.NewID()
	}
	for _, row := range rows {
		a.dequeue(row)
		s.Delete(row.Key())
		e.Items, e.messages = append(e.Items, row.Items...), append(e.messages, row.messages...)
	}
	if e.HandOver = (&record.HandOver{Digest: a.condenser.use(e)}); !e.private() {
		e.HandOver.Preface, a.peer.Preface = append(a.nameLosses(s), a.peer.Preface...), nil
	}
	a.handed = append(a.handed, e)
	return e
}

// dispatch stores the intent to hand e over, and answers the taker once that is on disk.
func (a *Actor) dispatch(s *engine.Step, e *entry, t taker, route record.Route) {
	p, h := &a.peer, e.HandOver
	if a.widenScope(e, a.opensTurn(route)); a.opensTurn(route) {
		a.openTurn(s, route)
	}
	p.HandOvers++
	h.Intent, h.Seq, h.Route = record.NewIntent(s.Run()), p.HandOvers, route
	h.Session, h.Process, h.Generation = p.Session, t.caller.Process, t.caller.Generation
	h.Briefed, h.Turn, h.NativeTurn = a.needsBriefing(e, route), "", ""
	p.Briefed, a.changed, a.watch.atBoundary = p.Briefed || !e.private(), true, false
	if p.Turn != nil && route != record.RouteChannel { // Claude may hold a notification for its next turn
		a.joinTurn(e)
	}
	e.State = record.Dispatching
	a.save(s, e)
	s.Logf("DELIVER", "%s to %s by %s, %d message(s)", e.ID, p.ID, route, len(e.Items))

	shown := shownMessages(e)
	delivery := &control.Delivery{
		ID: e.ID, Seq: h.Seq, Generation: h.Generation, Route: route, Turn: h.NativeTurn, Text: a.render(e, shown), Private: e.private(),
	}
	for _, m := range shown {
		delivery.Messages = append(delivery.Messages, control.Heading{ID: m.ID, From: m.From, Kind: m.Kind, Priority: m.Priority, SentAt: m.SentAt})
	}
	s.HandOver(t.call, control.Taken{Delivery: delivery}, msg.Bounced{Delivery: e.ID, Seq: h.Seq})
}

// parentOf returns the message that a reply to messages continues: the one with the most hops,
// and of those the last.
func parentOf(messages []envelope.Envelope) *record.Parent {
	parent := &messages[0]
	for i := range messages {
		if messages[i].Hop >= parent.Hop {
			parent = &messages[i]
		}
	}
	return &record.Parent{ID: parent.ID, Trace: parent.Trace, Hop: parent.Hop}
}
