package task

import (
	"cmp"
	"fmt"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func (a *Actor) open(s *engine.Step, m msg.Opened) {
	a.record(s, m.By, record.TaskProposed, "")
	switch {
	case m.Placement.Owner != "":
		a.handTo(s, m.Move, m.Placement)
		if m.Ground == msg.Claimed {
			a.start(s, m.By)
			a.askBoard(s, msg.Survey{Cause: m.Cause, Task: a.task.ID})
		}
	case a.task.Blocked:
		a.record(s, envelope.Hub, record.TaskBlocked, "")
		a.reply(s, m.Cause, "No owner yet: "+m.Placement.Why+".")
	case a.task.Triaging:
		a.reply(s, m.Cause, "No owner yet: a model is picking its class.")
	default:
		a.strand(s, m.Cause, m.Placement)
	}
}

func (a *Actor) classify(s *engine.Step, m msg.Classified) {
	t := &a.task
	if !t.Triaging {
		return
	}
	if t.Triaging = false; m.Class == "" {
		a.record(s, envelope.Hub, record.TaskClassDefaulted, m.Why)
		return
	}
	t.Class = m.Class
	a.record(s, envelope.Hub, record.TaskTriaged, "")
}

func (a *Actor) strand(s *engine.Step, cause msg.Cause, placement msg.Placement) {
	a.task.Reviewer = placement.Reviewer
	s.Noticef("TASK", "task #%d has no owner: %s", a.task.ID, placement.Why)
	a.reply(s, cause, "No owner yet: "+placement.Why+".")
}

// handTo gives the task its next owner, and an offer unless that peer asked for it.
func (a *Actor) handTo(s *engine.Step, move msg.Move, placement msg.Placement) {
	t := &a.task
	t.State, t.Owner, t.Reviewer, t.WorkTree = record.Proposed, placement.Owner, placement.Reviewer, placement.WorkTree
	t.Rejections, t.Triaging, t.OwnedSince = 0, false, t.Entries+1
	a.record(s, move.By, move.Event, move.Note)
	if move.Ground != msg.Claimed {
		a.askBoard(s, msg.Survey{Cause: move.Cause, Task: t.ID, Offer: offerText(t, move.Note), NextSteps: nextSteps(t)})
	}
	if len(t.Prompts) > 0 {
		a.planInstructions(s, "Earlier instructions", t.Prompts...)
	}
}

func (a *Actor) start(s *engine.Step, by envelope.PeerID) {
	a.task.Triaging = false
	a.task.State = record.InProgress
	a.outdateCheck()
	a.record(s, by, record.TaskAccepted, "")
}

// checkOwner refuses unless the task is open and by is its owner or the console.
func (a *Actor) checkOwner(by envelope.PeerID, verb string) *control.Error {
	switch t := &a.task; {
	case by != t.Owner && by != envelope.User && t.Owner == "":
		return control.Refusef("task #%d has no owner; claim it with hub_task_accept before you %s it", t.ID, verb)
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
	newPlan := !accept.Plan.Empty()
	if newPlan {
		a.task.Plan = accept.Plan
	}
	if newPlan || a.task.State != record.InProgress {
		a.start(s, cause.By)
	}
	a.askBoard(s, msg.Survey{Cause: cause, Task: a.task.ID, NewPlan: newPlan})
	return nil
}

func (a *Actor) decline(s *engine.Step, cause msg.Cause, decline control.Decline) *control.Error {
	t := &a.task
	if refusal := a.checkOwner(cause.By, "decline"); refusal != nil {
		return refusal
	}
	if t.Owner == "" {
		return control.Refusef("task #%d has no owner who could decline it; `ahub task cancel` ends it", t.ID)
	}
	a.release(s, cause, "was declined")
	if t.State = record.Proposed; !slices.Contains(t.Decliners, t.Owner) {
		t.Decliners = append(slices.Clone(t.Decliners), t.Owner)
	}
	a.record(s, cause.By, record.TaskDeclined, decline.Reason)
	a.findOwner(s, msg.Move{
		Cause: cause, Ground: msg.Declined, Event: record.TaskReassigned,
		Note: fmt.Sprintf("%s declined it: %s", t.Owner, cmp.Or(decline.Reason, "no reason given")),
	})
	return nil
}

// release takes the task from its owner.
func (a *Actor) release(s *engine.Step, cause msg.Cause, why string) {
	a.outdateCheck()
	a.withdraw(s, cause, a.task.Owner, why, fmt.Sprintf("Task #%d %s and is no longer yours; stop working on it.", a.task.ID, why))
}

func (a *Actor) findOwner(s *engine.Step, move msg.Move) {
	a.askBoard(s, msg.FindOwner{Move: move, Task: a.task})
}

// move hands the task to the owner that the board found. With none, a declined task is left
// without an owner, and an escalated one stays where it is.
func (a *Actor) move(s *engine.Step, m msg.OwnerFound) {
	t, next := &a.task, m.Placement.Owner
	switch {
	case next == "" && m.Ground != msg.Declined:
		s.Mark(msg.MarkNotEscalated)
		s.Noticef("TASK", "task #%d is not escalated, and stays with %s: %s", t.ID, t.Owner, m.Placement.Why)
		if m.Ground == msg.Rejected {
			a.returnForChanges(s, m.Cause)
		}
	case next == "":
		t.Owner, t.Reviewer, t.Rejections = "", "", 0
		a.record(s, m.By, record.TaskUnassigned, "")
		a.strand(s, m.Cause, m.Placement)
	case t.Owner == "":
		a.outdateCheck()
		m.Event = record.TaskAssigned
		a.handTo(s, m.Move, m.Placement)
	default:
		if m.Ground != msg.Declined {
			a.release(s, msg.Cause{}, fmt.Sprintf("was %s to %s", m.Event, next))
		}
		if m.Ground == msg.Rejected {
			m.By = envelope.Hub // the rule moves it, not the reviewer
		}
		a.handTo(s, m.Move, m.Placement)
	}
}

func (a *Actor) cancel(s *engine.Step, cause msg.Cause, cancel control.Cancel) {
	t := &a.task
	news := paragraphs(fmt.Sprintf("Task #%d was cancelled; stop working on it.", t.ID), labelled("Reason", cancel.Reason))
	a.withdraw(s, cause, t.Owner, "was cancelled", news)
	if t.State == record.InReview {
		a.withdraw(s, cause, t.Reviewer, "was cancelled", news)
	}
	t.State, t.Check = record.Cancelled, nil
	a.record(s, cause.By, record.TaskCancelled, cancel.Reason)
	a.reply(s, cause)
}
