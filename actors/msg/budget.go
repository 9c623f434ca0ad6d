package msg

import (
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Budget is the address of the actor of quotas, execution budgets and usage.
var Budget = Address{Kind: "budget"}

// Metered is a request about what a peer spends, as that peer passes it on.
type Metered struct {
	Request
	Peer  envelope.PeerID
	Tasks []envelope.TaskID // that its turn was handed messages about
}

// Spent tells a peer of tokens that were counted for the first time. It comes back with the rest filled in.
type Spent struct {
	message
	Tokens int64
	Usage  event.Usage
	Peer   envelope.PeerID
	Tasks  []envelope.TaskID
}

// AskTenures asks the board what a peer owns: at the quota's gate, or for the Checkpoint of a call.
type AskTenures struct {
	message
	Peer       envelope.PeerID
	Hard       bool
	Call       Call
	Checkpoint string
}

// Tenures answers AskTenures.
type Tenures struct {
	AskTenures
	State record.PeerState
	Held  []record.Tenure
}

// QuotaChanged gives the board a peer's quota.
type QuotaChanged struct {
	message
	Quota record.Quota
}

// BudgetChanged gives the board an execution budget.
type BudgetChanged struct {
	message
	Budget record.Budget
}

// QuotaHold pauses a peer for its quota, or lets it go on.
type QuotaHold struct {
	message
	Paused bool
}

// WithdrawCheckpoint takes back the request for a checkpoint, if the peer has not been handed it.
type WithdrawCheckpoint struct{ message }

// HandedOff says that a task, or its review, has left a peer that its quota paused.
type HandedOff struct {
	message
	Peer envelope.PeerID
	Task envelope.TaskID
}

// ReviewerReplaced gives a task in review another reviewer.
type ReviewerReplaced struct {
	message
	Reviewer envelope.PeerID
	Apart    bool // from the owner, in another work tree
}

// CheckpointOverdue ends the wait for the checkpoint that was asked for in a round.
type CheckpointOverdue struct {
	message
	Peer  envelope.PeerID
	Round uint64
}

// QuotaTick has the pauses compared with the clock, which goes on while the machine sleeps.
type QuotaTick struct{ message }
