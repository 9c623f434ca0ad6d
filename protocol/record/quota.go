package record

import (
	"cmp"
	"slices"
	"time"

	"ahub/protocol/envelope"
)

// WindowID names a stretch of time over which a provider counts use.
type WindowID string

// The windows.
const (
	FiveHours WindowID = "5h"
	Week      WindowID = "week"
	Tokens    WindowID = "tokens" // the hub's own count over five hours, for an agent that reports no quota
)

// Windows lists every window.
var Windows = []WindowID{FiveHours, Week, Tokens}

// MaxCheckpointChars leaves room in the background of an offer for whose checkpoint it is.
const MaxCheckpointChars = 2900

// Length returns how long the window is.
func (id WindowID) Length() time.Duration {
	if id == Week {
		return 7 * 24 * time.Hour
	}
	return 5 * time.Hour
}

// Window is how much of a quota is used, from 0 to 1.
type Window struct {
	ID       WindowID        `json:"id"`
	Used     float64         `json:"used"`
	ResetsAt envelope.Millis `json:"resetsAt,omitzero"`
}

// Reading is a window as it was measured.
type Reading struct {
	Window
	At      envelope.Millis `json:"at"`
	StaleAt envelope.Millis `json:"staleAt"` // after which it no longer counts
}

// End returns when the window resets, at the latest.
func (r Reading) End() envelope.Millis { return cmp.Or(r.ResetsAt, r.At.Add(r.ID.Length())) }

// Quota is a peer's latest readings, and the pause that they have led to.
type Quota struct {
	Peer     envelope.PeerID `json:"peer"`
	Readings []Reading       `json:"readings"`
	Pause    *QuotaPause     `json:"pause,omitzero"`
	// OverriddenUntil is when the window resets in which a person resumed the peer.
	OverriddenUntil envelope.Millis `json:"overriddenUntil,omitzero"`
	// Overridden is the windows that were at the gate then, each with its reset. Any other still pauses it.
	Overridden []Window   `json:"overridden,omitempty"`
	Spent      []Spending `json:"spent,omitempty"` // for the Tokens window, oldest first
}

// Key implements Record.
func (q *Quota) Key() string { return QuotaPrefix + string(q.Peer) }

// Clone returns a copy that shares nothing with q.
func (q *Quota) Clone() Quota {
	clone := *q
	clone.Readings, clone.Spent = slices.Clone(q.Readings), slices.Clone(q.Spent)
	if q.Pause != nil {
		clone.Pause = new(*q.Pause)
		clone.Pause.Tenures, clone.Pause.Moved = slices.Clone(q.Pause.Tenures), slices.Clone(q.Pause.Moved)
	}
	return clone
}

// Live returns the readings that are neither stale nor past their reset.
func (q *Quota) Live(now envelope.Millis) []Reading {
	return slices.DeleteFunc(slices.Clone(q.Readings), func(r Reading) bool {
		return now > r.StaleAt || r.ResetsAt != 0 && r.ResetsAt <= now
	})
}

// Fullest returns the reading with the most used, or the zero Reading.
func Fullest(readings []Reading) (fullest Reading) {
	for _, r := range readings {
		if r.Used >= fullest.Used {
			fullest = r
		}
	}
	return fullest
}

// Spending is the tokens of a few minutes.
type Spending struct {
	At     envelope.Millis `json:"at"`
	Tokens int64           `json:"tokens"`
}

// QuotaPause lasts from a reading at the gate until the peer resumes.
type QuotaPause struct {
	ResetsAt envelope.Millis `json:"resetsAt"`
	// Asking says that the peer still runs, to write its checkpoint.
	Asking     bool              `json:"asking,omitzero"`
	Tenures    []Tenure          `json:"tenures,omitempty"` // what it owned at the gate
	Checkpoint string            `json:"checkpoint,omitzero"`
	Moved      []envelope.TaskID `json:"moved,omitempty"`
}

// Tenure is one owner's time with a task.
type Tenure struct {
	Task  envelope.TaskID `json:"task"`
	Since int             `json:"since"` // the history entry that gave it the task
}

// UsageMark remembers that a usage record was counted.
type UsageMark struct {
	Seq  uint64          `json:"seq"`
	Hash string          `json:"hash"`
	At   envelope.Millis `json:"at"`
}

// Key implements Record.
func (m UsageMark) Key() string { return UsageMarkPrefix + sortable(m.Seq) }
