package workflow

import (
	"slices"
	"strings"

	"ahub/protocol/shape"
)

// Role is what a profile's agent does.
type Role string

// Coordinator is the one role with a kind and tiers of its own.
const Coordinator Role = "coordinator"

// Rule implements shape.Ruled.
func (Role) Rule() shape.Rule {
	return shape.Rule{OneOf: []string{
		"implementation", "ui_ux", "plan", "plan_evaluation", "implementation_evaluation", "vision_evaluation",
		"documentation", "deep_research", string(Coordinator),
	}}
}

// Tier is the size of the work that a profile is for.
type Tier string

var (
	coordinatorTiers = []string{"small_project", "project", "framework", "milestone"}
	workerTiers      = []string{"simple", "straightforward", "feature", "complex", "architecture"}
)

// Rule implements shape.Ruled.
func (Tier) Rule() shape.Rule { return shape.Rule{OneOf: slices.Concat(workerTiers, coordinatorTiers)} }

// Profile pins an agent's instructions by digest, and never holds them.
type Profile struct {
	Name            string         `json:"name" pattern:"[a-z][a-z0-9-]{0,63}"`
	Title           shape.Screened `json:"title"`
	Kind            string         `json:"kind" shape:"is=leaf/rfc/milestone-coordinator"`
	Role            Role           `json:"role"`
	Tier            Tier           `json:"tier"`
	ProfileRevision shape.Hex40    `json:"profileRevision"`
	ProfileDigest   shape.Hex64    `json:"profileDigest"`
	MatrixRevision  shape.Hex40    `json:"matrixRevision"`
	GuardrailDigest shape.Hex64    `json:"guardrailDigest"`
	Budget          Budget         `json:"budget"`
}

// Budget is a limit on tokens with its source, or the reason that there is none.
type Budget struct {
	TokenLimit *int64   `json:"tokenLimit" shape:"set=source:!unavailable"`
	Source     string   `json:"source" shape:"is=route-default/issue-override/unavailable"`
	Reason     *Absence `json:"reason" shape:"set=source:unavailable"`
}

// ReadProfile reads a profile.
func ReadProfile(data []byte) (Profile, error) { return read[Profile]("profile", data) }

// WriteProfile writes a profile.
func WriteProfile(p Profile) ([]byte, error) { return shape.Write(p, ReadProfile) }

// Check implements shape.Checked.
func (p Profile) Check(at *shape.At) {
	tiers := workerTiers
	if p.Role == Coordinator {
		tiers = coordinatorTiers
	}
	if at.Sound("role") {
		at.Key("tier").Require(slices.Contains(tiers, string(p.Tier)), "must be "+strings.Join(tiers, " or ")+" for this role")
	}
	if at.Sound("kind") {
		at.Key("role").RequireAs((p.Role == Coordinator) == (p.Kind == "milestone-coordinator"), RoleMismatch,
			"must be coordinator exactly when kind is milestone-coordinator")
	}
}
