package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// dispatchWindow is how many dispatches are remembered, so that a repeat of one does nothing.
const dispatchWindow = 4096

func (a *Actor) dispatch(s *engine.Step, call msg.Call, command control.Dispatch) *control.Error {
	command.Prompt = strings.TrimSpace(command.Prompt)
	d := &record.Dispatch{
		KeyHash: record.Hash(command.Key), Digest: record.Hash(fmt.Sprintf("%q %d %q %s", command.Key, command.Task, command.Lane, command.Prompt)),
		Task: command.Task, At: s.Now(),
	}
	at := slices.IndexFunc(a.dispatches, func(earlier *record.Dispatch) bool { return earlier.KeyHash == d.KeyHash && earlier.Reason == "" })
	switch {
	case command.Key == "" || utf8.RuneCountInString(command.Prompt) > maxTextChars:
		return control.Errorf(control.CodeMalformed, "a dispatch needs a key, and a prompt of at most %d characters", maxTextChars)
	case at >= 0 && a.dispatches[at].Digest != d.Digest:
		return control.Errorf(control.CodeMalformed, "that key was used for another dispatch; give each its own")
	case at >= 0:
		s.Mark(msg.MarkDispatchRepeated)
		s.Reply(call, control.Dispatched{Dispatch: *a.dispatches[at]})
		return nil
	case !a.exists(command.Task):
		return control.UnknownTask(command.Task)
	}
	if refusal := a.awaitPaths(envelope.User); refusal != nil {
		return refusal
	}
	command.Lane = record.Class(word(string(command.Lane)))
	if d.Reason, d.Detail = a.barsDispatch(command); d.Reason == "" {
		a.launch(s, d, command)
	}
	a.noteDispatch(s, d)
	s.Reply(call, control.Dispatched{Dispatch: *d})
	return nil
}

func (a *Actor) barsDispatch(command control.Dispatch) (reason, detail string) {
	c := a.card(command.Task)
	pii, unscreened := a.screen(command.Prompt)
	switch {
	case !slices.Contains(record.Classes, command.Lane):
		return "lane-unknown", fmt.Sprintf("the lanes are %v", record.Classes)
	case c == nil:
		return "item-closed", "the task is finished; propose a new one"
	case c.Blocked:
		return "item-blocked", a.blockage(&c.Task)
	case !c.State.Open() || c.Check != nil:
		return "item-in-review", "the task is done, and waits for its check or its verdict"
	case command.Lane != c.Class && (c.State != record.Proposed || c.Summary != "" || len(c.footprint.Edited) > 0):
		// Another class could spare the work its check, or have its author review it.
		return "lane-mismatch", fmt.Sprintf("work on the task has begun, so its lane stays %s; propose another task for other work", c.Class)
	case !c.PII && (pii || unscreened != nil):
		return "pii", "the prompt matches a PII pattern, or cannot be screened, and the task is no PII task"
	}
	return "", ""
}

// launch leaves begun work with its owner if it can, and routes any other afresh.
func (a *Actor) launch(s *engine.Step, d *record.Dispatch, command control.Dispatch) {
	c := a.card(command.Task)
	task := c.Task
	task.Class = command.Lane
	placement := msg.Placement{}
	if task.State == record.InProgress && task.Owner != "" && !a.exhausted(s.Now(), task.Owner, task.ID) {
		placement = a.route(s, &task, wish{named: task.Owner}).Placement
	}
	if placement.Owner == "" {
		placement = a.route(s, &task, wish{}).Placement
	}
	if placement.Owner == "" {
		d.Reason, d.Detail = a.whyNobody(s, &task, placement.Why)
		return
	}
	d.Peer, d.Kind = placement.Owner, a.peers[placement.Owner].Kind
	s.Send(msg.Task(c.ID), msg.Dispatched{Class: command.Lane, Placement: placement, Prompt: command.Prompt})
}

func (a *Actor) whyNobody(s *engine.Step, task *record.Task, why string) (reason, detail string) {
	at := a.situation(s, task, wish{})
	for i := range at.peers {
		at.peers[i].exhausted = false
	}
	if owner := assign(at).Owner; owner != "" {
		return "budget-exhausted", fmt.Sprintf("%s could take it, but its execution budget is exhausted", owner)
	}
	for i, c := range at.peers {
		if c.State == record.Paused && a.pauseOf(c.Peer) != nil {
			at.peers[i].State = record.Idle
		}
	}
	if owner := assign(at).Owner; owner != "" {
		return "quota-paused", fmt.Sprintf("%s could take it, but is paused until its quota resets", owner)
	}
	return "no-peer", cmp.Or(why, "no peer can take it now")
}

func (a *Actor) noteDispatch(s *engine.Step, d *record.Dispatch) {
	if last := len(a.dispatches) - 1; last >= 0 {
		d.Seq = a.dispatches[last].Seq + 1
	}
	s.Put(d)
	if a.dispatches = append(a.dispatches, d); len(a.dispatches) <= dispatchWindow {
		return
	}
	// A refusal goes first, unless it is recent: a client that is refused again and again must not push out admissions.
	oldest := max(0, slices.IndexFunc(a.dispatches[:dispatchWindow-256], func(old *record.Dispatch) bool { return old.Reason != "" }))
	s.Delete(a.dispatches[oldest].Key())
	a.dispatches = slices.Delete(a.dispatches, oldest, oldest+1)
}
