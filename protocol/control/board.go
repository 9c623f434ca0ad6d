package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Explain asks how a task would be routed now: an unfinished one, or else a new one of a class and title.
type Explain struct {
	repeatable[Explanation]
	Task  envelope.TaskID `json:"task,omitzero"`
	Class record.Class    `json:"class,omitzero"`
	Title string          `json:"title,omitzero"`
}

// Op implements Command.
func (Explain) Op() string { return "route_explain" }

// Explanation is a routing decision with its steps.
type Explanation struct {
	result
	Owner    envelope.PeerID `json:"owner,omitzero"`
	Reviewer envelope.PeerID `json:"reviewer,omitzero"`
	Trace    []string        `json:"trace"`
}

// CheckPath asks which other owners' tasks claim or have changed a file.
type CheckPath struct {
	repeatable[Holders]
	Path string          `json:"path"`          // absolute, or relative to the project's root
	Peer envelope.PeerID `json:"peer,omitzero"` // whose own tasks to leave out; an agent's are anyway
}

// Op implements Command.
func (CheckPath) Op() string { return "check_path" }

// Holders lists the tasks that have a file.
type Holders struct {
	result
	Holders []Holder `json:"holders"`
	Text    string   `json:"text,omitzero"` // a warning for a model or a person; empty if there are none
}

// Holder is a task that claims or has changed a file.
type Holder struct {
	Task    envelope.TaskID  `json:"task"`
	Title   string           `json:"title"`
	Owner   envelope.PeerID  `json:"owner"`
	State   record.TaskState `json:"state"`
	Claims  bool             `json:"claims"`
	Changed bool             `json:"changed"`
}

// Remember saves a note, and puts it into the preface of every other peer.
type Remember struct {
	change[Remembered]
	Text  string          `json:"text"`
	Title string          `json:"title,omitzero"`
	Kind  record.NoteKind `json:"kind,omitzero"`
	Task  envelope.TaskID `json:"task,omitzero"`
}

// Op implements Command.
func (Remember) Op() string { return "remember" }

// Remembered names a saved note.
type Remembered struct {
	result
	ID   uint64 `json:"id"`
	Text string `json:"text"`
}

// Recall searches the notes, best match first. An empty query lists the newest saved ones.
type Recall struct {
	repeatable[Notes]
	Query string `json:"query,omitzero"`
	Limit int    `json:"limit,omitzero"` // 10 if zero, and 100 at most
}

// Op implements Command.
func (Recall) Op() string { return "recall" }

// Notes is a list of notes.
type Notes struct {
	result
	Notes []record.Note `json:"notes"`
}
