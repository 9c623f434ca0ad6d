package cohort

import (
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// maxHeldBytes keeps a cohort's record, and the round that lifts it, within one commit.
const maxHeldBytes = 96 << 10

func (a *Actor) hold(s *engine.Step, m msg.Hold) {
	c := &a.cohort
	size := len(m.Notice.Body)
	for _, held := range c.Held {
		size += len(held.Body)
	}
	if size > maxHeldBytes {
		a.lift(s, "too many notices were held")
	}
	if !c.Silent || c.Member(m.Notice.Task) == nil {
		s.Send(msg.Bus, m.Notice)
		return
	}
	held := record.HeldNotice{ID: s.NewID(), To: m.Notice.To, Task: m.Notice.Task, From: m.From, Body: m.Notice.Body}
	c.Held, a.changed = append(c.Held, held), true
	s.Mark(msg.MarkNoticeHeld)
	s.Logf("HELD", "notice %s of task #%d is held from %s", held.ID, held.From, held.To)
	a.dropStale(s)
}

// end takes the chosen notices out, each with its one ending, and returns them.
func (a *Actor) end(s *engine.Step, ending string, chosen func(record.HeldNotice) bool) (ended []record.HeldNotice) {
	a.cohort.Held = slices.DeleteFunc(a.cohort.Held, func(held record.HeldNotice) bool {
		if !chosen(held) {
			return false
		}
		ended, a.changed = append(ended, held), true
		s.Logf("HELD", "notice %s for %s ended with %s", held.ID, held.To, ending)
		return true
	})
	return ended
}

// dropStale discards the notices for owners that have left the tasks which those were about.
func (a *Actor) dropStale(s *engine.Step) {
	for _, held := range a.end(s, "a stale discard", func(held record.HeldNotice) bool {
		member := a.cohort.Member(held.Task)
		return member == nil || !member.Open || member.Owner != held.To
	}) {
		s.Mark(msg.MarkHeldWentStale)
		s.Emit(event.Stale{ID: held.ID, From: envelope.Hub, Peer: held.To, Task: held.Task})
	}
}
