package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// ListAssignments asks who has worked on which task, and when. Only the console may.
type ListAssignments struct{ repeatable[Assignments] }

// Op implements Command.
func (ListAssignments) Op() string { return "list_assignments" }

// Assignments holds no text of any task, and nothing at all of a PII task.
type Assignments struct {
	result
	// Tasks has the unfinished tasks, then the recently finished ones, each with the newest first.
	Tasks []AssignedTask `json:"tasks"`
	More  bool           `json:"more,omitzero"` // there are unfinished tasks beyond these
	Peers []Assignee     `json:"peers"`
	// PII and Unscreened are the routing policy's, for a client that screens what the hub never sees.
	PII        []string `json:"pii,omitempty"`
	Unscreened bool     `json:"unscreened,omitzero"`
}

// AssignedTask is a task that has had an owner, or whose dispatch was refused.
type AssignedTask struct {
	ID          envelope.TaskID `json:"id"`
	Finished    bool            `json:"finished,omitzero"`
	Assignments []Assignment    `json:"assignments"` // oldest first
	// Refused is its latest dispatch, if that was refused and nobody has been given the task since.
	Refused *record.Dispatch `json:"refused,omitzero"`
}

// Assignment is a stretch in which one peer has a task to work on.
type Assignment struct {
	Entry int             `json:"entry"` // of the task's history, at which it began
	Peer  envelope.PeerID `json:"peer"`
	From  envelope.Millis `json:"from"`
	Until envelope.Millis `json:"until,omitzero"`
	Done  bool            `json:"done,omitzero"` // it ended with the work handed in
}

// Assignee is a peer as the hub sees it now.
type Assignee struct {
	ID         envelope.PeerID  `json:"id"`
	Kind       record.PeerKind  `json:"kind"`
	Session    string           `json:"session,omitzero"` // empty while it is offline
	InTurn     bool             `json:"inTurn,omitzero"`
	Doubtful   bool             `json:"doubtful,omitzero"` // its client has not confirmed the turn, or the watchdog has flagged it
	Private    bool             `json:"private,omitzero"`
	OnPremises bool             `json:"onPremises,omitzero"`
	Readings   []record.Reading `json:"readings,omitempty"` // of its quota, those that still count
}
