package msg

import (
	"strconv"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Cohort returns the address of a cohort's actor, which lives until the cohort is over.
func Cohort(id record.CohortID) Address { return Address{Kind: "cohort", Name: strconv.Itoa(int(id))} }

// Join adds tasks to a cohort, or forms it.
type Join struct {
	message
	Members []record.Member
	Held    []record.HeldNotice // of a cohort that merges into this one
	// Loud says why the cohort cannot be silent with these members. It is empty if it can.
	Loud string
}

// Merge has a cohort hand its members to another, and end.
type Merge struct {
	message
	Into record.CohortID
}

// MemberChanged gives a cohort the new state of one of its tasks.
type MemberChanged struct {
	message
	Member    record.Member // with no owner if the task leaves
	Withdrawn bool          // its done no longer stands
	Loud      string        // as in Join, for a new owner
}

// Wrote names the files that a peer's edit tool reports having changed, verified or not.
type Wrote struct {
	message
	Peer  envelope.PeerID
	Paths []string
}

// Lift ends a cohort's silence for good.
type Lift struct {
	message
	Why string
}

// Hold gives a cohort a completed-change notice from one member to another.
type Hold struct {
	message
	Notice Notify
	From   envelope.TaskID
}

// CohortChanged tells the bus, the board and the facts tracker how a cohort stands.
// One without members is over.
type CohortChanged struct {
	message
	Cohort record.Cohort
}

// Enrol asks a peer to tell a cohort whether it is in a turn, now and at every change.
type Enrol struct {
	message
	Cohort record.CohortID
}

// Vanished tells a cohort that a peer went offline in a turn, which for all the hub knows goes on.
type Vanished struct {
	message
	Peer envelope.PeerID
}

// Activity says whether a peer is in a turn. A member settles by it.
type Activity struct {
	message
	Peer   envelope.PeerID
	InTurn bool
}

// Intend is a task's question whether a done may count. It goes to its cohort, through the board.
type Intend struct {
	message
	Cause
	Task  envelope.TaskID
	Entry int // the length of the task's history; the answer is void if that has grown
	// Checked says that the done has been through this already, and its check has now passed.
	Checked bool
}

// Verdict answers Intend.
type Verdict struct {
	Intend
	// Event is for the task's history. With TaskIntegrationRequested or TaskCheckLate the done does not count.
	Event  record.TaskEvent
	Repeat bool   // the request is the last one again, and is not recorded
	Text   string // for the caller
}

// Unresolved tells a task that its open integration request will never be confirmed.
type Unresolved struct {
	message
	Why string
}

// AskTarget asks the facts tracker for a hash of the files that a cohort works on, as they are now.
type AskTarget struct {
	message
	Cohort record.CohortID
	ID     string
	Paths  []string
	Owner  envelope.PeerID // in whose work tree
	// Peer, if set, is the integrating owner: Seen is acknowledged for it first, and the answer has its facts.
	Peer envelope.PeerID
	Seen string
}

// Target answers AskTarget.
type Target struct {
	message
	ID     string
	Hash   string // empty if the files could not be read
	FactID string // of what the peer has not been shown, if there is any
	Facts  string
}
