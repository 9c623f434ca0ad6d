package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Dispatch has a task worked on as a class, with instructions that only its owner is shown.
// It takes effect once for each Key. Only the console may.
type Dispatch struct {
	repeatable[Dispatched]
	Task   envelope.TaskID `json:"task"`
	Lane   record.Class    `json:"lane"`
	Prompt string          `json:"prompt"`
	Key    string          `json:"key"`
}

// Op implements Command.
func (Dispatch) Op() string { return "dispatch" }

// Dispatched is a dispatch that was admitted, or with a Reason refused.
type Dispatched struct {
	result
	record.Dispatch
}

// Settle is Permit for a cockpit: for a request that has ended, it returns how. Only the console may.
type Settle struct {
	repeatable[Settled]
	ID     string `json:"id"`
	Allow  bool   `json:"allow"`
	Reason string `json:"reason,omitzero"` // for the agent, if it is denied
	Key    string `json:"key,omitzero"`    // which answers no other request
}

// Op implements Command.
func (Settle) Op() string { return "approval_settle" }

// Settled answers Settle.
type Settled struct {
	result
	record.Decided
	Already bool `json:"already"`
}
