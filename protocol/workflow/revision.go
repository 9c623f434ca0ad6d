package workflow

import (
	"slices"

	"ahub/protocol/codec"
	"ahub/protocol/shape"
)

// PhaseID names a phase within its revision.
type PhaseID string

// Rule implements shape.Ruled.
func (PhaseID) Rule() shape.Rule { return shape.Rule{Pattern: `[a-z][a-z0-9_-]{0,63}`} }

// ScopeID stands for the files that one writer may change.
type ScopeID string

// Rule implements shape.Ruled.
func (ScopeID) Rule() shape.Rule { return shape.Rule{Pattern: `scope_[0-9a-f]{32,64}`} }

// OutputKind is what a phase makes.
type OutputKind string

// Rule implements shape.Ruled.
func (OutputKind) Rule() shape.Rule {
	return shape.Rule{OneOf: []string{"plan", "rfc", "pull_request", "report"}}
}

// Rounds is a number of rounds of review, or one of the constants, which are written as words.
type Rounds int

// The Rounds that are no number.
const (
	RoundsNone Rounds = -1 - iota
	RoundsUnspecified
)

// Words implements shape.Worded.
func (Rounds) Words() []string { return []string{"none", "unspecified_by_owner"} }

// MarshalJSON implements json.Marshaler.
func (r Rounds) MarshalJSON() ([]byte, error) {
	if r == RoundsNone || r == RoundsUnspecified {
		return codec.Marshal(r.Words()[RoundsNone-r])
	}
	return codec.Marshal(int(r))
}

// Revision is one immutable graph of a workflow's phases.
type Revision struct {
	Schema         int         `json:"schema" shape:"is=1"`
	WorkflowID     UUID        `json:"workflowId"`
	Revision       shape.Hex64 `json:"revision"` // its store's name for it, which no reader recomputes
	CreatedByRunID *UUID       `json:"createdByRunId"`
	Phases         []Phase     `json:"phases" shape:"min=1 max=16"`
}

// Phase is one step of a workflow.
type Phase struct {
	ID                 PhaseID     `json:"id"`
	Profile            Profile     `json:"profile"`
	DependsOn          []PhaseID   `json:"dependsOn" shape:"max=16"`
	ParallelCount      int         `json:"parallelCount" shape:"min=1 max=3"`
	WriterScopeIDs     []ScopeID   `json:"writerScopeIds"`
	OutputKind         OutputKind  `json:"outputKind"`
	OutputSchemaDigest shape.Hex64 `json:"outputSchemaDigest"`
	VerifierRole       *Role       `json:"verifierRole" shape:"is=plan_evaluation/implementation_evaluation/vision_evaluation"`
	MaxRounds          Rounds      `json:"maxRounds" shape:"min=1 max=10"`
}

// ReadRevision reads a stored revision, which may be older than the rules of ReadRevisionForSave.
func ReadRevision(data []byte) (Revision, error) { return read[Revision]("workflow", data) }

// ReadRevisionForSave reads a new revision. Its verifiers must be there, and phases that may run at
// once must share no writer scope.
func ReadRevisionForSave(data []byte) (Revision, error) {
	return read("workflow", data, Revision.checkForSave)
}

// WriteRevision writes a revision that ReadRevision accepts.
func WriteRevision(r Revision) ([]byte, error) { return shape.Write(r, ReadRevision) }

// Phase returns the phase with this id, or nil.
func (r Revision) Phase(id PhaseID) *Phase {
	return first(r.Phases, func(p Phase) bool { return p.ID == id })
}

// Check implements shape.Checked.
func (p Phase) Check(at *shape.At) {
	shape.Unique(at.Key("dependsOn"), p.DependsOn, Duplicate, "must be listed once", func(id PhaseID) PhaseID { return id })
	scopes := at.Key("writerScopeIds")
	shape.Unique(scopes, p.WriterScopeIDs, Duplicate, "must be listed once", func(id ScopeID) ScopeID { return id })
	if at.Sound("parallelCount") {
		scopes.RequireAs(len(p.WriterScopeIDs) == p.ParallelCount, CountMismatch, "must have as many items as parallelCount says")
	}
}

// Check implements shape.Checked.
func (r Revision) Check(at *shape.At) {
	for i, p := range r.Phases {
		at := at.Key("phases").Index(i)
		at.Key("id").RequireAs(r.Phase(p.ID) == &r.Phases[i], DuplicateID, "must not be the id of an earlier phase")
		for j, id := range p.DependsOn {
			at.Key("dependsOn").Index(j).RequireAs(r.Phase(id) != nil, UnknownPhase, "must be the id of a phase")
		}
		if at.Sound("id") {
			at.Key("dependsOn").RequireAs(!r.awaits(p, p.ID), Cycle, "must not lead back to this phase")
		}
	}
}

func (r Revision) checkForSave(at *shape.At) {
	if at.Err() != nil { // these rules are about a whole graph
		return
	}
	for i, p := range r.Phases {
		at := at.Key("phases").Index(i)
		at.Key("verifierRole").RequireAs(p.VerifierRole == nil || slices.ContainsFunc(r.Phases, p.verifiedBy), VerifierMissing,
			"must be the role of a phase that depends directly on this one")
		for j, scope := range p.WriterScopeIDs {
			shared := slices.ContainsFunc(r.Phases[:i], func(other Phase) bool {
				return slices.Contains(other.WriterScopeIDs, scope) && !r.awaits(p, other.ID) && !r.awaits(other, p.ID)
			})
			at.Key("writerScopeIds").Index(j).RequireAs(!shared, ConcurrentWriterScope, "must not be the scope of a phase that may run at the same time")
		}
	}
}

func (p Phase) verifiedBy(other Phase) bool {
	return p.VerifierRole != nil && other.Profile.Role == *p.VerifierRole && slices.Contains(other.DependsOn, p.ID)
}

// awaits reports whether a path of dependencies leads from p to the phase with this id.
func (r Revision) awaits(p Phase, id PhaseID) bool {
	reached := slices.Clone(p.DependsOn)
	for i := 0; i < len(reached); i++ {
		if next := r.Phase(reached[i]); next != nil && slices.Index(reached, reached[i]) == i {
			reached = append(reached, next.DependsOn...)
		}
	}
	return slices.Contains(reached, id)
}
