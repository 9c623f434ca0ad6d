package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Role is what a connection may do.
type Role string

// The roles of a connection.
const (
	RoleConsole Role = "console" // a person
	RolePeer    Role = "peer"    // holds a peer, which is attached for as long as this is connected
	RoleTools   Role = "tools"   // acts for a peer that another connection holds
)

// Hello opens a connection.
type Hello struct {
	repeatable[Welcome]
	Version int             `json:"version"`
	Role    Role            `json:"role"`
	Peer    envelope.PeerID `json:"peer,omitzero"`
	// Process is a random id that the client keeps across reconnections.
	Process string `json:"process,omitzero"`
	// Session, for RoleTools, is the Process of the connection that holds the peer, if known.
	// The hub refuses tools of a session that was replaced.
	Session string `json:"session,omitzero"`
	// Dial counts the process's connections, so that a hello which it gave up on cannot undo a later one.
	Dial uint64 `json:"dial,omitzero"`
	// LastDelivery is the Seq of the newest delivery that this process has read from the socket.
	// Later ones that were meant for it provably never arrived, and are queued again.
	LastDelivery uint64 `json:"lastDelivery,omitzero"`

	// The rest describes the session of a RolePeer connection.
	Kind     record.PeerKind `json:"kind,omitzero"`
	Rename   bool            `json:"rename,omitzero"` // take Peer-2, Peer-3, … if Peer is held
	WorkTree string          `json:"workTree,omitzero"`
	Headless bool            `json:"headless,omitzero"`
	Channel  bool            `json:"channel,omitzero"`
	// OnPremises says that a local worker's endpoint may see PII.
	OnPremises bool `json:"onPremises,omitzero"`
}

// MaySeePII reports whether the session is one that PII tasks can go to.
func (h Hello) MaySeePII() bool { return h.Kind == record.KindLocal && h.OnPremises }

// Op implements Command.
func (Hello) Op() string { return "hello" }

// Welcome accepts a connection.
type Welcome struct {
	result
	Peer envelope.PeerID `json:"peer,omitzero"`
}

// Leave takes a RolePeer connection's peer offline. Closing the socket does too, but with no reply.
type Leave struct{ repeatable[Done] }

// Op implements Command.
func (Leave) Op() string { return "leave" }

// Abandon ends a request of this connection that is still waiting. It gets an empty result.
type Abandon struct {
	repeatable[Done]
	N uint64 `json:"n"`
}

// Op implements Command.
func (Abandon) Op() string { return "abandon" }

// AwaitStop waits until a headless peer should end, after `ahub stop` or `ahub kill`.
type AwaitStop struct{ repeatable[Done] }

// Op implements Command.
func (AwaitStop) Op() string { return "await_stop" }
