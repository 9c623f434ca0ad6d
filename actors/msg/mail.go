package msg

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Publish asks the bus to send an agent's or the console's text.
type Publish struct {
	message
	Call    Call
	From    envelope.PeerID
	To      []envelope.PeerID
	Text    string
	ReplyTo string
	Parent  *record.Parent // what the sender's turn is answering, used if ReplyTo is empty
	// Answer marks the last words of a turn. Nobody waits for the result, so a refusal
	// goes into the sender's preface.
	Answer bool
	// Worker marks Pi and the local worker, whose importance is lowered where another's is refused.
	// Capped lowers it in any case.
	Worker, Capped bool
}

// Replied tells a peer that the bus has taken its reply to a message.
type Replied struct {
	message
	Parent string
}

// Notify asks the bus to send a workflow message from the hub, which nothing refuses or drops.
type Notify struct {
	message
	To        envelope.PeerID
	Kind      envelope.Kind
	Priority  envelope.Priority
	Body      string
	Task      envelope.TaskID
	Offer     bool // it hands Task to the recipient, and Withdraw can take it back
	Passive   bool // it starts no turn
	Private   bool
	Prompt    bool // from a dispatch
	Condition record.Condition
}

// Enqueue gives a peer its copy of a stored message.
type Enqueue struct {
	message
	Message   record.Message
	Passive   bool
	Offer     bool
	Condition record.Condition
}

// Withdraw takes back the offers of a task that a peer has not been handed yet.
type Withdraw struct {
	message
	Task    envelope.TaskID
	Why     string
	Unbegun bool   // no work on the task has been reported
	News    Notify // for the peer, unless it is zero
}

// Preface adds a line to what leads a peer's next delivery. It causes none.
type Preface struct {
	message
	Line string
}

// Presence is what the bus and the board know of a peer.
type Presence struct {
	message
	Peer       envelope.PeerID
	Kind       record.PeerKind
	State      record.PeerState
	Session    string
	Generation string
	WorkTree   string
	Linked     string // WorkTree, unless that is the project's root
	Verified   bool   // facts are known to reach its model
	Failing    bool
	Paused     bool // even while offline
	MaySeePII  bool
	Stalled    bool // a worker that waits, as for an endpoint that is down
}

// PresenceOf returns the presence of a stored peer.
func PresenceOf(p *record.Peer) Presence {
	return Presence{
		Peer: p.ID, Kind: p.Kind, State: p.State(), Session: p.Session,
		Generation: p.Generation, WorkTree: p.WorkTree, Linked: p.Linked, Verified: p.ContextPath != "", Failing: p.Failing(), Paused: p.Held(),
		MaySeePII: p.OnPremises, Stalled: p.Kind.Worker() && p.Turn != nil && p.Turn.Waiting != "",
	}
}

// Ledger tells the bus what one step did to a peer's queue and journal.
type Ledger struct {
	message
	Peer envelope.PeerID
	// QueueGrowth leaves out the bus's own Enqueue, so that the two may cross.
	QueueGrowth int
	Held        []uint64 // messages that one more row refers to
	Settled     []SettledRow
	Obstacle    string // why mail would wait now; empty if it would not
}

// SettledRow is a row that the bus keeps, with its messages, until it is too old.
type SettledRow struct {
	Key      string
	Messages []uint64
}

// SettledRowOf returns what the bus needs to know of row.
func SettledRowOf(row *record.Row) SettledRow {
	return SettledRow{Key: row.Key(), Messages: row.MessageSeqs()}
}

// Resolve is a person's decision on a row, with the row as the store had it.
type Resolve struct {
	Request
	Stored record.Row
}
