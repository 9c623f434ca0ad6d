package board

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func (a *Actor) require(peer envelope.PeerID, capability config.Capability) *control.Error {
	if a.Config.Allows(peer, capability) {
		return nil
	}
	return control.Lacks(peer, string(capability))
}

// screen reports whether texts hold PII. It refuses if the patterns in force cannot tell.
func (a *Actor) screen(texts ...string) (pii bool, refusal *control.Error) {
	if pii = a.Policy.Sensitive(texts...); !pii && a.Policy.Unscreened != "" {
		return false, control.Refusef("this text cannot be screened for PII: %s", a.Policy.Unscreened)
	}
	return pii, nil
}

func planTexts(p record.Plan) []string {
	return slices.Concat(p.Paths, p.Symbols, p.Signatures, p.InsertionPoints)
}

// propose makes every check before its first write.
func (a *Actor) propose(s *engine.Step, cause msg.Cause, p control.Propose, unclassed bool) (refusal *control.Error) {
	if refusal = cmp.Or(a.checkProposal(cause.By, p), a.awaitPaths(cause.By)); refusal != nil {
		return refusal
	}
	task := record.Task{
		ID: a.board.LastTask + 1, Title: p.Title, Detail: p.Detail, Class: p.Class, State: record.Proposed,
		Refs: p.Refs, Plan: p.Plan, Deps: p.After, Urgent: p.Urgent, Created: s.Now(),
	}
	task.Blocked = len(a.waitsFor(&task)) > 0
	if task.PII, refusal = a.screen(append(planTexts(p.Plan), p.Title, p.Detail)...); refusal != nil {
		return refusal
	}
	placement, refusal := a.place(s, &task, wish{named: p.Owner})
	if refusal != nil {
		return refusal
	}
	if task.Triaging = unclassed && a.wantsTriage(&task, p.Owner != ""); task.Triaging {
		placement.Owner = ""
		s.Start(msg.Triage{Task: task.ID, Title: task.Title, Detail: task.Detail})
	}
	a.board.LastTask = task.ID
	a.weigh(&task, 1)
	a.live = append(a.live, &card{Task: task, footprint: record.Footprint{Task: task.ID}})
	s.Put(a.board)
	s.Spawn(msg.Task(task.ID), a.NewTask(task))
	opened := msg.Opened{Move: msg.Move{Cause: cause, Event: record.TaskAssigned}, Placement: placement}
	if p.Owner == cause.By {
		opened.Ground = msg.Claimed
	}
	s.Send(msg.Task(task.ID), opened)
	if placement.Owner == "" {
		a.planSweep(s)
	}
	return nil
}

func (a *Actor) checkProposal(by envelope.PeerID, p control.Propose) *control.Error {
	if len(a.live) >= MaxLiveTasks {
		return control.Refusef("the board has %d unfinished tasks, which is its limit; finish or cancel some", MaxLiveTasks)
	}
	for _, id := range p.After {
		if !a.exists(id) {
			return control.UnknownTask(id)
		}
		if a.cancelled[id] {
			return control.Refusef("task #%d was cancelled, so nothing can come after it; leave it out", id)
		}
	}
	if refusal := a.require(by, config.MayPropose); refusal != nil || p.Owner == "" || p.Owner == by {
		return refusal
	}
	return a.require(by, config.MayAssign)
}

// place routes a task, and refuses if a named owner cannot have it.
func (a *Actor) place(s *engine.Step, task *record.Task, w wish) (msg.Placement, *control.Error) {
	if _, known := a.peers[w.named]; w.named != "" && !known {
		return msg.Placement{}, control.UnknownPeer(w.named, slices.Sorted(maps.Keys(a.peers)))
	}
	placement := a.route(s, task, w).Placement
	if w.named != "" && placement.Owner == "" {
		return placement, control.Refusef("%s cannot own the task: %s", w.named, placement.Why)
	}
	return placement, nil
}

// change handles what needs routing, and leaves the rest to the task.
func (a *Actor) change(s *engine.Step, r msg.Request, command control.TaskCommand) *control.Error {
	c, refusal := a.liveCard(command.Target())
	if refusal != nil {
		return refusal
	}
	cause := msg.Cause{Call: r.Call, By: r.Caller.Peer}
	if _, cancel := command.(control.Cancel); c.Blocked && !cancel {
		return control.Refusef("task #%d is blocked: %s", c.ID, a.blockage(&c.Task))
	}
	switch command := command.(type) {
	case control.Assign:
		if command.Peer == c.Owner {
			s.Reply(r.Call, msg.ResultOf(&c.Task))
			return nil
		}
		return a.move(s, c, msg.Move{Cause: cause, Event: record.TaskReassigned}, wish{named: command.Peer})
	case control.Escalate:
		move := msg.Move{Cause: cause, Event: record.TaskEscalated, Note: fmt.Sprintf("%s escalated it", cause.By)}
		return a.move(s, c, move, wish{escalate: true, former: c.Owner})
	case control.Accept:
		if refusal := a.admitAccept(s, c, cause.By, command); refusal != nil {
			return refusal
		}
	case control.Finish:
		if workTree := a.peers[c.Owner].WorkTree; workTree != c.WorkTree {
			s.Send(msg.Task(c.ID), msg.Relocated{WorkTree: workTree})
		}
	}
	s.Send(msg.Task(c.ID), r)
	return nil
}

func (a *Actor) move(s *engine.Step, c *card, move msg.Move, w wish) *control.Error {
	if !c.State.Open() {
		return control.Refusef("task #%d is %s, and only an open task changes hands; give a verdict on it first", c.ID, c.State)
	}
	placement, refusal := a.place(s, &c.Task, w)
	if refusal = cmp.Or(refusal, a.awaitPaths(move.By)); refusal != nil {
		return refusal
	}
	if placement.Owner == "" {
		return control.Refusef("task #%d stays where it is: %s", c.ID, placement.Why)
	}
	s.Send(msg.Task(c.ID), msg.OwnerFound{Move: move, Placement: placement})
	return nil
}

// admitAccept screens the plan, and lets a peer claim a task that has no owner.
func (a *Actor) admitAccept(s *engine.Step, c *card, by envelope.PeerID, accept control.Accept) *control.Error {
	if !c.PII && !accept.Plan.Empty() {
		pii, refusal := a.screen(planTexts(accept.Plan)...)
		if pii {
			refusal = control.Refusef("the plan matches a PII pattern, and task #%d is shown to every peer; leave that text out", c.ID)
		}
		if refusal != nil {
			return refusal
		}
	}
	if c.Owner != "" || by == envelope.User {
		return nil
	}
	return a.move(s, c, msg.Move{Cause: msg.Cause{By: by}, Ground: msg.Claimed}, wish{named: by, claim: true})
}

func (a *Actor) explain(s *engine.Step, call msg.Call, ask control.Explain) *control.Error {
	task := &record.Task{Class: ask.Class, PII: a.Policy.Sensitive(ask.Title)}
	var trace []string
	if ask.Task != 0 {
		c, refusal := a.liveCard(ask.Task)
		if refusal != nil {
			return refusal
		}
		task, trace = &c.Task, []string{c.Line() + "; routed afresh it would go as follows"}
	}
	d := a.route(s, task, wish{explain: true})
	trace = append(trace, d.trace...)
	if c := a.card(ask.Task); c != nil {
		trace = append(trace, a.explainSplit(*c, d.Owner)...)
	}
	s.Reply(call, control.Explanation{Owner: d.Owner, Reviewer: d.Reviewer, Trace: trace})
	return nil
}

// waitsFor returns the dependencies of a task that are not approved.
func (a *Actor) waitsFor(task *record.Task) (waiting []envelope.TaskID) {
	for _, id := range task.Deps {
		if a.cancelled[id] || a.card(id) != nil {
			waiting = append(waiting, id)
		}
	}
	return waiting
}

func (a *Actor) blockage(task *record.Task) string {
	var names []string
	for _, id := range a.waitsFor(task) {
		if a.cancelled[id] {
			return fmt.Sprintf("it waits for task #%d, which was cancelled; cancel it too, and propose it anew", id)
		}
		names = append(names, fmt.Sprintf("#%d", id))
	}
	return "it waits for the approval of " + strings.Join(names, ", ") + ", and gets an owner then"
}

func (a *Actor) warnDependants(s *engine.Step, cancelled envelope.TaskID) {
	var names []string
	for _, c := range a.live {
		if slices.Contains(c.Deps, cancelled) {
			names = append(names, fmt.Sprintf("#%d", c.ID))
		}
	}
	if len(names) > 0 {
		s.Noticef("TASK", "task #%d was cancelled, so what waits for it stays blocked: %s", cancelled, someOf(names))
	}
}

// someOf lists names, and past a handful counts the rest.
func someOf(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
