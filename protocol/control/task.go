package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// TaskCommand is a change to one existing task.
type TaskCommand interface {
	Command
	Target() envelope.TaskID
}

// TaskResult is a task after a change.
type TaskResult struct {
	result
	ID       envelope.TaskID  `json:"id"`
	State    record.TaskState `json:"state"`
	Owner    envelope.PeerID  `json:"owner,omitzero"`
	Reviewer envelope.PeerID  `json:"reviewer,omitzero"`
	Text     string           `json:"text"` // the task's line, then whatever else the caller should know
}

// Propose puts a task on the board. Naming oneself as the owner claims it.
type Propose struct {
	change[TaskResult]
	Title  string            `json:"title"`
	Detail string            `json:"detail,omitzero"`
	Class  record.Class      `json:"class,omitzero"`
	Owner  envelope.PeerID   `json:"owner,omitzero"`
	Refs   record.Refs       `json:"refs,omitzero"`
	Plan   record.Plan       `json:"plan,omitzero"`
	After  []envelope.TaskID `json:"after,omitempty"` // tasks that must be approved first
	Urgent bool              `json:"urgent,omitzero"`
}

// Op implements Command.
func (Propose) Op() string { return "task_propose" }

// Accept starts work on a task. A plan replaces the old one whole.
type Accept struct {
	change[TaskResult]
	Task envelope.TaskID `json:"task"`
	Plan record.Plan     `json:"plan,omitzero"`
}

// Op implements Command.
func (Accept) Op() string { return "task_accept" }

// Target implements TaskCommand.
func (c Accept) Target() envelope.TaskID { return c.Task }

// Decline gives a task back, for another peer to take.
type Decline struct {
	change[TaskResult]
	Task   envelope.TaskID `json:"task"`
	Reason string          `json:"reason,omitzero"`
}

// Op implements Command.
func (Decline) Op() string { return "task_decline" }

// Target implements TaskCommand.
func (c Decline) Target() envelope.TaskID { return c.Task }

// Finish reports a task done. Its refs are merged into the task's.
type Finish struct {
	change[TaskResult]
	Task    envelope.TaskID `json:"task"`
	Summary string          `json:"summary"`
	Refs    record.Refs     `json:"refs,omitzero"`
}

// Op implements Command.
func (Finish) Op() string { return "task_done" }

// Target implements TaskCommand.
func (c Finish) Target() envelope.TaskID { return c.Task }

// Review gives a verdict on a task in review.
type Review struct {
	change[TaskResult]
	Task    envelope.TaskID `json:"task"`
	Verdict string          `json:"verdict"` // approved or changes_requested
	Note    string          `json:"note,omitzero"`
	Unmet   []string        `json:"unmet,omitempty"`
}

// Op implements Command.
func (Review) Op() string { return "task_review" }

// Target implements TaskCommand.
func (c Review) Target() envelope.TaskID { return c.Task }

// Cancel ends a task for good. Only the console may.
type Cancel struct {
	change[TaskResult]
	Task   envelope.TaskID `json:"task"`
	Reason string          `json:"reason,omitzero"`
}

// Op implements Command.
func (Cancel) Op() string { return "task_cancel" }

// Target implements TaskCommand.
func (c Cancel) Target() envelope.TaskID { return c.Task }

// Assign gives an open task to a named peer. Only the console may.
type Assign struct {
	change[TaskResult]
	Task envelope.TaskID `json:"task"`
	Peer envelope.PeerID `json:"peer"`
}

// Op implements Command.
func (Assign) Op() string { return "task_assign" }

// Target implements TaskCommand.
func (c Assign) Target() envelope.TaskID { return c.Task }

// Escalate moves an open task on from its owner. Only the console may.
type Escalate struct {
	change[TaskResult]
	Task envelope.TaskID `json:"task"`
}

// Op implements Command.
func (Escalate) Op() string { return "task_escalate" }

// Target implements TaskCommand.
func (c Escalate) Target() envelope.TaskID { return c.Task }

// ListTasks asks for the board, in id order.
type ListTasks struct {
	repeatable[Tasks]
	State record.TaskState `json:"state,omitzero"`
	Ready bool             `json:"ready,omitzero"` // only proposed tasks that wait for no other
}

// Op implements Command.
func (ListTasks) Op() string { return "task_list" }

// Tasks is a list of tasks, without their histories.
type Tasks struct {
	result
	Tasks []Task `json:"tasks"`
}

// ShowTask asks for one task with its history. Only the console is shown the text of a PII task.
type ShowTask struct {
	repeatable[Task]
	Task envelope.TaskID `json:"task"`
}

// Op implements Command.
func (ShowTask) Op() string { return "task_show" }

// Task is a task as a listing shows it.
type Task struct {
	result
	ID         envelope.TaskID   `json:"id"`
	Title      string            `json:"title"`
	Detail     string            `json:"detail,omitzero"`
	Class      record.Class      `json:"class"`
	State      record.TaskState  `json:"state"`
	Owner      envelope.PeerID   `json:"owner,omitzero"`
	Reviewer   envelope.PeerID   `json:"reviewer,omitzero"`
	Refs       record.Refs       `json:"refs"`
	Plan       record.Plan       `json:"plan"`
	Deps       []envelope.TaskID `json:"deps"`
	Blocked    bool              `json:"blocked,omitzero"`
	Checking   bool              `json:"checking,omitzero"`
	Signals    []string          `json:"signals"` // "pii", "urgent"
	Rejections int               `json:"rejections"`
	Created    envelope.Millis   `json:"created"`
	Updated    envelope.Millis   `json:"updated"`
	History    []HistoryEntry    `json:"history,omitempty"`
}

// HistoryEntry is one event in the life of a task.
type HistoryEntry struct {
	At    envelope.Millis  `json:"at"`
	By    envelope.PeerID  `json:"by"`
	Event record.TaskEvent `json:"event"`
	Note  string           `json:"note,omitzero"`
}
