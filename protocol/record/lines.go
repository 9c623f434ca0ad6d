package record

import "ahub/protocol/envelope"

// Hunk is one change to a text. Its lines have no line endings.
type Hunk struct {
	Line   int      `json:"line"` // where Old starts, from 1
	Before []string `json:"before,omitempty"`
	Old    []string `json:"old,omitempty"`
	New    []string `json:"new,omitempty"`
	After  []string `json:"after,omitempty"`
}

// OwnLines is what an owner verifiably wrote in one file for one task.
type OwnLines struct {
	Task  envelope.TaskID `json:"task"`
	Owner envelope.PeerID `json:"owner"`
	Path  string          `json:"path"`
	Lines []string        `json:"lines"`           // those that still stand
	Hunks []Hunk          `json:"hunks,omitempty"` // its edits in order, as far as there was room
}

// Key implements Record.
func (o *OwnLines) Key() string { return OwnLinesPrefix + sortable(uint64(o.Task)) + "/" + o.Path }

// LostEdit is a case of an owner's lines vanishing. Its Lines are those that did.
type LostEdit struct {
	OwnLines
	ID      uint64          `json:"id"`
	At      envelope.Millis `json:"at"`
	Writer  envelope.PeerID `json:"writer,omitzero"`
	Alarm   bool            `json:"alarm,omitzero"`
	Restore *Intent         `json:"restore,omitzero"`
}

// Key implements Record.
func (l *LostEdit) Key() string { return LostEditKey(l.ID) }

// LostEditKey returns the key of case id.
func LostEditKey(id uint64) string { return LostEditPrefix + sortable(id) }

// Restored reports whether the lines were put back.
func (l *LostEdit) Restored() bool { return l.Restore != nil && l.Restore.Status == IntentSent }
