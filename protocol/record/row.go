package record

import "ahub/protocol/envelope"

// RowState is where a delivery stands.
type RowState string

// The states of a journal row.
const (
	Queued      RowState = "queued"
	Dispatching RowState = "dispatching"  // handed over, with no evidence yet that it arrived
	Accepted    RowState = "accepted"     // the client took it; no proof of work
	NeedsReview RowState = "needs_review" // nobody knows whether it was handled; never replayed
	Completed   RowState = "completed"
	Failed      RowState = "failed"
	Discarded   RowState = "discarded"
)

// StaleReason starts the reason of a row that was discarded as stale.
const StaleReason = "stale: "

// Active reports whether the peer may be working on the delivery now.
func (s RowState) Active() bool { return s == Dispatching || s == Accepted }

// Settled reports whether the row will never change again.
func (s RowState) Settled() bool { return s == Completed || s == Failed || s == Discarded }

// Route is a way by which a delivery reaches an agent.
type Route string

// The routes of a delivery.
const (
	RouteInbox    Route = "inbox"    // the result of hub_inbox
	RouteBoundary Route = "boundary" // context from a hook, inside a turn
	RouteStop     Route = "stop"     // a Stop hook's answer, which starts the next turn
	RouteWake     Route = "wake"     // a waiting hook that wakes an idle session
	RouteChannel  Route = "channel"  // an MCP notification
	RoutePrompt   Route = "prompt"   // an adapter starts a turn with it
	RouteSteer    Route = "steer"    // an adapter puts it into the running turn
)

// Condition says that a notice matters only while its recipient is at work on a task.
type Condition struct {
	Task     envelope.TaskID `json:"task"`
	InReview bool            `json:"inReview,omitzero"` // it matters during the task's review too
}

// Holds reports whether the notice still matters to peer, given who has the task and in what state.
func (c Condition) Holds(peer, owner envelope.PeerID, state TaskState) bool {
	return owner == peer && (state.Open() || c.InReview && state == InReview)
}

// Item is one peer's copy of a message.
type Item struct {
	Seq       uint64 `json:"seq"`
	ID        string `json:"id"`
	Important bool   `json:"important,omitzero"`
	// Offer is the task that this message hands to the peer, to own or to review.
	Offer     envelope.TaskID `json:"offer,omitzero"`
	Passive   bool            `json:"passive,omitzero"` // it goes along with other mail or at a boundary, and starts no turn
	Condition Condition       `json:"condition,omitzero"`
	Withdrawn bool            `json:"withdrawn,omitzero"` // the offer no longer stands
	Answered  bool            `json:"answered,omitzero"`  // the peer replied to it
}

// Row is one entry of the delivery journal: queued mail, or a hand-over and what became of it.
type Row struct {
	ID         string          `json:"id"`
	Peer       envelope.PeerID `json:"peer"`
	State      RowState        `json:"state"`
	Revision   uint64          `json:"revision"`
	CreatedAt  envelope.Millis `json:"createdAt"`
	UpdatedAt  envelope.Millis `json:"updatedAt"`
	Items      []Item          `json:"items"`
	Reason     string          `json:"reason,omitzero"`
	Attempt    int             `json:"attempt,omitzero"` // earlier hand-overs that provably failed
	PreviousID string          `json:"previousId,omitzero"`
	HandOver   *HandOver       `json:"handOver,omitzero"`
	Resolution *Resolution     `json:"resolution,omitzero"`
}

// Key implements Record.
func (r *Row) Key() string {
	if r.State.Settled() {
		return SettledRowPrefix + r.ID
	}
	return OpenRowPrefix + r.ID
}

// Load returns how many items count toward a queue's cap. Passive ones do not: they wait for
// other mail, so they must not keep it out.
func (r *Row) Load() (count int) {
	for _, item := range r.Items {
		if !item.Passive {
			count++
		}
	}
	return count
}

// MessageSeqs returns the Seq of each item.
func (r *Row) MessageSeqs() []uint64 {
	seqs := make([]uint64, len(r.Items))
	for i, item := range r.Items {
		seqs[i] = item.Seq
	}
	return seqs
}

// HandOver is how, and to whom, a row was handed over.
type HandOver struct {
	Intent     Intent   `json:"intent"`
	Seq        uint64   `json:"seq"` // counts the peer's hand-overs
	Route      Route    `json:"route"`
	Session    string   `json:"session"`
	Process    string   `json:"process,omitzero"`
	Generation string   `json:"generation"`
	Turn       string   `json:"turn,omitzero"`
	NativeTurn string   `json:"nativeTurn,omitzero"`
	Preface    []string `json:"preface,omitempty"`
	Briefed    bool     `json:"briefed,omitzero"`
	Digest     string   `json:"digest,omitzero"` // the summary that stood for its ordinary items
	Received   bool     `json:"received,omitzero"`
	Repeats    Route    `json:"repeats,omitzero"`   // the push, which left no evidence, that hub_inbox has returned again
	Abandoned  bool     `json:"abandoned,omitzero"` // its turn failed or was cancelled, so only a person settles it
	Named      bool     `json:"named,omitzero"`     // a preface has told the peer that it needs review
}

// Action is what a person decides about a row.
type Action string

// The actions of a resolution.
const (
	ActionCompleted Action = "completed"
	ActionRetry     Action = "retry"
	ActionDiscard   Action = "discard"
)

// Resolution is the audit entry of a person's decision.
type Resolution struct {
	Action   Action `json:"action"`
	Reason   string `json:"reason"`
	Observed uint64 `json:"observedRevision"`
}
