package peer

import (
	"cmp"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	maxScopeTasks  = 200
	maxAnswerChars = 4000
)

func (e *entry) private() bool {
	return slices.ContainsFunc(e.messages, func(m envelope.Envelope) bool { return m.Private })
}

// secret returns the PII task that e is about, or zero.
func (e *entry) secret() envelope.TaskID {
	if !e.private() {
		return 0
	}
	return e.messages[0].Task
}

// mayCarry keeps each PII task and all other mail in turns of their own, and PII to the worker itself.
func (a *Actor) mayCarry(t taker, route record.Route) bool {
	next := a.queue.first()
	if next == nil {
		return true
	}
	if next.private() && (t.caller.Role != control.RolePeer || !a.peer.OnPremises) {
		return false
	}
	if route == record.RoutePrompt {
		return true
	}
	return next.private() == a.peer.Private && (!a.peer.Private || a.peer.Turn != nil && slices.Contains(a.peer.Scope.Tasks, next.secret()))
}

// widenScope adds a delivery to what a worker's turn is about.
func (a *Actor) widenScope(e *entry, opens bool) {
	p := &a.peer
	if opens {
		p.Scope, p.Private = record.Scope{}, e.private()
	}
	if !p.Kind.Worker() {
		return
	}
	for _, m := range e.messages {
		if m.Task != 0 && !slices.Contains(p.Scope.Tasks, m.Task) && len(p.Scope.Tasks) < maxScopeTasks {
			p.Scope.Tasks = append(slices.Clip(p.Scope.Tasks), m.Task)
		}
		p.Scope.Urged = p.Scope.Urged || m.Priority == envelope.Important && len(m.To) > 0
	}
}

// nameScope keeps the scope of a turn that the hub had lost sight of, and gives any other a new one.
func (a *Actor) nameScope(native string) {
	if scope := &a.peer.Scope; a.peer.Kind.Worker() && scope.Native != native {
		if scope.Native != "" {
			*scope = record.Scope{}
		}
		scope.Native, a.changed = native, true
	}
}

// publication returns a worker's text with the cap on its priority.
func (a *Actor) publication(text string) msg.Publish {
	worker := a.peer.Kind.Worker()
	return msg.Publish{From: a.peer.ID, Text: text, Worker: worker, Capped: worker && !a.peer.Scope.Urged}
}

func (a *Actor) meter(s *engine.Step, r msg.Request) {
	s.Send(msg.Budget, msg.Metered{Request: r, Peer: a.peer.ID, Tasks: a.peer.Scope.Tasks})
}

func (a *Actor) spent(s *engine.Step, m msg.Spent) {
	if turn := a.peer.Turn; turn != nil {
		turn.Tokens, turn.Input, turn.Output = turn.Tokens+m.Tokens, plus(turn.Input, m.Usage.InputTokens), plus(turn.Output, m.Usage.OutputTokens)
		turn.Model, turn.SpentAt, a.changed = cmp.Or(m.Usage.ServedModel, turn.Model), s.Now(), true
	}
	m.Peer, m.Tasks = a.peer.ID, a.peer.Scope.Tasks
	s.Send(msg.Budget, m)
}

// plus adds counters that may be unknown.
func plus(sum, n *int64) *int64 {
	if sum == nil || n == nil {
		return cmp.Or(sum, n)
	}
	return new(*sum + *n)
}

func (a *Actor) fileAnswer(s *engine.Step, text string) {
	for _, task := range a.peer.Scope.Tasks {
		s.Send(msg.Task(task), msg.Answered{By: a.peer.ID, Text: envelope.Clip(text, maxAnswerChars)})
	}
}

func (a *Actor) dropApprovals(s *engine.Step, offline bool) {
	if a.approving {
		a.approving = false
		s.Send(msg.Approvals, msg.DropApprovals{Peer: a.peer.ID, Offline: offline})
	}
}

var causes = map[control.Ending]string{
	control.EndQuota:   "its provider's quota stopped the turn",
	control.EndBudget:  "an execution budget stopped the turn",
	control.EndStepCap: "max_steps stopped the turn",
}

// failure words the end of a turn that was cut short.
func (a *Actor) failure(end control.TurnEnded) string {
	text, known := causes[end.Ending]
	switch {
	case !known:
		text = "the turn failed"
	case a.peer.Scope.Acted:
		text += ", and partial work may exist"
	}
	if reason := a.reason(end.Reason); reason != "" {
		text += ": " + reason
	}
	return text
}

// reason returns a client's words for the journal. In a PII turn they may quote the task.
func (a *Actor) reason(text string) string {
	if a.peer.Private {
		return ""
	}
	return envelope.Clip(envelope.OneLine(text), maxReasonChars)
}
