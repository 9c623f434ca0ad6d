// Package approval is the actor of the actions that wait for a person's consent.
package approval

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	maxPerPeer = 32
	maxDecided = 1024 // whose endings can still be asked for
	// maxAlwaysChars is the longest payload that a person is taken to have read well enough to allow for good.
	maxAlwaysChars = 600
)

// Settings is what the actor is told by its host.
type Settings struct {
	config.Approvals
	Unattended bool // every action is allowed, once
}

// Actor holds the open requests.
type Actor struct {
	settings Settings
	open     []*request
	decided  []*record.Decided // oldest first
}

// Stored is the part of the store that the actor is built from.
type Stored struct {
	Open    []*record.Permission
	Decided []*record.Decided
}

type request struct {
	record.Permission
	key  string
	call msg.Call
}

// New returns the actor. Nobody waits for the stored requests any more, so it drops them when it starts.
func New(settings Settings, stored Stored) *Actor {
	a := &Actor{settings: settings, decided: stored.Decided}
	for _, permission := range stored.Open {
		a.open = append(a.open, &request{Permission: *permission})
	}
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Request:
		a.serve(s, m)
	case msg.Started:
		for _, r := range a.take(s, func(*request) bool { return true }) {
			a.end(s, r, "withdrawn", control.Decision{})
		}
	case msg.DropApprovals:
		for _, r := range a.take(s, func(r *request) bool { return r.Peer == m.Peer }) {
			if m.Offline {
				s.Refuse(r.call, control.Errorf(control.CodeOffline, "%s went offline", r.Peer))
				r.call = 0
			}
			a.end(s, r, "withdrawn", control.Decision{Why: "the turn ended before a person decided"})
		}
	case msg.ApprovalOverdue:
		for _, r := range a.take(s, func(r *request) bool { return r.ID == m.ID }) {
			s.Mark(msg.MarkApprovalExpired)
			a.end(s, r, "expired", control.Decision{Why: fmt.Sprintf("nobody approved it within %d s, so it was cancelled", a.settings.TimeoutS)})
		}
	}
}

func (a *Actor) serve(s *engine.Step, m msg.Request) {
	switch command := m.Command.(type) {
	case control.AskApproval:
		a.ask(s, m, command)
	case control.Permit:
		a.permit(s, m.Call, command)
	case control.Settle:
		a.settle(s, m.Call, command)
	case control.WithdrawApproval:
		for _, r := range a.take(s, func(r *request) bool { return r.Peer == m.Caller.Peer && r.key == command.Key }) {
			a.end(s, r, "withdrawn", control.Decision{Why: "it was withdrawn"})
		}
		s.Reply(m.Call, control.Done{})
	}
}

func (a *Actor) ask(s *engine.Step, m msg.Request, ask control.AskApproval) {
	peer, tool := m.Caller.Peer, envelope.Clip(envelope.OneLine(ask.Tool), 60)
	if m.Caller.Private && !slices.Contains([]string{"write", "edit", "bash", "git"}, tool) {
		tool = "a tool" // the model may have chosen the name
	}
	if ask.Preapproved || a.settings.Unattended {
		s.Logf("APPROVAL", "%s may use %s unasked", peer, tool)
		s.Reply(m.Call, control.Decision{Choice: record.AllowOnce})
		return
	}
	own := slices.DeleteFunc(slices.Clone(a.open), func(r *request) bool { return r.Peer != peer })
	if at := slices.IndexFunc(own, func(r *request) bool { return r.key == ask.Key && r.Payload == ask.Payload }); at >= 0 {
		s.Refuse(own[at].call, control.Errorf(control.CodeStale, "a later request waits for this decision"))
		own[at].call = m.Call
		return
	}
	if len(own) >= maxPerPeer || len(ask.Payload) > control.MaxPayloadBytes {
		s.Reply(m.Call, control.Decision{Why: fmt.Sprintf("a person is asked %d things at a time at most, of %d KiB each", maxPerPeer, control.MaxPayloadBytes>>10)})
		return
	}

	timeout := time.Duration(a.settings.TimeoutS) * time.Second
	r := &request{key: ask.Key, call: m.Call, Permission: record.Permission{
		ID: s.NewID()[:8], Peer: peer, Tool: tool, Payload: ask.Payload, Private: m.Caller.Private,
		Options: []record.ChoiceKind{record.AllowOnce, record.RejectOnce}, AskedAt: s.Now(), ExpiresAt: s.Now().Add(timeout),
	}}
	if ask.Always && ask.Payload != "" && utf8.RuneCountInString(ask.Payload) <= maxAlwaysChars {
		r.Options = slices.Insert(r.Options, 1, record.AllowAlways)
	}
	a.open = append(a.open, r)
	s.Put(&r.Permission)
	s.Emit(event.Approval{ID: r.ID, Peer: peer, Event: "asked"})
	s.After(timeout, msg.ApprovalOverdue{ID: r.ID})
	s.Send(msg.Peer(peer), msg.Approving{Open: true})
	text := fmt.Sprintf("%s asks to use %s; see `ahub permit %s`", peer, tool, r.ID)
	if s.Ask(r.Public(), text); a.settings.Notify {
		s.Start(msg.Announce{Text: text})
	}
}

func (a *Actor) permit(s *engine.Step, call msg.Call, permit control.Permit) {
	at := slices.IndexFunc(a.open, func(r *request) bool { return strings.EqualFold(r.ID, permit.ID) })
	if at < 0 {
		s.Refuse(call, control.UnknownApproval(permit.ID))
		return
	}
	r := a.open[at]
	if !slices.Contains(r.Options, permit.Choice) {
		s.Refuse(call, control.Refusef("approval %s has no option %q; choose from %v", r.ID, envelope.Clip(string(permit.Choice), 40), r.Options))
		return
	}
	a.decide(s, r.ID, permit.Choice, "")
	s.Reply(call, control.Permitted{Peer: r.Peer, Tool: r.Tool, Choice: permit.Choice})
}

func (a *Actor) settle(s *engine.Step, call msg.Call, settle control.Settle) {
	choice := record.RejectOnce
	if settle.Allow {
		choice = record.AllowOnce
	}
	key := record.Hash(settle.Key)
	switch {
	case settle.Key != "" && slices.ContainsFunc(a.decided, func(d *record.Decided) bool { return d.KeyHash == key && d.ID != settle.ID }):
		s.Refuse(call, control.Errorf(control.CodeMalformed, "that key was used for another approval; give each its own"))
		return
	case settle.Allow && slices.ContainsFunc(a.open, func(r *request) bool { return r.ID == settle.ID && r.Private }):
		s.Refuse(call, control.Errorf(control.CodeMalformed, "a cockpit can only deny what a PII turn asks; read and allow it with `ahub permit %s`", settle.ID))
		return
	}
	open := a.decide(s, settle.ID, choice, envelope.Clip(envelope.OneLine(settle.Reason), 500))
	if open {
		ended := a.decided[len(a.decided)-1]
		ended.KeyHash = key
		s.Put(ended)
	}
	for _, decided := range slices.Backward(a.decided) {
		if decided.ID == settle.ID {
			s.Reply(call, control.Settled{Decided: *decided, Already: !open})
			return
		}
	}
	s.Refuse(call, control.UnknownApproval(settle.ID))
}

// decide reports whether the request was still open.
func (a *Actor) decide(s *engine.Step, id string, choice record.ChoiceKind, reason string) (open bool) {
	for _, r := range a.take(s, func(r *request) bool { return r.ID == id }) {
		if open = true; choice.Allows() {
			a.end(s, r, "allowed", control.Decision{Choice: choice})
		} else {
			a.end(s, r, "denied", control.Decision{Choice: choice, Why: strings.TrimSuffix("a person denied it: "+reason, ": ")})
		}
	}
	return open
}

// take removes and returns the chosen requests.
func (a *Actor) take(s *engine.Step, chosen func(*request) bool) (taken []*request) {
	a.open = slices.DeleteFunc(a.open, func(r *request) bool {
		if chosen(r) {
			taken = append(taken, r)
		}
		return chosen(r)
	})
	for _, r := range taken {
		s.Send(msg.Peer(r.Peer), msg.Approving{Open: slices.ContainsFunc(a.open, func(other *request) bool { return other.Peer == r.Peer })})
	}
	return taken
}

func (a *Actor) end(s *engine.Step, r *request, how string, decision control.Decision) {
	decided := &record.Decided{ID: r.ID, Choice: decision.Choice, At: s.Now()}
	if last := len(a.decided) - 1; last >= 0 {
		decided.Seq = a.decided[last].Seq + 1
	}
	if a.decided = append(a.decided, decided); len(a.decided) > maxDecided {
		s.Delete(a.decided[0].Key())
		a.decided = a.decided[1:]
	}
	s.Put(decided)
	s.Delete(r.Key())
	s.Emit(event.Approval{ID: r.ID, Peer: r.Peer, Event: how})
	s.Noticef("APPROVAL", "approval %s (%s, %s): %s", r.ID, r.Peer, r.Tool, how)
	s.Reply(r.call, decision)
}
