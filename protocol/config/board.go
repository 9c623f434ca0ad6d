package config

import (
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Role is a kind of work that a peer is meant for.
type Role string

// The roles.
const (
	Planner     Role = "planner"
	Implementer Role = "implementer"
	Verifier    Role = "verifier"
	Reviewer    Role = "reviewer"
)

// Roles lists every role.
var Roles = []Role{Planner, Implementer, Verifier, Reviewer}

// Capability is something that a peer can be forbidden.
type Capability string

// The capabilities.
const (
	MayPropose   Capability = "propose"
	MayAssign    Capability = "assign" // name another peer as a task's owner
	MayRemember  Capability = "remember"
	MayInterrupt Capability = "important"
)

// Capabilities lists every capability.
var Capabilities = []Capability{MayPropose, MayAssign, MayRemember, MayInterrupt}

// Allows reports whether a peer, or the console, has a capability.
func (c *Config) Allows(peer envelope.PeerID, capability Capability) bool {
	granted, listed := c.Capabilities[peer]
	return !listed || peer.Reserved() || slices.Contains(granted, capability)
}

// Tasks holds the settings of the board.
type Tasks struct {
	ReleaseAfterMin float64 `json:"release_after_min"` // 0 never takes a task from an absent owner
}

// Checks holds the shell command, if any, that must pass before a task of each class is done.
type Checks struct {
	TimeoutS  int    `json:"timeout_s" min:"1" max:"3600"`
	Plan      string `json:"plan"`
	Implement string `json:"implement"`
	BulkEdit  string `json:"bulk_edit"`
	Test      string `json:"test"`
	Review    string `json:"review"`
	Summarize string `json:"summarize"`
	Triage    string `json:"triage"`
}

// For returns the command of a class, or "".
func (c *Checks) For(class record.Class) string {
	return map[record.Class]string{
		record.ClassPlan: c.Plan, record.ClassImplement: c.Implement, record.ClassBulkEdit: c.BulkEdit, record.ClassTest: c.Test,
		record.ClassReview: c.Review, record.ClassSummarize: c.Summarize, record.ClassTriage: c.Triage,
	}[class]
}

// Review says how reviewers are chosen.
type Review struct {
	Adaptive   bool `json:"adaptive"` // prefer those whose approvals have held
	MinReviews int  `json:"min_reviews" min:"1"`
}

// Snapshots holds the settings of the record of what each turn changed.
type Snapshots struct {
	Enabled bool `json:"enabled"`
	Keep    int  `json:"keep" min:"1" max:"1000"` // turns per peer that can be listed and undone
}

// Memory holds the settings of notes.
type Memory struct {
	Enabled      bool `json:"enabled"`
	InjectTokens int  `json:"inject_tokens" max:"20000"`
	BriefItems   int  `json:"brief_items" max:"50"`
}

// Experiments holds switches that exist for controlled comparisons only.
type Experiments struct {
	StaleNotices StaleNotices `json:"stale_notices" oneof:"drop deliver"`
}

// StaleNotices is what happens to a notice about a task that its recipient has left.
type StaleNotices string

// The fates of a stale notice.
const (
	DropStale    StaleNotices = "drop"
	DeliverStale StaleNotices = "deliver"
)

// Coordination is how the owners of overlapping tasks keep out of each other's way.
type Coordination string

// The modes of coordination.
const (
	Advisory Coordination = "advisory"  // they are told of overlaps, and settle them by message
	TurnFree Coordination = "turn-free" // they are shown each other's changes as they work
)
