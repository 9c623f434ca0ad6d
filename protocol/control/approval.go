package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// MaxPayloadBytes is the most that a person is asked to approve at once.
const MaxPayloadBytes = 128 << 10

// AskApproval waits for a person's decision on an action. The end of the turn withdraws it.
type AskApproval struct {
	change[Decision]
	Key  string `json:"key"`  // names the request within its peer; asking again under it continues the wait
	Tool string `json:"tool"` // its name alone, since logs and desktop notices show it
	// Payload is the whole action as it will run, such as a command, or a path and its new text.
	// It is empty if the client did not tell.
	Payload string `json:"payload,omitzero"`
	Always  bool   `json:"always,omitzero"` // the client can remember an approval
	// Preapproved says that the person has allowed it already: by --unattended, or as a tool of the hub.
	Preapproved bool `json:"preapproved,omitzero"`
}

// Op implements Command.
func (AskApproval) Op() string { return "approval_ask" }

// Decision ends an AskApproval. Without a choice, nobody decided and the action is cancelled.
type Decision struct {
	result
	Choice record.ChoiceKind `json:"choice,omitzero"`
	Why    string            `json:"why,omitzero"` // it may not run, in words for the model
}

// WithdrawApproval cancels a request that its agent no longer waits for.
type WithdrawApproval struct {
	repeatable[Done]
	Key string `json:"key"`
}

// Op implements Command.
func (WithdrawApproval) Op() string { return "approval_withdraw" }

// Permit answers a request. Only the console may.
type Permit struct {
	change[Permitted]
	ID     string            `json:"id"`
	Choice record.ChoiceKind `json:"choice"`
}

// Op implements Command.
func (Permit) Op() string { return "permit" }

// Permitted says whose request was answered.
type Permitted struct {
	result
	Peer   envelope.PeerID   `json:"peer"`
	Tool   string            `json:"tool"`
	Choice record.ChoiceKind `json:"choice"`
}

// ListApprovals asks for the open requests, the first to expire first. Only the console may.
type ListApprovals struct{ repeatable[Approvals] }

// Op implements Command.
func (ListApprovals) Op() string { return "list_approvals" }

// Approvals is a list of open requests.
type Approvals struct {
	result
	Approvals []record.Permission `json:"approvals"`
}
