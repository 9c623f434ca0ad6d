package event

import "ahub/protocol/envelope"

// SplitVerdict says which way of doing two overlapping tasks would finish sooner.
type SplitVerdict string

// The verdicts of a Split.
const (
	SplitSooner  SplitVerdict = "split"
	SingleSooner SplitVerdict = "single"
	SplitUnknown SplitVerdict = "unknown"
)

// Split is a prediction for two overlapping tasks. It never changes who gets them.
type Split struct {
	Task    envelope.TaskID `json:"task"`
	Verdict SplitVerdict    `json:"verdict"`
	Single  envelope.PeerID `json:"single,omitzero"` // who would finish both alone soonest
	SplitS  float64         `json:"splitS,omitzero"`
	SingleS float64         `json:"singleS,omitzero"`
	Reason  string          `json:"reason,omitzero"` // why the verdict is unknown
	Trace   []string        `json:"trace"`           // holds no text of a task
}

// Type implements Event.
func (Split) Type() string { return "split" }
