package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// MaxFileBytes is the size of the largest file whose text the hub reads.
const MaxFileBytes = 256 << 10

// Phase is where in a turn a Boundary lies.
type Phase string

// The phases of a Boundary.
const (
	TurnBegins Phase = "turn"
	BeforeTool Phase = "before"
	AfterTool  Phase = "after"
)

// Via is a way by which a fact reaches a model without costing it a turn.
type Via string

// The ways of a fact.
const (
	ViaHook   Via = "hook"
	ViaSteer  Via = "steer"
	ViaResult Via = "result" // appended to a tool's result, or to the prompt, by a client that the hub runs
	ViaDone   Via = "done"   // in an integration request
)

// Boundary has the hub look at the work tree around a tool call, in either mode. It answers once
// it has. Paths are absolute, or relative to the project's root.
type Boundary struct {
	repeatable[Fact]
	Phase Phase  `json:"phase"`
	Tool  string `json:"tool,omitzero"` // the id of the call; after a tool, empty means that all have ended
	// Paths are the files that the tool is to edit, or after it those that it read in part.
	Paths []string `json:"paths,omitempty"`
	Edits []Edit   `json:"edits,omitempty"` // after a tool that succeeded
	Read  *Read    `json:"read,omitzero"`
	// Subagent says that the tool ran outside the peer's own context, which has seen nothing of it.
	Subagent bool `json:"subagent,omitzero"`
	// Via says how the client would show a fact now. If it is empty, none is offered.
	Via Via `json:"via,omitzero"`
	// Blind says that the client's own record cannot be read, so that no fact could be confirmed.
	Blind  bool  `json:"blind,omitzero"`
	HookMs int64 `json:"hookMs,omitzero"` // the hook's own start-up and connect time
}

// Op implements Command.
func (Boundary) Op() string { return "boundary" }

// Edit is what an edit tool says it did to a file: one of Replace, Diff, Content and Deleted.
type Edit struct {
	Path    string        `json:"path"`
	Replace []Replacement `json:"replace,omitempty"`
	Diff    string        `json:"diff,omitzero"`    // unified hunks
	Content *string       `json:"content,omitzero"` // the whole new text
	Deleted bool          `json:"deleted,omitzero"`
}

// Replacement turns Old, which occurs once unless All is set, into New.
type Replacement struct {
	Old string `json:"old"`
	New string `json:"new"`
	All bool   `json:"all,omitzero"`
}

// Read is text of a file that a tool showed the model.
type Read struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Whole   bool   `json:"whole,omitzero"` // no offset or limit, and no line or part cut
}

// Fact is context for a model, framed. It is empty if there is nothing to say.
type Fact struct {
	result
	ID   string `json:"id,omitzero"`
	Text string `json:"text,omitzero"`
}

// Fate is what became of an offered Fact.
type Fate string

// The fates of a fact. A steer has one of the first three before it can be read back.
const (
	FactAccepted   Fate = "accepted"
	FactRefused    Fate = "refused" // or never passed on, by any way; it then was no offer
	FactUnanswered Fate = "unanswered"
	FactReadBack   Fate = "read_back" // it is in the client's own record of the session
)

// FactReceipt reports on a fact. One for an unknown id changes nothing.
type FactReceipt struct {
	repeatable[Done]
	Fact  string `json:"fact"`
	Fate  Fate   `json:"fate"`
	RttMs int64  `json:"rttMs,omitzero"` // of an accepted steer
}

// Op implements Command.
func (FactReceipt) Op() string { return "fact_receipt" }

// ListCohorts asks for the live cohorts.
type ListCohorts struct{ repeatable[Cohorts] }

// Op implements Command.
func (ListCohorts) Op() string { return "list_cohorts" }

// Cohorts is a list of cohorts.
type Cohorts struct {
	result
	Cohorts []record.Cohort `json:"cohorts"`
}

// ListLost asks for the recent cases of lost lines, newest first.
type ListLost struct{ repeatable[LostEdits] }

// Op implements Command.
func (ListLost) Op() string { return "list_lost" }

// LostEdits is a list of cases.
type LostEdits struct {
	result
	Cases []LostEdit `json:"cases"`
}

// LostEdit is lines that an owner wrote and that have vanished.
type LostEdit struct {
	ID       uint64          `json:"id"`
	At       envelope.Millis `json:"at"`
	Task     envelope.TaskID `json:"task"`
	Owner    envelope.PeerID `json:"owner"`
	Writer   envelope.PeerID `json:"writer,omitzero"`   // empty if unknown
	WorkTree string          `json:"workTree,omitzero"` // unless it is the main one
	Path     string          `json:"path"`
	Lines    []string        `json:"lines"`
	Alarm    bool            `json:"alarm"` // false if only the owner had a tool running
	Restored bool            `json:"restored"`
}

// RestoreLost puts the lines of a case back, if they still apply cleanly.
type RestoreLost struct {
	repeatable[Restoration]
	Case uint64 `json:"case"`
}

// Op implements Command.
func (RestoreLost) Op() string { return "restore_lost" }

// Restoration is the outcome of RestoreLost.
type Restoration struct {
	result
	Path     string `json:"path"`
	Restored bool   `json:"restored"`
	Why      string `json:"why,omitzero"`   // it was not
	Patch    string `json:"patch,omitzero"` // for a person to apply then
}
