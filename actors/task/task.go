// Package task is the actor of one task, from its proposal until it is approved or cancelled.
package task

import (
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Settings is what every task of a hub shares.
type Settings struct {
	Checks    config.Checks
	TurnFree  bool
	Snapshots bool // what each turn changes is recorded
}

// Actor is one task.
type Actor struct {
	settings *Settings
	task     record.Task
	entries  []record.HistoryEntry // those that the board has yet to hear of
	amended  bool                  // it has changed with no entry
	worker   envelope.PeerID       // its owner, while it is in progress
}

// New returns the actor of a new or stored task.
func New(settings *Settings, task record.Task) *Actor {
	return &Actor{settings: settings, task: task, worker: task.Worker()}
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Opened:
		a.open(s, m)
	case msg.Request:
		if refusal := a.serve(s, msg.Cause{Call: m.Call, By: m.Caller.Peer}, m.Command); refusal != nil {
			s.Refuse(m.Call, refusal)
		}
	case msg.Unblocked:
		a.task.Blocked = false
		a.record(s, envelope.Hub, record.TaskReady, "")
	case msg.Relocated:
		a.task.WorkTree = m.WorkTree
	case msg.OwnerFound:
		a.move(s, m)
	case msg.ReviewerFound:
		a.submit(s, m)
	case msg.OfferUndeliverable:
		if a.task.State.Open() && a.task.Owner == m.Peer {
			a.findOwner(s, msg.Move{Cause: msg.Cause{By: envelope.Hub}, Event: record.TaskEscalated, Note: "its offer was undeliverable to " + string(m.Peer)})
		}
	case msg.ReviewerReplaced:
		a.replaceReviewer(s, m)
	case msg.Dispatched:
		a.dispatched(s, m)
	case msg.Instruct:
		a.instruct(s, m)
	case msg.Classified:
		a.classify(s, m)
	case msg.Answered:
		if a.task.PII {
			a.record(s, m.By, record.TaskAnswered, m.Text)
		}
	case msg.Verdict:
		a.verdict(s, m)
	case msg.Unresolved:
		a.unresolved(s, m.Why)
	case msg.Checked:
		a.checked(s, m)
	case msg.Started:
		if check := a.task.Check; check != nil && (check.Intent.Run != s.Run() || check.Intent.Status == record.IntentSent) {
			a.checked(s, msg.Checked{Entry: check.Entry, Interrupted: true, Outcome: "the hub stopped while it ran"})
		}
	case msg.AskStanding:
		s.Send(msg.Peer(m.Peer), msg.Standing{Task: a.task.ID, Owner: a.task.Owner, State: a.task.State})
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
	t.Updated = s.Now()
	entry := record.HistoryEntry{Task: t.ID, N: t.Entries, At: s.Now(), By: by, Event: what, Owner: t.Owner, Note: note}
	a.entries = append(a.entries, entry)
	s.Put(entry)
	s.Emit(event.Task{ID: t.ID, Event: what, By: by, State: t.State, Owner: t.Owner, Reviewer: t.Reviewer, Class: t.Class, PII: t.PII})
	s.Noticef("TASK", "%s (%s by %s)", t.Line(), what, by)
	if worker := t.Worker(); worker != a.worker && a.settings.Snapshots {
		a.worker = worker
		s.Send(msg.Turns, msg.Working{Task: t.ID, Owner: worker})
	}
}

// save stores the task and tells the board. It comes before any question to the board.
func (a *Actor) save(s *engine.Step) {
	if len(a.entries) == 0 && !a.amended {
		return
	}
	s.Put(&a.task)
	s.Send(msg.Board, msg.TaskChanged{Task: a.task, Entries: a.entries})
	a.entries, a.amended = nil, false
	if a.task.State.Finished() {
		s.Delete(record.LiveTaskKey(a.task.ID))
		s.Stop()
	}
}

func (a *Actor) askBoard(s *engine.Step, question msg.Message) {
	a.save(s)
	s.Send(msg.Board, question)
}

func (a *Actor) reply(s *engine.Step, cause msg.Cause, remarks ...string) {
	s.Reply(cause.Call, msg.ResultOf(&a.task, append(remarks, cause.Remark)...))
}

func (a *Actor) news(to envelope.PeerID, priority envelope.Priority, body string) msg.Notify {
	return msg.Notify{To: to, Kind: envelope.KindTask, Priority: priority, Body: body, Task: a.task.ID, Private: a.task.PII}
}

// tell sends a peer news of the task, unless that peer caused it.
func (a *Actor) tell(s *engine.Step, cause msg.Cause, to envelope.PeerID, priority envelope.Priority, body string) {
	if t := &a.task; t.PII && t.State.Open() { // each PII turn starts from nothing
		body = paragraphs(body, labelled("The task", t.Title), t.Detail, refsText(t.Refs))
	}
	if to != "" && to != cause.By {
		s.Send(msg.Bus, a.news(to, priority, body))
	}
}

// withdraw takes the task back from a peer, which is told so unless it caused that.
func (a *Actor) withdraw(s *engine.Step, cause msg.Cause, from envelope.PeerID, why, body string) {
	if from == "" || from.Reserved() {
		return
	}
	withdraw := msg.Withdraw{Task: a.task.ID, Why: why, Unbegun: a.task.State != record.InProgress}
	if from != cause.By {
		withdraw.News = a.news(from, envelope.Important, body)
	}
	s.Send(msg.Peer(from), withdraw)
}
