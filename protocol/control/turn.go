package control

import "ahub/protocol/event"

// SessionStarted reports a fresh model context: a start, a resume, a clear or a compaction.
type SessionStarted struct {
	repeatable[Briefing]
	// Brief asks for the briefing as the result. Otherwise it leads the next delivery.
	Brief bool `json:"brief,omitzero"`
	// SameTurn says that a running turn goes on, as after a compaction. Otherwise it is over.
	SameTurn bool `json:"sameTurn,omitzero"`
}

// Op implements Command.
func (SessionStarted) Op() string { return "session_started" }

// Briefing is the standing instructions and the peer's open tasks, framed for a model.
type Briefing struct {
	result
	Text string `json:"text,omitzero"`
}

// TurnStarted reports that a turn runs, whoever started it. Repeating it changes nothing.
type TurnStarted struct {
	repeatable[Done]
	Turn string `json:"turn,omitzero"` // the client's id; empty if it has none
}

// Op implements Command.
func (TurnStarted) Op() string { return "turn_started" }

// Stage is what a running turn is doing.
type Stage string

// The stages of Progress.
const (
	Working      Stage = "working"       // any sign of life, such as streamed output
	ToolStarted  Stage = "tool_started"  // the watchdog rests until every tool has ended
	ToolEnded    Stage = "tool_ended"    // Tool names it; if empty, all have ended
	PromptOpened Stage = "prompt_opened" // it waits for a person, until any other stage
)

// Progress reports a sign of life inside a turn. A tool that starts while the hub knows of no
// turn opens one, for a client without turn ids.
type Progress struct {
	repeatable[Done]
	Turn   string `json:"turn,omitzero"`
	Stage  Stage  `json:"stage"`
	Tool   string `json:"tool,omitzero"`   // the id of the tool call
	Prompt string `json:"prompt,omitzero"` // a few words on what is asked, for status
	// Wrote lists the files that an edit tool reports having changed: absolute, or relative to
	// the project's root.
	Wrote []string `json:"wrote,omitempty"`
	// Hooks comes with the last hook of a turn whose end is for its runner to report.
	Hooks event.HookTimes `json:"hooks,omitzero"`
}

// Op implements Command.
func (Progress) Op() string { return "progress" }

// Ending is how a turn ended.
type Ending string

// The endings of a turn.
const (
	EndCompleted   Ending = "completed"
	EndInterrupted Ending = "interrupted" // by a person
	EndFailed      Ending = "failed"      // an API error, say; what it had received needs review
	// These are failures too, of a known cause.
	EndQuota   Ending = "quota"    // the provider refused
	EndBudget  Ending = "budget"   // an execution budget did
	EndStepCap Ending = "step_cap" // max_steps is reached
	// EndLost is the hub's own word for a turn that it lost sight of.
	EndLost Ending = "lost"
)

// Failed reports whether the turn was cut short by something other than a person.
func (e Ending) Failed() bool {
	return e == EndFailed || e == EndQuota || e == EndBudget || e == EndStepCap
}

// TurnEnded reports the end of a turn. The end of any turn but the current one starts nothing.
type TurnEnded struct {
	change[Done]
	Turn   string `json:"turn,omitzero"`
	Ending Ending `json:"ending"`
	// Answer is the turn's last message. If an adapter started the turn with a delivery,
	// it goes to the senders of what the turn received.
	Answer string          `json:"answer,omitzero"`
	Reason string          `json:"reason,omitzero"`
	Hooks  event.HookTimes `json:"hooks,omitzero"`
}

// Op implements Command.
func (TurnEnded) Op() string { return "turn_ended" }
