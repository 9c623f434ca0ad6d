package record

import "ahub/protocol/envelope"

// Standing is how a peer has fared with one class of task lately. Both counts decay from At.
type Standing struct {
	Peer      envelope.PeerID `json:"peer"`
	Class     Class           `json:"class"`
	Failures  float64         `json:"failures"`
	Successes float64         `json:"successes"`
	At        envelope.Millis `json:"at"`
}

// Key implements Record.
func (s Standing) Key() string { return StandingPrefix + string(s.Peer) + "/" + string(s.Class) }

// Pairing is one peer's work of one class, reviewed by another.
type Pairing struct {
	Implementer envelope.PeerID `json:"implementer"`
	Reviewer    envelope.PeerID `json:"reviewer"`
	Class       Class           `json:"class"`
}

// Reviews counts the outcomes of a pairing's tasks.
type Reviews struct {
	Pairing
	Approved     int `json:"approved"`     // at the first try
	Caught       int `json:"caught"`       // after changes were requested
	Escalated    int `json:"escalated"`    // never, and moved on
	Contradicted int `json:"contradicted"` // approved, and later work on the same code failed
}

// Key implements Record.
func (r Reviews) Key() string {
	return ReviewsPrefix + string(r.Implementer) + "/" + string(r.Reviewer) + "/" + string(r.Class)
}

// Reviewed returns the number of tasks that the pairing has seen through.
func (r Reviews) Reviewed() int { return r.Approved + r.Caught + r.Escalated }

// Approval is a recent approval that a later failure can contradict.
type Approval struct {
	Pairing
	Task    envelope.TaskID `json:"task"`
	At      envelope.Millis `json:"at"`
	Paths   []string        `json:"paths,omitempty"`
	Symbols []string        `json:"symbols,omitempty"`
}

// Key implements Record.
func (a *Approval) Key() string { return ApprovalPrefix + sortable(uint64(a.Task)) }
