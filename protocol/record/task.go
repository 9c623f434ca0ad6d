package record

import (
	"fmt"
	"slices"

	"ahub/protocol/envelope"
)

// Class is the kind of work that a task is.
type Class string

// The classes of task.
const (
	ClassPlan      Class = "plan"
	ClassImplement Class = "implement"
	ClassBulkEdit  Class = "bulk_edit"
	ClassTest      Class = "test"
	ClassReview    Class = "review"
	ClassSummarize Class = "summarize"
	ClassTriage    Class = "triage"
)

// Classes lists every class.
var Classes = []Class{ClassPlan, ClassImplement, ClassBulkEdit, ClassTest, ClassReview, ClassSummarize, ClassTriage}

// TaskState is where a task stands.
type TaskState string

// The states of a task.
const (
	Proposed         TaskState = "proposed"
	InProgress       TaskState = "in_progress"
	InReview         TaskState = "in_review"
	ChangesRequested TaskState = "changes_requested"
	Approved         TaskState = "approved"
	Cancelled        TaskState = "cancelled"
)

// TaskStates lists every state, in the order of a task's life.
var TaskStates = []TaskState{Proposed, InProgress, InReview, ChangesRequested, Approved, Cancelled}

// Open reports whether the owner still has work to do. Only open tasks change hands.
func (s TaskState) Open() bool { return s == Proposed || s == InProgress || s == ChangesRequested }

// Finished reports whether the task will never change again.
func (s TaskState) Finished() bool { return s == Approved || s == Cancelled }

// MaxListItems bounds each list that is given for a task.
const MaxListItems = 50

// Refs says where a task's work is.
type Refs struct {
	Repo   string   `json:"repo,omitzero"`
	Branch string   `json:"branch,omitzero"`
	Commit string   `json:"commit,omitzero"`
	Paths  []string `json:"paths,omitempty"`
}

// Plan is what an owner means to change.
type Plan struct {
	Paths           []string `json:"paths,omitempty"`
	Symbols         []string `json:"symbols,omitempty"`
	Signatures      []string `json:"signatures,omitempty"`
	InsertionPoints []string `json:"insertion_points,omitempty"`
}

// Empty reports whether the plan says nothing.
func (p Plan) Empty() bool {
	return len(p.Paths)+len(p.Symbols)+len(p.Signatures)+len(p.InsertionPoints) == 0
}

// Task is one piece of work on the board. Its history is stored beside it, an entry per key.
type Task struct {
	ID          envelope.TaskID   `json:"id"`
	Title       string            `json:"title"`
	Detail      string            `json:"detail,omitzero"`
	Class       Class             `json:"class"`
	State       TaskState         `json:"state"`
	Owner       envelope.PeerID   `json:"owner,omitzero"`
	Reviewer    envelope.PeerID   `json:"reviewer,omitzero"`
	WorkTree    string            `json:"workTree,omitzero"`
	Refs        Refs              `json:"refs"`
	Plan        Plan              `json:"plan"`
	Deps        []envelope.TaskID `json:"deps,omitempty"`
	Blocked     bool              `json:"blocked,omitzero"` // not all of Deps are approved
	PII         bool              `json:"pii,omitzero"`
	Triaging    bool              `json:"triaging,omitzero"`   // a model is picking its class
	OwnedSince  int               `json:"ownedSince,omitzero"` // the history entry that gave it to its owner
	Urgent      bool              `json:"urgent,omitzero"`
	Check       *Check            `json:"check,omitzero"`        // the one that is running
	ReviewNotes []string          `json:"reviewNotes,omitempty"` // of the latest rejections
	Summary     string            `json:"summary,omitzero"`      // of the latest done
	Prompts     []string          `json:"prompts,omitempty"`     // of its latest dispatches, for each next owner and no listing
	Rejections  int               `json:"rejections"`
	Decliners   []envelope.PeerID `json:"decliners,omitempty"`
	Entries     int               `json:"entries"` // the length of its history
	Created     envelope.Millis   `json:"created"`
	Updated     envelope.Millis   `json:"updated"`
}

// Key implements Record.
func (t *Task) Key() string {
	if t.State.Finished() {
		return FinishedTaskKey(t.ID)
	}
	return LiveTaskKey(t.ID)
}

// Worker returns the owner of a task that is in progress, or else "".
func (t *Task) Worker() envelope.PeerID {
	if t.State != InProgress {
		return ""
	}
	return t.Owner
}

// Tenure names the time of the task with its owner.
func (t *Task) Tenure() Tenure { return Tenure{Task: t.ID, Since: t.OwnedSince} }

// Paths returns the paths that the task names, in its refs or its plan.
func (t *Task) Paths() []string {
	paths := slices.Clone(t.Refs.Paths)
	for _, path := range t.Plan.Paths {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Check is a run of a task's completion check.
type Check struct {
	Intent Intent          `json:"intent"`
	Entry  int             `json:"entry"` // of the history, at which it began; this names the run
	By     envelope.PeerID `json:"by"`
	Late   bool            `json:"late,omitzero"` // the task has changed since, so the result will not count
}

// CancelledTask marks a finished task as one that unblocks nothing.
type CancelledTask struct {
	Task envelope.TaskID `json:"task"`
}

// Key implements Record.
func (c CancelledTask) Key() string { return CancelledPrefix + sortable(uint64(c.Task)) }

// Footprint is what the board has seen of a live task beyond what it declares.
type Footprint struct {
	Task     envelope.TaskID `json:"task"`
	Touched  []string        `json:"touched,omitempty"`  // files that its turns changed
	Edited   []string        `json:"edited,omitempty"`   // files that its owner verifiably edited
	Overlaps []OverlapMark   `json:"overlaps,omitempty"` // those that have been announced
}

// OverlapMark names an overlap of a task with another, as they were owned then.
type OverlapMark struct {
	Owner      envelope.PeerID `json:"owner"`
	Other      envelope.TaskID `json:"other"`
	OtherOwner envelope.PeerID `json:"otherOwner"`
}

// Key implements Record.
func (f *Footprint) Key() string { return FootprintPrefix + sortable(uint64(f.Task)) }

// LiveTaskKey returns the key of task id until it finishes.
func LiveTaskKey(id envelope.TaskID) string { return LiveTaskPrefix + sortable(uint64(id)) }

// FinishedTaskKey returns the key of task id once it is approved or cancelled.
func FinishedTaskKey(id envelope.TaskID) string { return FinishedTaskPrefix + sortable(uint64(id)) }

// Line sums the task up for a tool result or the console.
func (t *Task) Line() string {
	orNone := func(id envelope.PeerID) envelope.PeerID {
		if id == "" {
			return "none"
		}
		return id
	}
	return fmt.Sprintf("task #%d: %s, owner %s, reviewer %s", t.ID, t.State, orNone(t.Owner), orNone(t.Reviewer))
}

// TaskEvent names something that happened to a task.
type TaskEvent string

// The events of a task's history.
const (
	TaskProposed              TaskEvent = "proposed"
	TaskDispatched            TaskEvent = "dispatched"
	TaskTriaged               TaskEvent = "triaged"
	TaskClassDefaulted        TaskEvent = "class defaulted"
	TaskAnswered              TaskEvent = "answer"
	TaskBlocked               TaskEvent = "blocked"
	TaskReady                 TaskEvent = "ready"
	TaskReleased              TaskEvent = "released"
	TaskChecking              TaskEvent = "done (checking)"
	TaskCheckPassed           TaskEvent = "check passed"
	TaskCheckFailed           TaskEvent = "check failed"
	TaskCheckInterrupted      TaskEvent = "check interrupted"
	TaskCheckLate             TaskEvent = "check finished late"
	TaskIntegrationRequested  TaskEvent = "integration requested"
	TaskIntegrated            TaskEvent = "integrated"
	TaskIntegrationUnresolved TaskEvent = "integration unresolved"
	TaskAssigned              TaskEvent = "assigned"
	TaskReassigned            TaskEvent = "reassigned"
	TaskUnassigned            TaskEvent = "unassigned"
	TaskEscalated             TaskEvent = "escalated"
	TaskAccepted              TaskEvent = "accepted"
	TaskDeclined              TaskEvent = "declined"
	TaskDone                  TaskEvent = "done"
	TaskApproved              TaskEvent = "approved"
	TaskChangesRequested      TaskEvent = "changes_requested"
	TaskReopened              TaskEvent = "reopened"
	TaskReviewerChanged       TaskEvent = "reviewer changed"
	TaskCancelled             TaskEvent = "cancelled"
)

// HistoryEntry is one event in the life of a task.
type HistoryEntry struct {
	Task  envelope.TaskID `json:"task"`
	N     int             `json:"n"`
	At    envelope.Millis `json:"at"`
	By    envelope.PeerID `json:"by"`
	Event TaskEvent       `json:"event"`
	Note  string          `json:"note,omitzero"`
}

// Key implements Record.
func (h HistoryEntry) Key() string { return HistoryPrefixOf(h.Task) + sortable(uint64(h.N)) }

// HistoryPrefixOf returns the prefix of the history entries of task id.
func HistoryPrefixOf(id envelope.TaskID) string { return HistoryPrefix + sortable(uint64(id)) + "/" }

// Board is what the board keeps beyond its live tasks.
type Board struct {
	LastTask   envelope.TaskID `json:"lastTask"`
	LastCohort CohortID        `json:"lastCohort,omitzero"`
	LastNote   uint64          `json:"lastNote,omitzero"`
	Approved   int             `json:"approved"`
	Cancelled  int             `json:"cancelled"`
}

// Key implements Record.
func (Board) Key() string { return BoardKey }
