package task

import (
	"fmt"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const nobodyFree = "No peer can take it now, so it has no owner."

func (a *Actor) open(s *engine.Step, m msg.Opened) {
	a.record(s, m.By, record.TaskProposed, "")
	if m.Placement.Owner == "" {
		a.reply(s, m.Cause, nobodyFree)
		return
	}
	a.assign(m.Placement)
	a.record(s, m.By, record.TaskAssigned, "")
	if a.task.Owner == m.By {
		a.start(s, m.By)
	} else {
		a.offer(s, "")
	}
	a.reply(s, m.Cause)
}

func (a *Actor) assign(placement msg.Placement) {
	t := &a.task
	t.State, t.Owner, t.Reviewer, t.WorkTree = record.Proposed, placement.Owner, placement.Reviewer, placement.WorkTree
}

func (a *Actor) start(s *engine.Step, by envelope.PeerID) {
	a.task.State = record.InProgress
	a.record(s, by, record.TaskAccepted, "")
}

func (a *Actor) offer(s *engine.Step, background string) {
	s.Send(msg.Bus, msg.Notify{
		To: a.task.Owner, Kind: envelope.KindTask, Priority: envelope.Important,
		Body: offerText(&a.task, background), Task: a.task.ID, Offer: true,
	})
}

// checkOwner refuses unless the task is open and by is its owner or the console.
func (a *Actor) checkOwner(by envelope.PeerID, verb string) *control.Error {
	switch t := &a.task; {
	case t.Owner == "":
		return control.Refusef("task #%d has no owner, so nobody can %s it", t.ID, verb)
	case by != t.Owner && by != envelope.User:
		return control.Refusef("task #%d belongs to %s; only its owner can %s it", t.ID, t.Owner, verb)
	case !t.State.Open():
		return control.Refusef("task #%d is %s already; wait for the verdict of %s", t.ID, t.State, t.Reviewer)
	}
	return nil
}

func (a *Actor) accept(s *engine.Step, cause msg.Cause, accept control.Accept) *control.Error {
	if refusal := a.checkOwner(cause.By, "accept"); refusal != nil {
		return refusal
	}
	if !accept.Plan.Empty() {
		a.task.Plan = accept.Plan
	}
	if a.task.State != record.InProgress || !accept.Plan.Empty() {
		a.start(s, cause.By)
	}
	a.reply(s, cause)
	return nil
}

func (a *Actor) decline(s *engine.Step, cause msg.Cause, decline control.Decline) *control.Error {
	if refusal := a.checkOwner(cause.By, "decline"); refusal != nil {
		return refusal
	}
	t := &a.task
	t.State, t.Decliners = record.Proposed, append(slices.Clone(t.Decliners), t.Owner)
	a.record(s, cause.By, record.TaskDeclined, decline.Reason)
	note := string(t.Owner) + " declined it"
	if decline.Reason != "" {
		note += ": " + decline.Reason
	}
	a.findOwner(s, cause, record.TaskReassigned, note)
	return nil
}

func (a *Actor) findOwner(s *engine.Step, cause msg.Cause, as record.TaskEvent, note string) {
	s.Send(msg.Board, msg.FindOwner{Cause: cause, Task: a.task, Event: as, Note: note})
}

// move hands the task to the owner that the board found. With none, a declined task is left
// without an owner, and any other stays where it is.
func (a *Actor) move(s *engine.Step, m msg.OwnerFound) {
	t, former := &a.task, a.task.Owner
	if m.Placement.Owner == "" && m.Event == record.TaskEscalated {
		s.Noticef("TASK", "task #%d stays with %s, since no other peer can take it: %s", t.ID, former, m.Note)
		a.reply(s, m.Cause)
		return
	}
	a.withdraw(s, former, "has moved")
	if t.State == record.InProgress {
		a.tell(s, m.Cause, former, envelope.Important, fmt.Sprintf("Task #%d is no longer yours; stop working on it.", t.ID))
	}
	a.assign(m.Placement)
	if t.Owner == "" {
		a.record(s, m.By, record.TaskUnassigned, m.Note)
		a.reply(s, m.Cause, nobodyFree)
		return
	}
	t.Rejections = 0
	a.record(s, m.By, m.Event, m.Note)
	a.offer(s, m.Note)
	a.reply(s, m.Cause)
}

func (a *Actor) cancel(s *engine.Step, cause msg.Cause, cancel control.Cancel) {
	t, inReview := &a.task, a.task.State == record.InReview
	t.State = record.Cancelled
	a.record(s, cause.By, record.TaskCancelled, cancel.Reason)
	news := paragraphs(fmt.Sprintf("Task #%d was cancelled; stop working on it.", t.ID), labelled("Reason", cancel.Reason))
	a.withdraw(s, t.Owner, "was cancelled")
	a.tell(s, cause, t.Owner, envelope.Important, news)
	if inReview {
		a.withdraw(s, t.Reviewer, "was cancelled")
		a.tell(s, cause, t.Reviewer, envelope.Important, news)
	}
	a.reply(s, cause)
}
