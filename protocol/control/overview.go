package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// GetOverview asks for what the dashboard and the console show. While the store is at round After,
// it waits for the next commit, a few seconds at most. Only the console may.
type GetOverview struct {
	repeatable[Overview]
	After uint64 `json:"after,omitzero"`
	Find  string `json:"find,omitzero"` // keeps the cards with this number, or with these words in their title or owner
}

// Op implements Command.
func (GetOverview) Op() string { return "overview" }

// Overview is the whole hub on one page. Every list is bounded, and no text is PII or a dispatch's prompt.
type Overview struct {
	result
	Round uint64          `json:"round"`
	At    envelope.Millis `json:"at"`
	// Status has the messages of the deliveries that need review, and no uncommitted files.
	// An approval whose payload matches a PII pattern counts as private.
	Status     Status                      `json:"status"`
	Unresolved []Card                      `json:"unresolved"`        // unfinished tasks whose integration is
	Unlisted   int                         `json:"unlisted,omitzero"` // how many more things wait on a person
	Meters     map[envelope.PeerID][]Meter `json:"meters"`
	Columns    []Column                    `json:"columns"`
	// Cohorts has in each member's Work only Paths: the files that it claims or has written.
	Cohorts     []record.Cohort `json:"cohorts"`
	MoreCohorts int             `json:"moreCohorts,omitzero"`
	Messages    []Remark        `json:"messages"` // oldest first
	Turns       []TurnSpan      `json:"turns"`    // likewise
}

// Meter is the latest reading of a quota window.
type Meter struct {
	record.Reading
	Stale  bool `json:"stale,omitzero"` // it is too old to count, or its window has reset
	AtGate bool `json:"atGate,omitzero"`
}

// Column is the tasks at one stage. Count includes those that Cards leaves out.
type Column struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	Cards []Card `json:"cards"`
}

// Card is a task with its texts cut short, and with all the paths that it names in Refs.
type Card struct {
	Task
	Summary string `json:"summary,omitzero"` // of its latest done
}

// Remark is a message, and what keeps or kept it from its recipients.
type Remark struct {
	envelope.Envelope
	Setbacks []Setback `json:"setbacks,omitempty"`
}

// Setback is why a message has not simply arrived.
type Setback struct {
	Kind   SetbackKind     `json:"kind"`
	Peer   envelope.PeerID `json:"peer,omitzero"`
	Reason string          `json:"reason,omitzero"`
}

// SetbackKind classifies a Setback.
type SetbackKind string

// The kinds of setback.
const (
	SetbackQueued    SetbackKind = "queued"
	SetbackHeld      SetbackKind = "held"
	SetbackStale     SetbackKind = "stale"
	SetbackUncertain SetbackKind = "uncertain"
	SetbackDropped   SetbackKind = "dropped"
)

// TurnSpan is when a turn ran, and how it went.
type TurnSpan struct {
	Name      string            `json:"name"`
	Peer      envelope.PeerID   `json:"peer"`
	Tasks     []envelope.TaskID `json:"tasks,omitempty"`
	StartedAt envelope.Millis   `json:"startedAt"`
	EndedAt   envelope.Millis   `json:"endedAt,omitzero"` // zero while it runs
	Ending    string            `json:"ending,omitzero"`  // unless it completed
	Tokens    int64             `json:"tokens,omitzero"`  // zero if none were reported
}
