// Package envelope defines the message that peers exchange and how it is shown to a model.
package envelope

import (
	"fmt"
	"strings"
	"time"
)

// MaxBodyChars is the longest text that an agent or the console may send, in code points.
const MaxBodyChars = 8000

// Millis is a moment, in milliseconds since the Unix epoch.
type Millis int64

// At returns the moment t.
func At(t time.Time) Millis { return Millis(t.UnixMilli()) }

// Time returns m in the local zone.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)) }

// Add returns the moment d after m.
func (m Millis) Add(d time.Duration) Millis { return m + Millis(d.Milliseconds()) }

// Sub returns the time from earlier to m.
func (m Millis) Sub(earlier Millis) time.Duration { return time.Duration(m-earlier) * time.Millisecond }

// Kind says what an envelope is about.
type Kind string

// The kinds of envelope.
const (
	KindChat     Kind = "chat"
	KindTask     Kind = "task"
	KindReview   Kind = "review"
	KindStatus   Kind = "status"
	KindBudget   Kind = "budget"
	KindPresence Kind = "presence"
)

// Priority says how soon an envelope is handed over.
type Priority string

// The priorities of an envelope.
const (
	Important Priority = "important" // at once, into a running turn if need be
	Status    Priority = "status"    // with the next batch
	FYI       Priority = "fyi"       // to the console and the log only
)

// TaskID numbers a task, from 1.
type TaskID int

// Envelope is one message. Its body is stored once, however many peers receive it.
type Envelope struct {
	ID       string   `json:"id"`
	Trace    string   `json:"trace"` // shared by a message and all replies to it
	Hop      int      `json:"hop"`   // how many replies lie between this and the trace's start
	From     PeerID   `json:"from"`
	To       []PeerID `json:"to,omitempty"` // empty for a broadcast
	Kind     Kind     `json:"kind"`
	Priority Priority `json:"priority"`
	Body     string   `json:"body"`
	SentAt   Millis   `json:"ts"`
	Task     TaskID   `json:"task,omitzero"`
	Private  bool     `json:"private,omitzero"` // about a PII task; only its recipient sees the body
	Prompt   bool     `json:"prompt,omitzero"`  // from a dispatch, which is never echoed
}

// Public returns e as the log, the console and listings may show it.
func (e *Envelope) Public() *Envelope {
	if !e.Private && !e.Prompt {
		return e
	}
	stub := *e
	if stub.Body = "[the prompt of a dispatch]"; e.Private {
		stub.Body = fmt.Sprintf("[pii] see `ahub task show %d`", e.Task)
	}
	return &stub
}

// CutMarker splits a leading [IMPORTANT], [STATUS] or [FYI], in any letter case, from text.
// Text without a marker has the priority fallback.
func CutMarker(text string, fallback Priority) (body string, priority Priority) {
	text = strings.TrimSpace(text)
	for _, priority := range []Priority{Important, Status, FYI} {
		marker := "[" + string(priority) + "]"
		if len(text) >= len(marker) && strings.EqualFold(text[:len(marker)], marker) {
			return strings.TrimSpace(text[len(marker):]), priority
		}
	}
	return text, fallback
}

// PeerID names a peer or one of the reserved senders.
type PeerID string

// The senders that are not peers.
const (
	User   PeerID = "user" // the console
	Hub    PeerID = "hub"
	Digest PeerID = "digest"
)

const maxPeerIDBytes = 32

// Reserved reports whether id is a sender that no peer may be.
func (id PeerID) Reserved() bool { return id == User || id == Hub || id == Digest }

// Check returns why id cannot name a peer, or nil.
func (id PeerID) Check() error {
	if id.Reserved() {
		return fmt.Errorf("the name %q is reserved; choose another", id)
	}
	valid := id != "" && len(id) <= maxPeerIDBytes && id[0] >= 'a' && id[0] <= 'z' &&
		strings.Trim(string(id), "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
	if !valid {
		return fmt.Errorf("%q is not a peer name; use up to %d lower-case letters, digits and dashes, starting with a letter",
			Clip(string(id), 2*maxPeerIDBytes), maxPeerIDBytes)
	}
	return nil
}

// JoinPeers lists ids, separated by commas.
func JoinPeers(ids []PeerID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = string(id)
	}
	return strings.Join(names, ", ")
}

// Normal returns the name that somebody means who writes id, as "@Codex" for "codex".
func (id PeerID) Normal() PeerID {
	return PeerID(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(string(id)), "@")))
}
