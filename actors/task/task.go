// Package task is the actor of one task, from its proposal until it is approved or cancelled.
package task

import (
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Actor is one task.
type Actor struct {
	task    record.Task
	changed bool
}

// New returns the actor of a new or stored task.
func New(task record.Task) *Actor { return &Actor{task: task} }

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Opened:
		a.open(s, m)
	case msg.Request:
		if refusal := a.serve(s, msg.Cause{Call: m.Call, By: m.Caller.Peer}, m.Command); refusal != nil {
			s.Refuse(m.Call, refusal)
		}
	case msg.OwnerFound:
		a.move(s, m)
	case msg.ReviewerFound:
		a.submit(s, m)
	case msg.OfferUndeliverable:
		if a.task.State.Open() && a.task.Owner == m.Peer {
			a.findOwner(s, msg.Cause{By: envelope.Hub}, record.TaskEscalated, "its offer was undeliverable to "+string(m.Peer))
		}
	}
	a.save(s)
}

func (a *Actor) serve(s *engine.Step, cause msg.Cause, command control.Command) *control.Error {
	switch command := command.(type) {
	case control.Accept:
		return a.accept(s, cause, command)
	case control.Decline:
		return a.decline(s, cause, command)
	case control.Finish:
		return a.finish(s, cause, command)
	case control.Review:
		return a.review(s, cause, command)
	case control.Cancel:
		a.cancel(s, cause, command)
	}
	return nil
}

// record adds an entry to the history, once the task is as that event leaves it.
func (a *Actor) record(s *engine.Step, by envelope.PeerID, what record.TaskEvent, note string) {
	t := &a.task
	t.Entries++
	t.Updated, a.changed = s.Now(), true
	s.Put(record.HistoryEntry{Task: t.ID, N: t.Entries, At: s.Now(), By: by, Event: what, Note: note})
	s.Emit(event.Task{ID: t.ID, Event: what, By: by, State: t.State, Owner: t.Owner, Reviewer: t.Reviewer, Class: t.Class})
	s.Noticef("TASK", "%s (%s by %s)", t.Line(), what, by)
}

func (a *Actor) save(s *engine.Step) {
	if !a.changed {
		return
	}
	a.changed = false
	s.Put(&a.task)
	s.Send(msg.Board, msg.TaskChanged{Task: a.task})
	if a.task.State.Finished() {
		s.Delete(record.LiveTaskKey(a.task.ID))
		s.Stop()
	}
}

func (a *Actor) reply(s *engine.Step, cause msg.Cause, remarks ...string) {
	s.Reply(cause.Call, msg.ResultOf(&a.task, remarks...))
}

// tell sends a peer news of the task, unless that peer caused it.
func (a *Actor) tell(s *engine.Step, cause msg.Cause, to envelope.PeerID, priority envelope.Priority, body string) {
	if to != "" && to != cause.By {
		s.Send(msg.Bus, msg.Notify{To: to, Kind: envelope.KindTask, Priority: priority, Body: body, Task: a.task.ID})
	}
}

func (a *Actor) withdraw(s *engine.Step, from envelope.PeerID, why string) {
	if from != "" && !from.Reserved() {
		s.Send(msg.Peer(from), msg.Withdraw{Task: a.task.ID, Why: why})
	}
}
