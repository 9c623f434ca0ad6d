package tree

import (
	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

// The states of a Liveness and of an ActionState.
const (
	Running  = "running"
	Idle     = "idle"
	Ended    = "ended"
	Stopping = "stopping" // the seat is gone
	Stopped  = "stopped"  // and so are its processes
)

// The evidence of a Liveness, and the sources of a TerminalOutcome.
const (
	RuntimeObservation  = "runtime-observation"
	NativeOutcome       = "native-outcome"
	StopObservation     = "stop-observation"
	TeardownObservation = "teardown-observation"
)

// Liveness says whether an agent works, waits at its prompt or has ended.
type Liveness struct {
	State      string         `json:"state" shape:"is=running/idle/ended/unknown"`
	Evidence   *string        `json:"evidence" shape:"set=reason:null is=runtime-observation/native-outcome/stop-observation/teardown-observation"`
	ObservedAt *shape.Instant `json:"observedAt" shape:"set=reason:null"`
	Reason     *agents.Why    `json:"reason" shape:"set=state:unknown"`
}

// UnknownLiveness returns the unavailable form.
func UnknownLiveness(why agents.Why) Liveness { return Liveness{State: unknown, Reason: &why} }

// LivenessOf returns what an observation's running bit shows.
func LivenessOf(running agents.Seen[bool]) Liveness {
	if running.Value == nil {
		return Liveness{State: unknown, Reason: running.Reason}
	}
	liveness := Liveness{State: Idle, Evidence: new(RuntimeObservation), ObservedAt: running.ObservedAt}
	if *running.Value {
		liveness.State = Running
	}
	return liveness
}

// EndedLiveness returns the Liveness of an agent that has ended.
func EndedLiveness(evidence string, at shape.Instant) Liveness {
	return Liveness{State: Ended, Evidence: &evidence, ObservedAt: &at}
}

// ActionState is how far a stop is verified.
type ActionState struct {
	State      string         `json:"state" shape:"is=stopping/stopped/unknown"`
	ObservedAt *shape.Instant `json:"observedAt" shape:"set=reason:null"`
	Reason     *agents.Why    `json:"reason" shape:"set=state:unknown"`
}

// Ender is what ended an agent from outside.
type Ender string

// The kinds of Ender.
const (
	ByStop     Ender = "stop"
	ByTimeout  Ender = "timeout"
	ByTeardown Ender = "teardown"
)

// Rule implements shape.Ruled.
func (Ender) Rule() shape.Rule { return shape.Among(ByStop, ByTimeout, ByTeardown) }

// Evidence returns the observation that proves such an end.
func (e Ender) Evidence() string {
	if e == ByStop {
		return StopObservation
	}
	return TeardownObservation
}

// Outcome is how an agent ended.
type Outcome string

// The kinds of Outcome.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
)

// Rule implements shape.Ruled.
func (Outcome) Rule() shape.Rule { return shape.Among(Succeeded, Failed, Cancelled) }

// TerminalOutcome is an Outcome whose exact cause is known.
type TerminalOutcome struct {
	Sourced[Outcome]
	Source     string         `json:"source" shape:"is=native-outcome/stop-observation/teardown-observation/unavailable"`
	ObservedAt *shape.Instant `json:"observedAt" shape:"set=reason:null"`
}

// OutcomeFrom returns a known TerminalOutcome.
func OutcomeFrom(source string, outcome Outcome, at shape.Instant) TerminalOutcome {
	return TerminalOutcome{Sourced[Outcome]{Value: &outcome}, source, &at}
}

// NoOutcome returns the unavailable form.
func NoOutcome(why agents.Why) TerminalOutcome {
	return TerminalOutcome{Sourced: Sourced[Outcome]{Reason: &why}, Source: unavailable}
}

// EndBy records that the agent's seat and processes were both verified absent at that time. It needs a StartedAt.
func (a *Agent) EndBy(ender Ender, at shape.Instant) {
	a.Liveness, a.TerminalOutcome = EndedLiveness(ender.Evidence(), at), OutcomeFrom(ender.Evidence(), Cancelled, at)
	a.EndedBy, a.EndedAt, a.EndedAtReason = &ender, &at, nil
	if ender == ByStop {
		a.ActionState = ActionState{State: Stopped, ObservedAt: &at}
	}
}

func (a *Agent) checkLiveness(at *shape.At) {
	live, shown, outcome := a.Liveness, LivenessOf(a.Observation.Running), a.TerminalOutcome
	if live.State == Ended {
		at.Key("liveness").Require(shown.State == unknown, "must not be ended beside a running bit")
	} else {
		at.Key("liveness").Require(live.State == shown.State && agents.Same(live.Evidence, shown.Evidence) && agents.Same(live.ObservedAt, shown.ObservedAt),
			"must have the state and time of the running bit")
	}
	at.Key("actionState").Require(a.ActionState.State == unknown || live.State != Running, "must be unknown while running")
	at.Key("endedAt").Require(a.EndedAt == nil || a.StartedAt != nil && *a.StartedAt <= *a.EndedAt, "must be at or after startedAt")
	switch {
	case live.State != Ended:
		at.Require(a.EndedBy == nil && outcome.Value == nil, "must have no endedBy or terminalOutcome until ended")
	case a.EndedBy == nil:
		at.Key("liveness").Require(*live.Evidence == NativeOutcome, "must rest on a native outcome when endedBy is null")
		at.Key("terminalOutcome").Require(outcome.Value == nil || outcome.Source == NativeOutcome, "must be native when endedBy is null")
	default:
		a.checkEndedBy(at, *a.EndedBy)
	}
}

func (a *Agent) checkEndedBy(at *shape.At, ender Ender) {
	outcome, verifiedAt := a.TerminalOutcome, a.Liveness.ObservedAt
	at.Key("liveness").Require(*a.Liveness.Evidence == ender.Evidence(), "must rest on the observation that endedBy calls for")
	cancelled := agents.Is(outcome.Value, Cancelled) && outcome.Source == ender.Evidence()
	finishedFirst := ender != ByStop && agents.Is(outcome.Value, Succeeded) && outcome.Source == NativeOutcome && *outcome.ObservedAt <= *verifiedAt
	at.Key("terminalOutcome").Require(cancelled || finishedFirst, "must be cancelled by that observation, or a native success before a teardown")
	if ender == ByStop {
		at.Key("actionState").Require(a.ActionState.State == Stopped, "must be stopped when ended by a stop")
		verifiedAt = a.ActionState.ObservedAt
	}
	at.Key("endedAt").Require(agents.Same(a.EndedAt, verifiedAt), "must be when the end was verified")
}
