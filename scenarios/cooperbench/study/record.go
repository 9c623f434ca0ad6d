package study

import (
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/digest"
)

// RecordFile is in an attempt's folder.
const RecordFile = "record.json"

// End is why an attempt stopped.
type End string

// Only Completed and WallTimeout are graded.
const (
	Completed      End = "completed"
	WallTimeout    End = "wall-timeout"
	Calibrated     End = "calibrated"
	SetupError     End = "setup-error"
	ProviderQuota  End = "provider-quota"
	BudgetPause    End = "budget-pause"
	Unsettled      End = "unsettled-delivery"
	Interrupted    End = "interrupted"
	Infrastructure End = "infrastructure-error"
)

// Record is what became of an attempt.
type Record struct {
	Key      `json:",embed"`
	Manifest digest.Sum `json:"manifest"`
	Models   Models     `json:"models"`
	Seed     uint64     `json:"seed,omitzero"` // of a replay's timing
	Outcome  `json:",embed"`
	// StoppedAt is when no process of the attempt was left.
	StoppedAt   envelope.Millis           `json:"stoppedAt"`
	Patch       Bound                     `json:"patch,omitzero"`
	Events      Bound                     `json:"events,omitzero"`
	Transcripts map[envelope.PeerID]Bound `json:"transcripts"`
}

// Outcome is the part of a Record that is seen from inside the attempt's sandbox.
type Outcome struct {
	End         End             `json:"end"`
	Detail      string          `json:"detail,omitzero"`
	StartedAt   envelope.Millis `json:"startedAt"`
	AssignedAt  envelope.Millis `json:"assignedAt,omitzero"` // the active time runs from here
	EndedAt     envelope.Millis `json:"endedAt,omitzero"`    // to here
	Conditions  Conditions      `json:"conditions"`
	Assignments []Assignment    `json:"assignments"`
	// Sessions has each agent's transcript, below its folder of sessions, once that has shown the probe denied.
	Sessions   map[envelope.PeerID]string `json:"sessions"`
	Deliveries []control.Row              `json:"deliveries"` // nil if the journal could not be read
}

// Conditions is how the agents and the hub were set.
type Conditions struct {
	HubConfig    string                       `json:"hubConfig"`
	Instructions string                       `json:"instructions"`
	Versions     map[envelope.PeerID]string   `json:"versions"`
	Commands     map[envelope.PeerID][]string `json:"commands"`
	// ProjectHooks labels the hooks in the fixture's own settings. One that prints nothing leaves no row in a transcript.
	ProjectHooks []string `json:"projectHooks"`
	Notes        []string `json:"notes"`
}

// Assignment is a feature as a task on the board.
type Assignment struct {
	Feature int             `json:"feature"`
	Owner   envelope.PeerID `json:"owner"`
	Task    envelope.TaskID `json:"task"`
}
