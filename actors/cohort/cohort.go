// Package cohort is the actor of the owners of overlapping tasks. While it is silent they send each
// other nothing, and the last of them to finish checks its work against the others'.
package cohort

import (
	"fmt"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const crowded = 32

// Actor is one cohort.
type Actor struct {
	cohort      record.Cohort
	turnFree    bool
	formed      bool
	changed     bool
	inTurn      map[envelope.PeerID]bool
	lastRequest string // not stored, since it holds text of files
	fence       *fence // the done that waits for a look at the files
}

// New returns the actor of a stored cohort, or of one without members that its first Join forms.
func New(turnFree bool, stored record.Cohort) *Actor {
	return &Actor{cohort: stored, turnFree: turnFree, formed: len(stored.Members) > 0, inTurn: map[envelope.PeerID]bool{}}
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Started:
		if m.Restart {
			a.lift(s, "the hub restarted")
		}
		for _, owner := range a.cohort.Owners() {
			a.enrol(s, owner)
		}
	case msg.Join:
		a.join(s, m)
	case msg.Merge:
		a.mergeInto(s, m.Into)
	case msg.MemberChanged:
		a.update(s, m)
	case msg.Activity:
		a.inTurn[m.Peer] = m.InTurn
	case msg.Vanished:
		if slices.ContainsFunc(a.cohort.Members, func(member record.Member) bool { return member.Owner == m.Peer && !member.Settled }) {
			a.lift(s, fmt.Sprintf("the context path of %s was lost", m.Peer))
		}
	case msg.Wrote:
		a.wrote(m)
	case msg.Lift:
		a.lift(s, m.Why)
	case msg.Hold:
		a.hold(s, m)
	case msg.Intend:
		a.intend(s, m)
	case msg.Target:
		a.target(s, m)
	}
	a.settle()
	a.publish(s)
}

// enrol takes an owner to be in a turn until it says otherwise, since settling is never undone.
func (a *Actor) enrol(s *engine.Step, owner envelope.PeerID) {
	if _, enrolled := a.inTurn[owner]; !enrolled {
		a.inTurn[owner] = true
		s.Send(msg.Peer(owner), msg.Enrol{Cohort: a.cohort.ID})
	}
}

func (a *Actor) join(s *engine.Step, m msg.Join) {
	c := &a.cohort
	for _, member := range m.Members {
		if c.Member(member.Task) == nil {
			c.Members = append(c.Members, member)
			a.enrol(s, member.Owner)
		}
	}
	c.Held = append(c.Held, m.Held...)
	a.revise()
	if !a.formed {
		a.formed, c.Silent = true, m.Loud == ""
		a.announce(s, "formed", m.Loud)
		return
	}
	a.announce(s, "joined", "")
	if m.Loud != "" {
		a.lift(s, m.Loud)
	}
}

// mergeInto hands everything over. The board has lifted both first unless both are silent.
func (a *Actor) mergeInto(s *engine.Step, other record.CohortID) {
	c := &a.cohort
	s.Send(msg.Cohort(other), msg.Join{Members: c.Members, Held: c.Held})
	c.Members, c.Held, a.changed = nil, nil, true
}

func (a *Actor) revise() {
	a.cohort.Revision++
	a.changed = true
}

func (a *Actor) announce(s *engine.Step, what, why string) {
	c := &a.cohort
	announced := event.Cohort{ID: c.ID, Event: what, Silent: c.Silent, Owners: c.Owners()}
	for _, m := range c.Members {
		announced.Tasks = append(announced.Tasks, m.Task)
	}
	s.Emit(announced)
	if !a.turnFree {
		return
	}
	state := "silent"
	if !c.Silent {
		state = "not silent"
	}
	if why != "" {
		state += ", since " + why
	}
	s.Noticef("COHORT", "cohort %d %s: tasks %v of %s; %s", c.ID, what, announced.Tasks, envelope.JoinPeers(announced.Owners), state)
}

func (a *Actor) update(s *engine.Step, m msg.MemberChanged) {
	c, now := &a.cohort, m.Member
	member := c.Member(now.Task)
	if member == nil {
		return
	}
	a.changed = true
	switch {
	case now.Owner == "":
		c.Members = slices.DeleteFunc(c.Members, func(other record.Member) bool { return other.Task == now.Task })
		a.revise()
	case now.Owner != member.Owner:
		*member = now
		a.enrol(s, now.Owner)
		a.revise()
		if a.announce(s, "joined", ""); m.Loud != "" {
			a.lift(s, m.Loud)
		}
	default:
		if member.Settled {
			now.Work.Edited = member.Work.Edited // what it edits from here on is new work
		}
		if member.Open, member.Work = now.Open, now.Work; m.Withdrawn && member.Intent {
			member.Intent, member.Stopped = false, false
			a.revise()
		}
	}
	a.dropStale(s)
}

func (a *Actor) intends(task envelope.TaskID) bool {
	member := a.cohort.Member(task)
	return member != nil && member.Intent
}

// wrote adds files to the target for each unsettled member of a peer. Too many stand for the whole tree.
func (a *Actor) wrote(m msg.Wrote) {
	const roomBytes = 2000
	for i := range a.cohort.Members {
		member := &a.cohort.Members[i]
		for _, path := range m.Paths {
			if member.Owner != m.Peer || member.Settled || slices.Contains(member.Wrote, path) || slices.Contains(member.Wrote, ".") {
				continue
			}
			if member.Wrote, a.changed = append(slices.Clip(member.Wrote), path), true; len(strings.Join(member.Wrote, "")) > roomBytes {
				member.Wrote = []string{"."}
			}
		}
	}
}

// settle records who has stopped. A cohort ends when all have, or when one owner is left alone in it.
func (a *Actor) settle() {
	c := &a.cohort
	for i := range c.Members {
		m := &c.Members[i]
		if inTurn, heard := a.inTurn[m.Owner]; inTurn || !heard {
			continue
		}
		if m.Intent && !m.Stopped || !m.Open && !m.Settled {
			m.Stopped, m.Settled, a.changed = m.Stopped || m.Intent, m.Settled || !m.Open, true
		}
	}
	done := func(m record.Member) bool { return m.Settled && !m.Open }
	if !c.Silent && len(c.Members) > crowded { // makes room, where one long task outlasts many short ones
		a.changed = a.changed || slices.ContainsFunc(c.Members, done)
		c.Members = slices.DeleteFunc(c.Members, done)
	}
	alone := len(c.Members) == 1 && !c.Silent
	if alone || !slices.ContainsFunc(c.Members, func(m record.Member) bool { return !done(m) }) {
		c.Members, a.changed = nil, true
	}
}

func (a *Actor) publish(s *engine.Step) {
	if !a.changed {
		return
	}
	a.changed = false
	c := a.cohort
	c.Members, c.Held, c.Integration = slices.Clone(c.Members), nil, nil
	changed := msg.CohortChanged{Cohort: c}
	s.Send(msg.Board, changed)
	if s.Send(msg.Facts, changed); a.turnFree {
		s.Send(msg.Bus, changed)
	}
	if len(c.Members) > 0 {
		s.Put(&a.cohort)
		return
	}
	if f := a.fence; f != nil && f.Checked {
		a.rule(s, f.Intend, record.TaskCheckLate, "its cohort changed")
	} else if f != nil {
		s.Refuse(f.Call, askAgain)
	}
	s.Delete(c.Key())
	s.Stop()
}

// lift ends the silence, and gives every member that is still at work what was held for it.
func (a *Actor) lift(s *engine.Step, why string) {
	c := &a.cohort
	if !c.Silent {
		return
	}
	if i := c.Integration; i != nil && i.State == record.IntegrationRequested && a.intends(i.Task) {
		i.State = record.IntegrationUnresolved
		s.Send(msg.Task(i.Task), msg.Unresolved{Why: why})
	}
	c.Silent, c.Lifted = false, why
	a.revise()
	a.announce(s, "lifted", why)
	a.dropStale(s)
	for _, m := range c.Members {
		if !m.Open {
			continue
		}
		body := fmt.Sprintf("Task #%d: silence between the owners of overlapping tasks is lifted, since %s. "+
			"Settle overlaps with hub_send again.", m.Task, why)
		for _, held := range a.end(s, "the lift notice", func(held record.HeldNotice) bool { return held.Task == m.Task }) {
			body += "\n" + held.Body
		}
		s.Send(msg.Bus, msg.Notify{
			To: m.Owner, Kind: envelope.KindTask, Priority: envelope.Important, Task: m.Task, Body: body, Condition: record.Condition{Task: m.Task},
		})
	}
}
