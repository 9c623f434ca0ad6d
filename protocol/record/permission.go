package record

import "ahub/protocol/envelope"

// ChoiceKind says what choosing an option does.
type ChoiceKind string

// The kinds of choice.
const (
	AllowOnce    ChoiceKind = "allow_once"
	AllowAlways  ChoiceKind = "allow_always"
	RejectOnce   ChoiceKind = "reject_once"
	RejectAlways ChoiceKind = "reject_always"
)

// Allows reports whether the action may run.
func (k ChoiceKind) Allows() bool { return k == AllowOnce || k == AllowAlways }

// Permission is an agent's open request for a person's approval.
type Permission struct {
	ID   string          `json:"id"`
	Peer envelope.PeerID `json:"peer"`
	Tool string          `json:"tool"`
	// Payload is all that is to run. Only the console sees it.
	Payload   string          `json:"payload,omitzero"`
	Private   bool            `json:"private,omitzero"` // it comes from a PII turn
	Options   []ChoiceKind    `json:"options"`
	AskedAt   envelope.Millis `json:"askedAt"`
	ExpiresAt envelope.Millis `json:"expiresAt"`
}

// Key implements Record.
func (p *Permission) Key() string { return PermissionPrefix + p.ID }

// Public returns p as the console shows it unasked.
func (p Permission) Public() *Permission {
	if p.Private {
		p.Payload = ""
	}
	return &p
}

// Decided is how a Permission ended. Without a choice, it expired or was withdrawn.
type Decided struct {
	Seq     uint64          `json:"seq"`
	ID      string          `json:"id"`
	Choice  ChoiceKind      `json:"choice,omitzero"`
	At      envelope.Millis `json:"at"`
	KeyHash string          `json:"keyHash,omitzero"` // of the cockpit's command that ended it
}

// Key implements Record.
func (d *Decided) Key() string { return DecidedPrefix + sortable(d.Seq) }
