package tree

import (
	"slices"

	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

// The bounds of a history or a Series, and of a Timeline.
const (
	MaxHistory = 16
	MaxEvents  = 32
)

// HistoryKind is what was observed.
type HistoryKind string

// The kinds of HistoryEvent.
const (
	DispatchObserved        HistoryKind = "dispatch-observed"
	RunStartedObserved      HistoryKind = "run-started-observed"
	RunActivityObserved     HistoryKind = "run-activity-observed"
	StopSeatObserved        HistoryKind = "stop-seat-observed"
	StopProcessObserved     HistoryKind = "stop-process-observed"
	TeardownSeatObserved    HistoryKind = "teardown-seat-observed"
	TeardownProcessObserved HistoryKind = "teardown-process-observed"
)

// Rule implements shape.Ruled.
func (HistoryKind) Rule() shape.Rule {
	return shape.Among(DispatchObserved, RunStartedObserved, RunActivityObserved, StopSeatObserved, StopProcessObserved, TeardownSeatObserved, TeardownProcessObserved)
}

// HistoryEvent is one observation of an agent.
type HistoryEvent struct {
	DispatchID shape.DispatchID `json:"dispatchId"`
	Kind       HistoryKind      `json:"kind"`
	At         shape.Instant    `json:"at"`
}

func (e HistoryEvent) time() shape.Instant { return e.At }

// CompareHistory orders a history.
func CompareHistory(a, b HistoryEvent) int {
	return slices.Compare([]string{string(a.At), string(a.Kind)}, []string{string(b.At), string(b.Kind)})
}

func (a *Agent) checkHistory(at *shape.At) {
	at = at.Key("history")
	requireFullIfTruncated(at, a.HistoryTruncated, len(a.History))
	requireOrder(at, a.History, "must follow the event before it by time, then kind", func(a, b *HistoryEvent) bool { return CompareHistory(*a, *b) < 0 })
}

// Timeline is the turning points of an agent, oldest first.
type Timeline struct {
	Events    []Event `json:"events" shape:"max=32"`
	Truncated bool    `json:"truncated"`
}

// Check implements shape.Checked.
func (t Timeline) Check(at *shape.At) {
	at = at.Key("events")
	requireOrder(at, t.Events, "must not be older than the event before it", func(a, b *Event) bool { return a.At <= b.At })
	shape.Unique(at, t.Events, shape.Invalid, "must have its own id", func(event Event) string { return event.ID })
}

// EventKind is what happened.
type EventKind string

// The kinds of Event.
const (
	EventDispatched      EventKind = "dispatched"
	EventStarted         EventKind = "started"
	EventSubagentSpawned EventKind = "subagent-spawned"
	EventGoalUpdated     EventKind = "goal-updated"
	EventGoalComplete    EventKind = "goal-complete"
	EventActionAccepted  EventKind = "action-accepted"
	EventActionRejected  EventKind = "action-rejected"
	EventEnded           EventKind = "ended"
)

// Rule implements shape.Ruled.
func (EventKind) Rule() shape.Rule {
	return shape.Among(EventDispatched, EventStarted, EventSubagentSpawned, EventGoalUpdated, EventGoalComplete, EventActionAccepted, EventActionRejected, EventEnded)
}

func (k EventKind) source() string {
	switch k {
	case EventDispatched:
		return FromDispatch
	case EventStarted, EventSubagentSpawned:
		return FromNative
	case EventGoalUpdated, EventGoalComplete:
		return "goal"
	case EventActionAccepted, EventActionRejected:
		return FromActionReceipt
	default:
		return "terminal"
	}
}

// Action is what an operator asked of an agent.
type Action string

// The kinds of Action.
const (
	Stop        Action = "stop"
	Steer       Action = "steer"
	Send        Action = "send"
	RaiseBudget Action = "raise_budget"
	Retry       Action = "retry"
)

// Rule implements shape.Ruled.
func (Action) Rule() shape.Rule { return shape.Among(Stop, Steer, Send, RaiseBudget, Retry) }

// AcceptedReason returns the reason of the event that accepts the action.
func (a Action) AcceptedReason() string {
	switch a {
	case Stop:
		return "workspace_close_delivered"
	case RaiseBudget:
		return "goal_budget_updated"
	case Retry:
		return "retry_dispatched"
	default:
		return "prompt_delivered"
	}
}

// Rejection is why an action was rejected.
type Rejection string

// Rule implements shape.Ruled.
func (Rejection) Rule() shape.Rule {
	return shape.Among("digest_conflict", "request_invalid", "payload_invalid", "action_invalid", "repository_mismatch", "identity_mismatch",
		"agent_not_stoppable", "agent_not_running", "agent_not_live", "retry_requires_terminal_successor_contract", "goal_not_raiseable",
		"budget_ceiling_unset", "budget_ceiling_exceeded", "budget_not_increased", "retry_unavailable", "retry_issue_unavailable",
		"retry_target_unavailable", "retry_pins_unavailable", "retry_terminal_unproven", "retry_in_flight", "retry_preflight_unavailable",
		"dispatch_lookup_limit", "dispatch_receipt_unavailable")
}

// Event is a turning point. An accepted action was delivered, which proves nothing of its effect.
type Event struct {
	ID             string         `json:"id" pattern:"event_[0-9a-f]{64}"`
	At             shape.Instant  `json:"at"`
	Kind           EventKind      `json:"kind"`
	Source         string         `json:"source" shape:"is=dispatch/native/goal/action-receipt/terminal"`
	Action         *Action        `json:"action" shape:"set=source:action-receipt"`
	RelatedAgentID *shape.AgentID `json:"relatedAgentId" shape:"set=kind:subagent-spawned"`
	Outcome        *Outcome       `json:"outcome" shape:"set=kind:ended"`
	Reason         **string       `json:"reason,omitzero" shape:"set=source:action-receipt/terminal"`
}

// NewEvent returns an event with its kind's source, to which a producer adds what that kind needs.
func NewEvent(digest shape.Hex64, at shape.Instant, kind EventKind) Event {
	return Event{ID: "event_" + string(digest), At: at, Kind: kind, Source: kind.source()}
}

func (e Event) time() shape.Instant { return e.At }

// Check implements shape.Checked.
func (e *Event) Check(at *shape.At) {
	if !at.Require(e.Source == e.Kind.source(), "must have the source of its kind") || e.Reason == nil {
		return
	}
	at.Require(e.Kind != EventActionAccepted || **e.Reason == e.Action.AcceptedReason(), "must have the reason of its action")
	at.Require(e.Kind != EventActionRejected || shape.Allows(Rejection(**e.Reason)), "must have a known rejection as its reason")
}

// EndedReason returns the reason of the agent's ended event, which is empty without a TerminalOutcome.
func (a *Agent) EndedReason() string {
	switch outcome := a.TerminalOutcome.Value; {
	case outcome == nil:
		return ""
	case a.EndedBy != nil:
		return string(*a.EndedBy)
	case *outcome == Succeeded:
		return "native-complete"
	case *outcome == Failed:
		return "native-error"
	default:
		return "native-cancelled"
	}
}

func (a *Agent) checkEndings(at *shape.At) {
	if a.Timeline == nil {
		return
	}
	for i, event := range a.Timeline.Events {
		if event.Kind == EventEnded && event.Reason != nil {
			at.Key("timeline").Key("events").Index(i).Require(**event.Reason == a.EndedReason() && agents.Same(event.Outcome, a.TerminalOutcome.Value),
				"must have the reason and outcome of the agent's end")
		}
	}
}
