package control

import "ahub/protocol/envelope"

// ListTurns asks for the recent turns, newest first.
type ListTurns struct {
	repeatable[Turns]
	Peer  envelope.PeerID `json:"peer,omitzero"`
	Limit int             `json:"limit,omitzero"` // all if zero
}

// Op implements Command.
func (ListTurns) Op() string { return "list_turns" }

// Turns is a list of turns.
type Turns struct {
	result
	Turns []Turn `json:"turns"`
}

// Turn is a turn and what changed in the work tree while it ran.
type Turn struct {
	ID         string            `json:"id"`
	Peer       envelope.PeerID   `json:"peer"`
	Tasks      []envelope.TaskID `json:"tasks"`
	StartedAt  envelope.Millis   `json:"startedAt"`
	EndedAt    envelope.Millis   `json:"endedAt,omitzero"` // zero until its last snapshot is taken
	Files      []string          `json:"files"`            // without those that another peer's edit tool wrote
	MoreFiles  int               `json:"moreFiles,omitzero"`
	Unknown    string            `json:"unknown,omitzero"` // why its changes cannot be told
	Concurrent []envelope.PeerID `json:"concurrent,omitempty"`
	Undone     bool              `json:"undone,omitzero"`
}

// Undo puts back what a turn changed, all of it or nothing. Without Apply it only says what it would do.
type Undo struct {
	repeatable[Undone]
	Turn  string `json:"turn"`
	Apply bool   `json:"apply,omitzero"`
	// Context also drops the turn from the model's context. That takes the latest turn of an idle Codex.
	Context bool `json:"context,omitzero"`
}

// Op implements Command.
func (Undo) Op() string { return "undo" }

// Undone lists the files that an undo restored, or would.
type Undone struct {
	result
	Turn    string   `json:"turn"`
	Applied bool     `json:"applied"`
	Files   []string `json:"files"`
}

// TaskDiff asks what a task's turns changed, the running one included.
type TaskDiff struct {
	repeatable[Diff]
	Task     envelope.TaskID `json:"task"`
	MaxBytes int             `json:"maxBytes,omitzero"`
}

// Op implements Command.
func (TaskDiff) Op() string { return "task_diff" }

// Diff is a patch per turn, oldest first.
type Diff struct {
	result
	Turns []TurnDiff `json:"turns"`
	Cut   bool       `json:"cut,omitzero"` // the patches stop at MaxBytes
}

// TurnDiff is what one turn changed.
type TurnDiff struct {
	Turn    string          `json:"turn"`
	Peer    envelope.PeerID `json:"peer"`
	Running bool            `json:"running,omitzero"`
	Unknown string          `json:"unknown,omitzero"` // why its changes cannot be told
	Files   []string        `json:"files"`
	// Uncertain lists those of Files that may be the work of a peer whose turn overlapped.
	Uncertain []string `json:"uncertain,omitempty"`
	Patch     string   `json:"patch"`
}
