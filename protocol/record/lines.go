package record

import (
	"path"

	"ahub/protocol/envelope"
)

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
	Task   envelope.TaskID `json:"task"`
	Owner  envelope.PeerID `json:"owner"`
	Linked string          `json:"linked,omitzero"` // the work tree, unless it is the project's root
	Path   string          `json:"path"`
	Lines  []string        `json:"lines"`           // those that still stand
	Hunks  []Hunk          `json:"hunks,omitempty"` // its edits in order, as far as there was room
}

// Key implements Record.
func (o *OwnLines) Key() string {
	key := OwnLinesPrefix + sortable(uint64(o.Task)) + "/" + o.Path
	if o.Linked != "" {
		key += "//" + o.Linked // no clean path has two slashes in a row
	}
	return key
}

// File returns the path, which in a linked work tree is absolute.
func (o *OwnLines) File() string { return path.Join(o.Linked, o.Path) }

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
