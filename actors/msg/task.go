package msg

import (
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// Cause is who set a change of a task going, and who waits for its outcome.
type Cause struct {
	Call   Call
	By     envelope.PeerID
	Remark string // to go with the answer
}

// Opened is a new task's first message.
type Opened struct {
	message
	Move
	Placement Placement
}

// Placement is the board's choice of peers for a task.
type Placement struct {
	Owner    envelope.PeerID
	Reviewer envelope.PeerID
	WorkTree string
	Why      string // there is no owner
}

// Move describes a change of owner.
type Move struct {
	Cause
	Ground Ground
	Event  record.TaskEvent // what the history calls it, if the task had an owner
	Note   string
}

// Ground is why a task moves.
type Ground int

// The grounds of a move.
const (
	Ordered  Ground = iota // by the console or the hub
	Claimed                // by its next owner, who needs no offer
	Declined               // by its owner
	Rejected               // twice in a row, by a verdict that waits for its answer
)

// FindOwner asks the board who should own a task now.
type FindOwner struct {
	message
	Move
	Task record.Task
}

// OwnerFound moves a task. It answers FindOwner, or is the board's own decision.
type OwnerFound struct {
	message
	Move
	Placement Placement
}

// Unblocked tells a task that all those it waited for are approved.
type Unblocked struct{ message }

// Relocated tells a task that its owner now works in another work tree, as in a moved project.
type Relocated struct {
	message
	WorkTree string
}

// FindReviewer asks the board who should review a task that its owner has finished.
type FindReviewer struct {
	message
	Cause
	Task    record.Task
	Checked string // the outcome of its check, if it has one
}

// ReviewerFound answers FindReviewer.
type ReviewerFound struct {
	message
	Cause
	Reviewer envelope.PeerID
	Apart    bool // from the owner, in another work tree
	Checked  string
}

// TaskChanged gives the board a task's new state, and what led to it.
type TaskChanged struct {
	message
	Task    record.Task
	Entries []record.HistoryEntry
}

// Survey asks the board to tell everyone concerned how a task with a new owner or plan overlaps
// others. The board then makes the offer, if there is one, and answers the call.
type Survey struct {
	message
	Cause
	Task    envelope.TaskID
	NewPlan bool
	// The board puts the overlaps and the notes that bear on the task between these.
	Offer, NextSteps string
}

// OfferUndeliverable tells a task that its offer cannot be got to Peer.
type OfferUndeliverable struct {
	message
	Peer envelope.PeerID
}

// AskStanding is a peer's question to a task, right before a notice about it is handed over.
type AskStanding struct {
	message
	Peer envelope.PeerID
	Task envelope.TaskID
}

// Standing answers AskStanding.
type Standing struct {
	message
	Task  envelope.TaskID
	Owner envelope.PeerID
	State record.TaskState
}

// AskDuties asks the board what a peer has to do and know.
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

// PolicyChanged puts a routing policy in force.
type PolicyChanged struct {
	message
	Policy *routing.Policy
}

// Sweep has the board go on with what it can do by itself.
type Sweep struct {
	message
	Overdue bool // tasks without an owner have waited long enough for a peer with nothing else to do
}

// AbsenceTick is one of the ticks that the board counts while an owner is away.
type AbsenceTick struct{ message }

// RunCheck is the job of running a task's completion check. Checks run one at a time.
type RunCheck struct {
	Task     envelope.TaskID
	Entry    int
	Command  string
	WorkTree string
	Timeout  time.Duration
}

// Failed implements Job.
func (c RunCheck) Failed(reason string) Message {
	return Checked{Entry: c.Entry, Interrupted: true, Outcome: reason}
}

// Checked is the result of RunCheck.
type Checked struct {
	message
	Entry       int
	Passed      bool
	Interrupted bool   // it came to no verdict, through no fault of the work
	Outcome     string // such as "exit status 1" or "timed out after 10m0s"
	Tail        string // the end of its output: 40 lines and 4,000 characters at most
}

// ResultOf returns the reply to a change of task, with remarks below its line.
func ResultOf(task *record.Task, remarks ...string) control.TaskResult {
	result := control.TaskResult{ID: task.ID, State: task.State, Owner: task.Owner, Reviewer: task.Reviewer, Text: task.Line()}
	for _, remark := range remarks {
		if remark != "" {
			result.Text += "\n" + remark
		}
	}
	return result
}

// Triage is the job of having a model pick a task's class.
type Triage struct {
	Task          envelope.TaskID
	Title, Detail string
}

// Failed implements Job.
func (t Triage) Failed(reason string) Message { return Triaged{Task: t.Task, Failure: reason} }

// Triaged is the result of Triage. Answer is what the model said, which may be no class.
type Triaged struct {
	message
	Task    envelope.TaskID
	Answer  string
	Failure string
}

// Classified ends a task's triage. Without a class, it keeps the default.
type Classified struct {
	message
	Class record.Class
	Why   string
}

// Answered files the last words of a PII turn with its task.
type Answered struct {
	message
	By   envelope.PeerID
	Text string
}

// Dispatched gives a task its class and owner from an admitted dispatch.
type Dispatched struct {
	message
	Class     record.Class
	Placement Placement
	Prompt    string
}

// Instruct has a task send a dispatch's prompt, once its offer has gone out.
type Instruct struct {
	message
	Tenure record.Tenure
	Text   string
}
