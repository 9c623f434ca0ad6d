package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Pause holds a peer's mail, or with Paused false lets it flow again.
type Pause struct {
	change[Done]
	Peer   envelope.PeerID `json:"peer"`
	Paused bool            `json:"paused"`
}

// Op implements Command.
func (Pause) Op() string { return "pause" }

// StopPeer ends a headless peer, and answers once it is gone.
type StopPeer struct {
	repeatable[Done]
	Peer envelope.PeerID `json:"peer"`
}

// Op implements Command.
func (StopPeer) Op() string { return "stop_peer" }

// Resolve settles a row by a person's decision, if it is still at the revision that they saw.
type Resolve struct {
	change[Resolved]
	Row      string        `json:"row"`
	Revision uint64        `json:"revision"`
	Action   record.Action `json:"action"`
	Reason   string        `json:"reason"`
}

// Op implements Command.
func (Resolve) Op() string { return "resolve" }

// Resolved is the row after a resolution.
type Resolved struct {
	result
	Row      string          `json:"id"`
	State    record.RowState `json:"state"`
	Revision uint64          `json:"revision"`
	Retry    string          `json:"retry,omitzero"` // the queued row that a retry made
}

// Shutdown stops the headless peers and the hub. It needs no Hello, in any version.
type Shutdown struct{ repeatable[Done] }

// Op implements Command.
func (Shutdown) Op() string { return "shutdown" }

// Tail waits for console entries newer than After. With After zero it returns the recent ones at once.
type Tail struct {
	repeatable[Feed]
	Run   int    `json:"run,omitzero"` // of the Feed that After came from
	After uint64 `json:"after,omitzero"`
}

// Op implements Command.
func (Tail) Op() string { return "tail" }

// Feed is a stretch of what the console shows. Run and Cursor go into the next Tail.
type Feed struct {
	result
	Run     int     `json:"run"`
	Cursor  uint64  `json:"cursor"`
	Skipped uint64  `json:"skipped,omitzero"` // entries that the reader was too slow for
	Entries []Entry `json:"entries"`
}

// Entry is a message, or a notice from the hub. Beside a message, Notice says why it was not delivered.
type Entry struct {
	At       envelope.Millis    `json:"at"`
	Message  *envelope.Envelope `json:"message,omitzero"`
	Notice   string             `json:"notice,omitzero"`
	Approval *record.Permission `json:"approval,omitzero"` // the request that Notice announces
}
