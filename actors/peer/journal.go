package peer

import (
	"fmt"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	maxAttempts    = 3
	retryRest      = time.Second
	maxReasonChars = 300
)

func (a *Actor) save(s *engine.Step, e *entry) {
	e.Revision, e.UpdatedAt = s.Round(), s.Now()
	s.Put(&e.Row)
}

// settle gives an open row its last state. The bus keeps it from here on.
func (a *Actor) settle(s *engine.Step, e *entry, state record.RowState, reason string) {
	if e.State == record.Queued {
		a.dequeue(e)
	} else {
		a.handed = slices.DeleteFunc(a.handed, func(other *entry) bool { return other == e })
	}
	if e.HandOver != nil {
		e.HandOver.Intent.Forgo()
	}
	s.Delete(e.Key())
	e.State, e.Reason = state, reason
	a.save(s, e)
	a.ledger.Settled = append(a.ledger.Settled, msg.SettledRowOf(&e.Row))
	if state == record.Completed && a.peer.Exhausted > 0 {
		a.peer.Exhausted, a.changed = 0, true
	}
}

// requeue queues the messages of a settled row again, but for offers that were withdrawn.
func (a *Actor) requeue(s *engine.Step, settled *entry, attempt int) {
	for i, item := range settled.Items {
		if item.Withdrawn {
			continue
		}
		item.Answered = false
		e := a.queuedEntry(item, settled.messages[i])
		e.Attempt, e.PreviousID = attempt, settled.ID
		a.putBack(s, e)
	}
}

func (a *Actor) handedMatching(keep func(*entry) bool) (found []*entry) {
	for _, e := range a.handed {
		if keep(e) {
			found = append(found, e)
		}
	}
	return found
}

func (a *Actor) handedRow(id string) *entry {
	if at := slices.IndexFunc(a.handed, func(e *entry) bool { return e.ID == id }); at >= 0 {
		return a.handed[at]
	}
	return nil
}

// doubt leaves the chosen active rows for a person, since nobody knows what came of them.
func (a *Actor) doubt(s *engine.Step, reason string, chosen func(*entry) bool) {
	for _, e := range a.handed {
		if e.State.Active() && chosen(e) {
			e.State, e.Reason = record.NeedsReview, reason
			a.save(s, e)
			s.Mark(msg.MarkNeedsReview)
			s.Noticef("REVIEW", "delivery %s to %s (%s) needs review: %s; see `ahub queue show %s`", e.ID, e.Peer, e.origin(), reason, e.ID)
		}
	}
}

func (a *Actor) receipt(s *engine.Step, r control.Receipt) {
	e := a.handedRow(r.Delivery)
	// A later session can speak for a delivery only by finding all of it in the client's record.
	if e == nil || e.HandOver.Abandoned || e.HandOver.Session != a.peer.Session && r.Outcome != control.Finished {
		return
	}
	reason := a.reason(r.Reason)
	if a.peer.Private {
		reason = "its reason is withheld, since it may quote PII"
	}
	switch r.Outcome {
	case control.Received:
		a.received(s, e, r.Turn)
	case control.Finished:
		e.confirm()
		a.settle(s, e, record.Completed, "")
	case control.Unsent:
		a.unsent(s, e, reason)
	case control.NoTurn:
		over := a.inTurn(e)
		if a.unsent(s, e, "the turn that it was to join had ended") && over {
			a.endTurn(s, control.TurnEnded{Turn: a.peer.Turn.Native, Ending: control.EndCompleted})
		}
	case control.Rejected:
		a.rejected(s, e, reason)
	case control.Uncertain:
		a.doubt(s, reason, func(other *entry) bool { return other == e })
		a.dropUnbegunTurn(s, e)
	}
}

func (e *entry) confirm() {
	e.HandOver.Received = true
	e.HandOver.Intent.Receive(true)
}

// received takes evidence that e reached the agent, in the native turn if the client names one.
func (a *Actor) received(s *engine.Step, e *entry, nativeTurn string) {
	h, turn := e.HandOver, a.peer.Turn
	if h.Received {
		return
	}
	e.confirm()
	if nativeTurn != "" {
		h.NativeTurn = nativeTurn
	}
	if e.State == record.NeedsReview {
		s.Put(&e.Row) // its turn's end will settle it; a person's view of it stays current
		return
	}
	e.State = record.Accepted
	switch {
	case a.inTurn(e) && (nativeTurn == "" || turn.Native == ""):
		a.begin(nativeTurn)
	case turn != nil && (h.Turn == "" || nativeTurn != "" && nativeTurn == turn.Native):
		a.joinTurn(e)
	case h.Turn != "" && nativeTurn == "":
		a.settle(s, e, record.Completed, "") // the evidence came after its turn's end
		return
	}
	a.save(s, e)
}

// unsent queues again what provably did not reach the agent, and reports whether e was that.
func (a *Actor) unsent(s *engine.Step, e *entry, reason string) bool {
	if !a.fail(s, e, "not sent: "+reason) {
		return false
	}
	a.requeue(s, e, e.Attempt)
	return true
}

// fail settles a hand-over that had no effect, and takes back what went with it.
func (a *Actor) fail(s *engine.Step, e *entry, reason string) bool {
	h := e.HandOver
	if h.Received || h.Abandoned {
		return false
	}
	if h.Repeats != "" { // the push before it may have arrived, so it is that push again
		h.Route = h.Repeats
		s.Put(&e.Row)
		return false
	}
	h.Intent.Receive(false)
	a.settle(s, e, record.Failed, reason)
	a.dropUnbegunTurn(s, e)
	later := a.peer.Preface
	a.peer.Preface = h.Preface
	a.addPreface(later...)
	a.peer.Briefed = a.peer.Briefed && !h.Briefed
	return true
}

func (a *Actor) rejected(s *engine.Step, e *entry, reason string) {
	if e.HandOver.Route == record.RouteSteer {
		// Some turns take no steer. That says nothing against the message, which waits for the next.
		inTurn := a.inTurn(e)
		if a.unsent(s, e, reason) && inTurn {
			a.watch.noSteer = true
		}
		return
	}
	if e.Attempt+1 < maxAttempts {
		if a.fail(s, e, "rejected: "+reason) {
			a.requeue(s, e, e.Attempt+1)
			a.resting = true
			s.After(retryRest, msg.RetryDue{})
		}
	} else if a.fail(s, e, fmt.Sprintf("undeliverable after %d attempts: %s", maxAttempts, reason)) {
		a.giveUp(s, e)
	}
}

func (a *Actor) giveUp(s *engine.Step, e *entry) {
	a.peer.Exhausted++
	s.Mark(msg.MarkGaveUp)
	s.Noticef("FAILED", "delivery %s to %s (%s) is %s", e.ID, e.Peer, e.origin(), e.Reason)
	for i, m := range e.messages {
		s.Emit(event.Undeliverable{ID: m.ID, From: m.From, Peer: e.Peer})
		if item := e.Items[i]; item.Offer != 0 && !item.Withdrawn {
			s.Send(msg.Task(item.Offer), msg.OfferUndeliverable{Peer: e.Peer})
		} else if !m.From.Reserved() {
			s.Send(msg.Peer(m.From), msg.Preface{Line: fmt.Sprintf("Your message %s to %s is %s", m.ID, e.Peer, e.Reason)})
		}
	}
}

func (e *entry) indexOf(messageID string) int {
	return slices.IndexFunc(e.Items, func(item record.Item) bool { return item.ID == messageID })
}

func (a *Actor) activeRowsWith(messageID string) []*entry {
	return a.handedMatching(func(e *entry) bool { return e.State.Active() && e.indexOf(messageID) >= 0 })
}

// answered takes a reply as proof that its parent was handled. A row whose every message has
// been answered is complete.
func (a *Actor) answered(s *engine.Step, messageID string) {
	for _, e := range a.activeRowsWith(messageID) {
		e.Items[e.indexOf(messageID)].Answered = true
		s.Put(&e.Row)
		if !slices.ContainsFunc(e.Items, func(item record.Item) bool { return !item.Answered }) {
			e.confirm()
			a.settle(s, e, record.Completed, "")
		}
	}
}

func (a *Actor) deliveryDone(s *engine.Step, r msg.Request, done control.DeliveryDone) {
	e := a.handedRow(done.Delivery)
	switch {
	case done.Generation != r.Caller.Generation:
		s.Refuse(r.Call, control.Errorf(control.CodeStale,
			"that generation is not this connection's; a delivery from before a reconnection is settled with `ahub queue resolve`"))
	case e == nil || !e.State.Active() || e.HandOver.Generation != done.Generation:
		s.Refuse(r.Call, control.Refusef("no live delivery %q was handed to this connection; it may be settled already", envelope.Clip(done.Delivery, 80)))
	default:
		e.confirm()
		a.settle(s, e, record.Completed, "")
		s.Reply(r.Call, control.Done{})
	}
}
