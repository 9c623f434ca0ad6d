package bus

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

func (a *Actor) publish(s *engine.Step, m msg.Publish) {
	sent, refusal := a.send(s, m)
	switch {
	case m.Answer && refusal != nil:
		s.Send(msg.Peer(m.From), msg.Preface{Line: "Your last answer was not sent: " + refusal.Message})
	case m.Answer && len(sent.Refused) > 0:
		s.Send(msg.Peer(m.From), msg.Preface{Line: "Your last answer was " + sent.String()})
	case refusal != nil:
		s.Refuse(m.Call, refusal)
	default:
		if m.ReplyTo != "" && !m.From.Reserved() {
			s.Send(msg.Peer(m.From), msg.Replied{Parent: m.ReplyTo})
		}
		s.Reply(m.Call, sent)
	}
}

func (a *Actor) send(s *engine.Step, m msg.Publish) (control.Sent, *control.Error) {
	e, parentID, refusal := a.compose(s, m)
	if refusal != nil {
		return control.Sent{}, refusal
	}
	sent, audience := control.Sent{ID: e.ID}, a.audience(&e)
	switch {
	case e.Priority == envelope.FYI:
		a.store(s, e, "fyi", "")
		return sent, nil
	case len(audience) == 0:
		a.store(s, e, "", "")
		return sent, nil
	case e.Hop > a.config.MaxHops:
		refusal = control.Refusef("this exchange has reached the hop cap of %d replies (max_hops); stop replying, or tell the user", a.config.MaxHops)
		s.Mark(msg.MarkHopCap)
		a.store(s, e, "hop", refusal.Message)
		return sent, refusal
	}

	held, full := a.sort(&sent, e.From, audience)
	if len(sent.To) > 0 {
		if refusal = a.limits.admit(s, &e, sent.To, parentID, m.Answer || m.Worker); refusal != nil {
			if m.Answer {
				s.Show(&e, refusal.Message) // nobody can send it again, so the console at least gets it
			}
			return sent, refusal
		}
	}
	for _, id := range full {
		s.Mark(msg.MarkQueueFull)
		s.Emit(event.Overflow{ID: e.ID, From: e.From, Peer: id})
		s.Logf("OVERFLOW", "%s from %s was refused by the full queue of %s", e.ID, e.From, id)
	}
	if len(sent.To)+len(held) > 0 {
		stored := a.store(s, e, "", sent.Undelivered())
		stored.Held = held
		a.enqueue(s, stored, sent.To, msg.Enqueue{})
	}
	if len(held) > 0 {
		s.Emit(event.Quiet{ID: e.ID, From: e.From, Peers: held})
	}
	if len(sent.To) == 0 {
		return sent, control.Refusef("%s", sent.Undelivered())
	}
	return sent, nil
}

// sort fills in who of an audience gets a message, and returns those from whom silence or a full queue keeps it.
func (a *Actor) sort(sent *control.Sent, from envelope.PeerID, audience []envelope.PeerID) (held, full []envelope.PeerID) {
	for _, id := range audience {
		switch peer := a.peers[id]; {
		case a.silences(from, id):
			held, sent.Refused = append(held, id), append(sent.Refused, control.PeerReason{Peer: id, Reason: heldBack})
		case peer.queued >= a.config.QueueCap:
			reason := fmt.Sprintf("its queue is full (queue_cap %d); send again once it has read its mail", a.config.QueueCap)
			full, sent.Refused = append(full, id), append(sent.Refused, control.PeerReason{Peer: id, Reason: reason})
		default:
			if sent.To = append(sent.To, id); peer.obstacle != "" {
				sent.Waiting = append(sent.Waiting, control.PeerReason{Peer: id, Reason: peer.obstacle})
			}
		}
	}
	return held, full
}

// compose checks a text and its recipients, and returns its envelope and the id of its parent.
func (a *Actor) compose(s *engine.Step, m msg.Publish) (e envelope.Envelope, parentID string, refusal *control.Error) {
	e = envelope.Envelope{From: m.From, Kind: envelope.KindChat, SentAt: s.Now()}
	usual := envelope.Status
	if m.From == envelope.User {
		usual = envelope.Important
	}
	if e.Body, e.Priority = envelope.CutMarker(m.Text, usual); e.Body == "" {
		return e, "", control.Refusef("the message is empty")
	}
	if chars := utf8.RuneCountInString(e.Body); chars > envelope.MaxBodyChars {
		return e, "", control.Refusef("the message is too long: %d characters, and the limit is %d; put the text in a file and send its path",
			chars, envelope.MaxBodyChars)
	}

	if e.Priority == envelope.Important && m.Capped {
		e.Priority = envelope.Status
	}
	if e.Priority == envelope.Important && !a.config.Allows(m.From, config.MayInterrupt) {
		if !m.Answer {
			return e, "", control.Lacks(m.From, string(config.MayInterrupt))
		}
		e.Priority = envelope.Status
	}

	parent, to := m.Parent, m.To
	if replied, known := a.archive.find(m.ReplyTo); known {
		if parent = &replied.Parent; len(to) == 0 {
			to = []envelope.PeerID{replied.from}
		}
	} else if m.ReplyTo != "" && len(to) == 0 {
		return e, "", control.Refusef("reply_to %q is not among the last %d messages; check the id, or name the recipient in `to`",
			envelope.Clip(m.ReplyTo, 80), Window)
	}
	if e.To, refusal = a.addressees(m.From, to); refusal != nil {
		return e, "", refusal
	}
	if e.ID = s.NewID(); parent == nil {
		e.Trace = s.NewID()
		return e, "", nil
	}
	e.Trace, e.Hop = parent.Trace, parent.Hop+1
	return e, parent.ID, nil
}

// addressees returns the distinct names in to. What is meant for the hub goes to the console.
func (a *Actor) addressees(from envelope.PeerID, to []envelope.PeerID) (named []envelope.PeerID, refusal *control.Error) {
	for _, id := range to {
		if id = id.Normal(); id.Reserved() {
			id = envelope.User
		} else if a.peers[id] == nil {
			return nil, a.unknownPeer(id)
		}
		if id != from && !slices.Contains(named, id) {
			named = append(named, id)
		}
	}
	if len(to) > 0 && len(named) == 0 {
		return nil, control.Refusef("the only recipient is the sender, %s; name another peer", from)
	}
	return named, nil
}

// audience returns the peers that e is for.
func (a *Actor) audience(e *envelope.Envelope) []envelope.PeerID {
	if len(e.To) > 0 {
		return slices.DeleteFunc(slices.Clone(e.To), envelope.PeerID.Reserved)
	}
	return slices.DeleteFunc(a.names(), func(id envelope.PeerID) bool {
		return id == e.From || a.peers[id].State == record.Offline
	})
}

func (a *Actor) notify(s *engine.Step, m msg.Notify) {
	e := envelope.Envelope{
		ID: s.NewID(), Trace: s.NewID(), From: envelope.Hub, To: []envelope.PeerID{m.To},
		Kind: m.Kind, Priority: m.Priority, Body: m.Body, SentAt: s.Now(), Task: m.Task, Private: m.Private, Prompt: m.Prompt,
	}
	if !m.Private { // a summary, a path or a check's output may hold what the task itself does not
		e.Body = a.policy.Screen(e.Body)
	}
	a.enqueue(s, a.store(s, e, "", ""), a.audience(&e), msg.Enqueue{Offer: m.Offer, Condition: m.Condition, Passive: m.Passive})
}

// store keeps e, and shows it to the console with why somebody did not get it.
func (a *Actor) store(s *engine.Step, e envelope.Envelope, dropped, undelivered string) *record.Message {
	stored := a.archive.add(s, e)
	stored.Undelivered = undelivered
	logged := event.Envelope{
		ID: e.ID, From: e.From, To: e.To, Priority: e.Priority, Hop: e.Hop, Kind: e.Kind,
		Task: e.Task, Private: e.Private, Dropped: dropped,
	}
	if !e.Private { // even the size says something about the text
		logged.Bytes = len(e.Body)
	}
	s.Emit(logged)
	s.Show(&stored.Envelope, undelivered)
	return stored
}

func (a *Actor) enqueue(s *engine.Step, stored *record.Message, to []envelope.PeerID, copied msg.Enqueue) {
	copied.Message = *stored
	for _, id := range to {
		if !copied.Passive {
			a.peers[id].queued++
		}
		a.archive.hold(stored.Seq)
		s.Send(msg.Peer(id), copied)
	}
}
