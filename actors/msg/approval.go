package msg

import "ahub/protocol/envelope"

// Approvals is the address of the actor that holds the open approvals.
var Approvals = Address{Kind: "approval"}

// Approving tells a peer whether it waits for a person, which its watchdog takes for life.
type Approving struct {
	message
	Open bool
}

// DropApprovals ends the requests of a peer whose turn is over.
type DropApprovals struct {
	message
	Peer envelope.PeerID
	// Offline says that the turn may go on, so that its client is to ask again.
	Offline bool
}

// ApprovalOverdue says that nobody has answered in time.
type ApprovalOverdue struct {
	message
	ID string
}

// Announce is the job of showing a line on the desktop.
type Announce struct{ Text string }

// Failed implements Job.
func (Announce) Failed(string) Message { return Announced{} }

// Announced is the result of Announce, which nothing depends on.
type Announced struct{ message }
