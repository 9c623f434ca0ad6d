// Package msg holds the addresses of the actors and every message between them.
// A message is a value: neither side changes what it refers to once it is sent.
package msg

import (
	"strconv"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// Address names an actor.
type Address struct {
	Kind string
	Name string
}

// The actors that every hub has one of.
var (
	Bus   = Address{Kind: "bus"}
	Board = Address{Kind: "board"}
	Turns = Address{Kind: "turns"}
)

// Peer returns the address of a peer's actor.
func Peer(id envelope.PeerID) Address { return Address{Kind: "peer", Name: string(id)} }

// Task returns the address of a task's actor, which lives until the task is finished.
func Task(id envelope.TaskID) Address { return Address{Kind: "task", Name: strconv.Itoa(int(id))} }

func (a Address) String() string {
	if a.Name == "" {
		return a.Kind
	}
	return a.Kind + " " + a.Name
}

// Message is anything that an actor can receive.
type Message interface{ isMessage() }

type message struct{}

func (message) isMessage() {}

// Job is blocking work that an actor asks for. Its result comes back as an input.
type Job interface {
	// Failed returns the result of a job that could not run.
	Failed(reason string) Message
}

// Call identifies a request that waits for its reply. Zero means that nobody waits.
type Call uint64

// Caller is who made a request, as the hub knows from the connection.
type Caller struct {
	Role       control.Role
	Peer       envelope.PeerID // envelope.User for the console
	Session    string          // empty if the caller does not know it
	Process    string          // empty for a hook, which cannot reconnect
	Generation string          // names the connection, across all runs of the hub
	Private    bool            // it is in a PII turn, as its peer's actor fills in
}

// IsHook reports whether the caller is a hook, which runs once and holds its agent up meanwhile.
func (c Caller) IsHook() bool { return c.Role == control.RoleTools && c.Process == "" }

// Request is a client's command.
type Request struct {
	message
	Call    Call
	Caller  Caller
	Command control.Command
}

// Started is each actor's first message after its state was read from the store.
type Started struct {
	message
	// Restart says that this is a new process, so no connection or job is left. Otherwise the
	// engine reloaded after a failure, and only timers and waiting requests are gone.
	Restart bool
}

// Gone returns mail whose addressee has no actor.
type Gone struct {
	message
	To   Address
	Mail Message
}

// Hangup says that a connection closed.
type Hangup struct {
	message
	Generation string
}

// Abandon says that the caller of a waiting request has stopped waiting.
type Abandon struct {
	message
	Call Call
}
