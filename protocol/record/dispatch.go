package record

import "ahub/protocol/envelope"

// Dispatch is a cockpit's request for work on a task, and what came of it. It holds no prompt.
type Dispatch struct {
	Seq     uint64          `json:"seq"`
	KeyHash string          `json:"keyHash"`
	Digest  string          `json:"digest"` // of the request, so that another under the same key is told apart
	Task    envelope.TaskID `json:"task"`
	At      envelope.Millis `json:"at"`
	Peer    envelope.PeerID `json:"peer,omitzero"`
	Kind    PeerKind        `json:"kind,omitzero"`
	Reason  string          `json:"reason,omitzero"` // why it was refused
	Detail  string          `json:"detail,omitzero"`
}

// Key implements Record.
func (d *Dispatch) Key() string { return DispatchPrefix + sortable(d.Seq) }
