package msg

import (
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Cause is who set a change of a task going, and who waits for its outcome.
type Cause struct {
	Call Call
	By   envelope.PeerID
}

// Opened is a new task's first message.
type Opened struct {
	message
	Cause
	Placement Placement
}

// Placement is the board's choice of peers for a task.
type Placement struct {
	Owner    envelope.PeerID
	Reviewer envelope.PeerID
	WorkTree string
}

// FindOwner asks the board who should own a task now.
type FindOwner struct {
	message
	Cause
	Task  record.Task
	Event record.TaskEvent // what the history calls the move
	Note  string
}

// OwnerFound answers FindOwner. Its placement has no owner if nobody can take the task.
type OwnerFound struct {
	FindOwner
	Placement Placement
}

// FindReviewer asks the board who should review a task that its owner has finished.
type FindReviewer struct {
	message
	Cause
	Task record.Task
}

// ReviewerFound answers FindReviewer.
type ReviewerFound struct {
	message
	Cause
	Reviewer envelope.PeerID
}

// TaskChanged gives the board a task's new state.
type TaskChanged struct {
	message
	Task record.Task
}

// OfferUndeliverable tells a task that its offer cannot be got to Peer.
type OfferUndeliverable struct {
	message
	Peer envelope.PeerID
}

// AskDuties asks the board what a peer has to do.
type AskDuties struct {
	message
	Peer envelope.PeerID
	Call Call // a request that waits for the briefing
}

// Duties answers AskDuties.
type Duties struct {
	message
	Call  Call
	Lines []string
}

// ResultOf returns the reply to a change of task, with remarks below its line.
func ResultOf(task *record.Task, remarks ...string) control.TaskResult {
	result := control.TaskResult{ID: task.ID, State: task.State, Owner: task.Owner, Reviewer: task.Reviewer, Text: task.Line()}
	for _, remark := range remarks {
		result.Text += "\n" + remark
	}
	return result
}
