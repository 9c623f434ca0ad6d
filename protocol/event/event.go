// Package event defines the lines of events.jsonl. No event carries a body, a title or a detail.
package event

import (
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Version is the "v" of every line.
const Version = 1

// TimeLayout is the layout of a line's "at", always in UTC.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Event is the fields of a line beyond its Header.
type Event interface{ Type() string }

// Types lists the "type" of every event.
func Types() (types []string) {
	for _, e := range []Event{
		Envelope{},
		Overflow{},
		Undeliverable{},
		Stale{},
		State{},
		TurnStart{},
		TurnEnd{},
		NativeTurnEnd{},
		Task{},
		Overlap{},
		Conflict{},
		Split{},
		Cohort{},
		Quiet{},
		Fact{},
		FactAck{},
		Capability{},
		HookStats{},
		LostEdit{},
		Usage{},
		Tokens{},
		Quota{},
		Approval{},
	} {
		types = append(types, e.Type())
	}
	return types
}

// Header is what every line starts with.
type Header struct {
	V    int    `json:"v"`
	At   string `json:"at"`
	Type string `json:"type"`
}

// AppendLine appends e, as it happened at the given moment, to a file's bytes.
func AppendLine(file []byte, at envelope.Millis, e Event) ([]byte, error) {
	fields, err := codec.Marshal(e)
	if err != nil {
		return file, err
	}
	file = append(file, `{"v":1,"at":"`...)
	file = at.Time().UTC().AppendFormat(file, TimeLayout)
	file = append(file, `","type":"`+e.Type()+`",`...)
	file = append(file, fields[1:]...) // every event has a field, so the comma has a follower
	return append(file, '\n'), nil
}

// Envelope is a message that the bus took.
type Envelope struct {
	ID       string            `json:"id"`
	From     envelope.PeerID   `json:"from"`
	To       []envelope.PeerID `json:"to,omitempty"`
	Priority envelope.Priority `json:"priority"`
	Hop      int               `json:"hop"`
	Kind     envelope.Kind     `json:"kind"`
	Task     envelope.TaskID   `json:"task,omitzero,string"`
	Bytes    int               `json:"bytes,omitzero"`
	Private  bool              `json:"private,omitzero"`
	Dropped  string            `json:"dropped,omitzero"` // "hop" or "fyi"
}

// Copy names one peer's copy of a message.
type Copy struct {
	ID   string          `json:"id"`
	From envelope.PeerID `json:"from"`
	Peer envelope.PeerID `json:"peer"`
}

// Overflow is a copy that a full queue refused.
type Overflow Copy

// Undeliverable is a copy that its peer rejected three times.
type Undeliverable Copy

// State is a peer's change of state.
type State struct {
	Peer  envelope.PeerID  `json:"peer"`
	State record.PeerState `json:"state"`
}

// TurnStart is the start of a peer's turn.
type TurnStart struct {
	Peer envelope.PeerID `json:"peer"`
	Turn string          `json:"turn"`
}

// TurnEnd is the end of a peer's turn.
type TurnEnd struct {
	Peer       envelope.PeerID `json:"peer"`
	Turn       string          `json:"turn"`
	Ms         int64           `json:"ms"`
	Ending     string          `json:"ending,omitzero"` // unless it completed
	Tokens     int64           `json:"tokens,omitzero"` // those that were reported while it ran
	Files      *int            `json:"files,omitzero"`  // how many it changed, if snapshots tell
	SnapshotMs *int64          `json:"snapshotMs,omitzero"`
}

// NativeTurnEnd is Claude's own word that a turn is over.
type NativeTurnEnd struct {
	Peer envelope.PeerID `json:"peer"`
}

// Task is an entry of a task's history, and the task after it.
type Task struct {
	ID       envelope.TaskID  `json:"id"`
	Event    record.TaskEvent `json:"event"`
	By       envelope.PeerID  `json:"by"`
	State    record.TaskState `json:"state"`
	Owner    envelope.PeerID  `json:"owner,omitzero"`
	Reviewer envelope.PeerID  `json:"reviewer,omitzero"`
	Class    record.Class     `json:"class"`
	PII      bool             `json:"pii"`
}

// Stale is a notice that was dropped, since its recipient had left the task that it was about.
type Stale struct {
	ID   string          `json:"id"`
	From envelope.PeerID `json:"from"`
	Peer envelope.PeerID `json:"peer"`
	Task envelope.TaskID `json:"task,string"`
}

// Overlap is a task that has come to share paths or symbols with other owners' open tasks.
type Overlap struct {
	Task   envelope.TaskID `json:"task"`
	Owner  envelope.PeerID `json:"owner"`
	Others []Other         `json:"others"`
}

// Other is one of the tasks in an Overlap, and what is shared with it.
type Other struct {
	Task    envelope.TaskID `json:"task"`
	Owner   envelope.PeerID `json:"owner"`
	Paths   []string        `json:"paths"`
	Symbols []string        `json:"symbols,omitempty"`
}

// Conflict is a peer's turn changing files that another owner's task had changed.
type Conflict struct {
	Peer       envelope.PeerID   `json:"peer"`
	Task       envelope.TaskID   `json:"task,omitzero"`
	Other      envelope.TaskID   `json:"other"`
	Owner      envelope.PeerID   `json:"owner"`
	Paths      []string          `json:"paths"`
	Concurrent []envelope.PeerID `json:"concurrent"` // peers whose turns ran at the same time
}

// Type implements Event.
func (Stale) Type() string { return "stale" }

// Type implements Event.
func (Overlap) Type() string { return "overlap" }

// Type implements Event.
func (Conflict) Type() string { return "conflict" }

// Type implements Event.
func (Envelope) Type() string { return "envelope" }

// Type implements Event.
func (Overflow) Type() string { return "overflow" }

// Type implements Event.
func (Undeliverable) Type() string { return "undeliverable" }

// Type implements Event.
func (State) Type() string { return "state" }

// Type implements Event.
func (TurnStart) Type() string { return "turn_start" }

// Type implements Event.
func (TurnEnd) Type() string { return "turn_end" }

// Type implements Event.
func (NativeTurnEnd) Type() string { return "native_turn_end" }

// Type implements Event.
func (Task) Type() string { return "task" }
