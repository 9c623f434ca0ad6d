// Package control is the protocol between a hub and its clients: one JSON object per line on a
// Unix socket. The first request is a Hello. Every request gets one reply, in any order.
package control

import (
	"errors"
	"fmt"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// Version changes whenever a client and a hub of different builds could misread each other.
const Version = 1

// MaxRequestBytes is the longest line that a hub reads.
const MaxRequestBytes = 1 << 20

// Request is a line from a client.
type Request struct {
	N    uint64    `json:"n"` // echoed by the reply
	Op   string    `json:"op"`
	ID   RequestID `json:"id,omitzero"`
	Args codec.Raw `json:"args,omitzero"`
}

// RequestID makes a change take effect once, however often it is sent. A caller has one change
// in flight at a time and counts them in Seq; a client that wants more uses several callers.
type RequestID struct {
	Caller string `json:"caller"`
	Seq    uint64 `json:"seq"`
}

// Reply is a line from a hub. It has a result or an error.
type Reply struct {
	N      uint64    `json:"n"`
	Result codec.Raw `json:"result,omitzero"`
	Error  *Error    `json:"error,omitzero"`
}

// Code classifies an Error for programs.
type Code string

// The codes of an Error.
const (
	CodeMalformed Code = "malformed" // not a request of this protocol
	CodeVersion   Code = "version"   // client and hub speak different versions
	CodeForbidden Code = "forbidden" // the caller's role may not ask this
	CodeTaken     Code = "taken"     // a live session holds that peer name
	CodeOffline   Code = "offline"   // the caller's peer cannot be served just now; ask again
	CodeWait      Code = "wait"      // the hub is waiting for something, and not for long; ask again
	CodeStale     Code = "stale"     // the caller's session or revision has been replaced
	CodeRefused   Code = "refused"   // a rule said no
	CodeStorage   Code = "storage"   // the store failed; safe to send again
	CodeInternal  Code = "internal"  // a bug in the hub; nothing changed
)

// Error is a hub's refusal. Its message names the cause and the next step.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Refusef returns an Error with CodeRefused.
func Refusef(format string, args ...any) *Error { return Errorf(CodeRefused, format, args...) }

// UnknownPeer refuses a name that is none of known.
func UnknownPeer(id envelope.PeerID, known []envelope.PeerID) *Error {
	name := envelope.Clip(string(id), 64)
	if len(known) == 0 {
		return Refusef("unknown peer %q: none has attached yet; start one with `ahub claude`, `ahub codex` or `ahub mcp`", name)
	}
	return Refusef("unknown peer %q; the known peers are %s", name, envelope.JoinPeers(known))
}

// UnknownTask refuses an id that no task has.
func UnknownTask(id envelope.TaskID) *Error {
	return Refusef("there is no task #%d; `ahub board` and hub_task_list show the ids", id)
}

// UnknownApproval refuses an id that no open request has.
func UnknownApproval(id string) *Error {
	return Refusef("there is no open approval %q; it may have expired, and `ahub permit` lists those that wait", envelope.Clip(id, 40))
}

// UnknownBudget refuses an id that no execution budget has.
func UnknownBudget(id string) *Error {
	return Refusef("there is no execution budget %q; `ahub budget execution status` lists them", envelope.Clip(id, 80))
}

// InPIITurn refuses what would carry text out of a PII task.
var InPIITurn = Refusef("this turn is about a PII task, so it can only work on that task; its last answer is filed there")

// Lacks refuses a peer something that the config does not grant it.
func Lacks(peer envelope.PeerID, capability string) *Error {
	return Errorf(CodeForbidden, "%s lacks the capability %q in this project's config; ask the user", peer, capability)
}

// CodeOf returns the code of the Error in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}
