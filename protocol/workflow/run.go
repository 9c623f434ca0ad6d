package workflow

import (
	"time"

	"ahub/protocol/shape"
)

// State is how far a run or an attempt is.
type State string

// The states.
const (
	Pending State = "pending"
	Running State = "running"
	Blocked State = "blocked"
	Ended   State = "ended"
)

// Status is a State, with the outcome or the block that goes with it.
type Status struct {
	State     State   `json:"state" shape:"is=pending/running/blocked/ended"`
	Outcome   *string `json:"outcome" shape:"set=state:ended is=succeeded/failed/cancelled"`
	BlockKind *string `json:"blockKind" shape:"set=state:blocked is=needs_input/dependency/capability/transient"`
}

// Succeeded reports whether it has ended well.
func (s Status) Succeeded() bool { return s.Outcome != nil && *s.Outcome == "succeeded" }

// Run is one pass through a revision. Its attempts are checked neither against that nor against its state.
type Run struct {
	Schema           int         `json:"schema" shape:"is=1"`
	ID               UUID        `json:"id"`
	WorkflowID       UUID        `json:"workflowId"`
	WorkflowRevision shape.Hex64 `json:"workflowRevision"`
	Scope            Scope       `json:"scope"`
	Status
	Attempts      []Attempt `json:"attempts" shape:"max=64"`
	FinalReportID *UUID     `json:"finalReportId"`
	CreatedAt     Timestamp `json:"createdAt"`
	UpdatedAt     Timestamp `json:"updatedAt"`
}

// Scope is what a run is for.
type Scope struct {
	Kind string `json:"kind" shape:"is=home/project/milestone/issue"`
	ID   UUID   `json:"id"`
}

// Attempt is one try at a phase.
type Attempt struct {
	ID      UUID    `json:"id"`
	PhaseID PhaseID `json:"phaseId"`
	Status
	DispatchID *shape.DispatchID `json:"dispatchId"`
	AgentID    *shape.AgentID    `json:"agentId"`
	StartedAt  *Timestamp        `json:"startedAt"`
	EndedAt    *Timestamp        `json:"endedAt" shape:"set=state:ended"`
	Cost       Cost              `json:"cost"`
}

// Cost has two measurements, of which neither follows from the other.
type Cost struct {
	RunTokens        Measurement[TokenSource] `json:"runTokens"`
	MeteredUSDMicros Measurement[MoneySource] `json:"meteredUsdMicros"`
}

// Measurement is a figure with its source and time, or the reason that there is none.
type Measurement[Source ~string] struct {
	Value      *int64     `json:"value" shape:"set=source:!unavailable"`
	Source     Source     `json:"source"`
	ObservedAt *Timestamp `json:"observedAt" shape:"set=source:!unavailable"`
	Reason     *Absence   `json:"reason" shape:"set=source:unavailable"`
}

// TokenSource is where a count of tokens comes from.
type TokenSource string

// Rule implements shape.Ruled.
func (TokenSource) Rule() shape.Rule {
	return shape.Rule{OneOf: []string{"native-usage", "unavailable"}}
}

// MoneySource is where an amount of money comes from.
type MoneySource string

// Rule implements shape.Ruled.
func (MoneySource) Rule() shape.Rule { return shape.Rule{OneOf: []string{"billing", "unavailable"}} }

// ReadRun reads a run.
func ReadRun(data []byte) (Run, error) { return read[Run]("run", data) }

// WriteRun writes a run.
func WriteRun(r Run) ([]byte, error) { return shape.Write(r, ReadRun) }

// Attempt returns the attempt with this id, or nil.
func (r Run) Attempt(id UUID) *Attempt {
	return first(r.Attempts, func(a Attempt) bool { return a.ID == id })
}

// Check implements shape.Checked.
func (r Run) Check(at *shape.At) {
	if at.Sound("state") {
		at.Key("finalReportId").RequireAs(r.FinalReportID == nil || r.State == Ended, Premature, "must be null until the run has ended")
	}
	if at.Sound("createdAt") {
		at.Key("updatedAt").RequireAs(r.UpdatedAt.notBefore(r.CreatedAt, time.Millisecond), BeforeCreated, "must not be before createdAt")
	}
	for i, a := range r.Attempts {
		at.Key("attempts").Index(i).Key("id").RequireAs(r.Attempt(a.ID) == &r.Attempts[i], DuplicateID, "must not be the id of an earlier attempt")
	}
}

// Check implements shape.Checked.
func (a Attempt) Check(at *shape.At) {
	switch started := at.Key("startedAt"); a.State {
	case Pending:
		started.RequireAs(a.StartedAt == nil, Premature, "must be null while state is pending")
	case Running, Ended:
		started.RequireAs(a.StartedAt != nil, RequiredForState, "must be set when state is running or ended")
	}
	if a.StartedAt != nil && a.EndedAt != nil && at.Sound("startedAt") {
		at.Key("endedAt").RequireAs(a.EndedAt.notBefore(*a.StartedAt, time.Millisecond), BeforeStart, "must not be before startedAt")
	}
	if at.Sound("dispatchId") {
		at.Key("agentId").RequireAs(a.AgentID == nil || a.DispatchID != nil, DispatchRequired, "must be null without a dispatchId")
	}
}
