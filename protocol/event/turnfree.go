package event

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Quiet is an agent's message that was held back from members of its silent cohort.
type Quiet struct {
	ID    string            `json:"id"`
	From  envelope.PeerID   `json:"from"`
	Peers []envelope.PeerID `json:"peers"`
}

// Fact is one offer of context at a tool boundary.
type Fact struct {
	Peer       envelope.PeerID `json:"peer"`
	ID         string          `json:"id"`
	Files      int             `json:"files"`   // whose diff it carried
	Plans      int             `json:"plans"`   // that it carried
	Unknown    int             `json:"unknown"` // files shown with their attribution unknown
	Bytes      int             `json:"bytes"`
	Via        string          `json:"via"`
	Ms         int64           `json:"ms"`
	HookMs     *int64          `json:"hookMs,omitzero"`
	Accepted   *bool           `json:"accepted,omitzero"`
	Unanswered bool            `json:"unanswered,omitzero"`
	RttMs      *int64          `json:"rttMs,omitzero"`
	Probe      bool            `json:"probe,omitzero"`
	Coverage   bool            `json:"coverage,omitzero"` // it named files whose earlier changes are not covered
}

// FactAck is the acknowledgement of an offer, which alone moves a peer's view.
type FactAck struct {
	Peer envelope.PeerID `json:"peer"`
	ID   string          `json:"id"`
	Via  string          `json:"via"`
	Ms   int64           `json:"ms"`
}

// Capability is a peer's context path being "verified" or "lost".
type Capability struct {
	Peer  envelope.PeerID `json:"peer"`
	State string          `json:"state"`
	Via   string          `json:"via"`
}

// HookStats sums up the hook calls of one of Claude's turns.
type HookStats struct {
	Peer envelope.PeerID `json:"peer"`
	HookTimes
}

// HookTimes is what the hook calls of a turn took.
type HookTimes struct {
	N            int     `json:"n"`
	StartupMs    float64 `json:"startupMs"`
	MaxStartupMs float64 `json:"maxStartupMs"`
	HubMs        float64 `json:"hubMs"`
}

// Cohort is a cohort that was "formed", "joined" or "lifted".
type Cohort struct {
	ID     record.CohortID   `json:"id"`
	Event  string            `json:"event"`
	Silent bool              `json:"silent"`
	Tasks  []envelope.TaskID `json:"tasks"`
	Owners []envelope.PeerID `json:"owners"`
}

// LostEdit is an owner's lines vanishing at the hand of somebody who may not have known them.
type LostEdit struct {
	ID     uint64          `json:"id"`
	Task   envelope.TaskID `json:"task"`
	Owner  envelope.PeerID `json:"owner"`
	Writer envelope.PeerID `json:"writer,omitzero"`
	Path   string          `json:"path"`
	Lines  int             `json:"lines"`
}

// Type implements Event.
func (Quiet) Type() string { return "quiet" }

// Type implements Event.
func (Fact) Type() string { return "fact" }

// Type implements Event.
func (FactAck) Type() string { return "fact_ack" }

// Type implements Event.
func (Capability) Type() string { return "capability" }

// Type implements Event.
func (HookStats) Type() string { return "hook_stats" }

// Type implements Event.
func (Cohort) Type() string { return "cohort" }

// Type implements Event.
func (LostEdit) Type() string { return "lost_edit" }
