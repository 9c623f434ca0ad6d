package run

import (
	"slices"

	"ahub/protocol/shape"
)

// Coverage says whether the run was read. A run that is in doubt is withheld whole.
type Coverage struct {
	Status Status  `json:"status" shape:"is=read/incomplete/unavailable"`
	Reason *Reason `json:"reason" shape:"set=status:!read"`
}

// Status is how far the reading got.
type Status string

// The statuses.
const (
	WasRead     Status = "read"
	Incomplete  Status = "incomplete"
	Unavailable Status = "unavailable"
)

// Reason is why a run is withheld.
type Reason string

// The reasons of an incomplete reading.
const (
	MalformedRecord  Reason = "malformed-record"
	UnknownEnvelope  Reason = "unknown-envelope"
	SourceChanged    Reason = "source-changed"
	BindingChanged   Reason = "binding-changed"
	InvalidTimestamp Reason = "invalid-timestamp"
	InvalidEvidence  Reason = "invalid-evidence"
)

// The reasons of an unavailable one.
const (
	SourceMissing    Reason = "source-missing"
	SourceUnreadable Reason = "source-unreadable"
	SourceTooLarge   Reason = "source-too-large"
	ScopeUnverified  Reason = "scope-unverified"
	ScopeMismatch    Reason = "scope-mismatch"
	IdentityMissing  Reason = "identity-missing"
	IdentityMismatch Reason = "identity-mismatch"
)

var (
	incomplete  = []Reason{MalformedRecord, UnknownEnvelope, SourceChanged, BindingChanged, InvalidTimestamp, InvalidEvidence}
	unavailable = []Reason{SourceMissing, SourceUnreadable, SourceTooLarge, ScopeUnverified, ScopeMismatch, IdentityMissing, IdentityMismatch}
)

// Rule implements shape.Ruled.
func (Reason) Rule() shape.Rule { return shape.Among(slices.Concat(incomplete, unavailable)...) }

// Coverage returns the coverage of a run that is withheld for this reason.
func (r Reason) Coverage() Coverage {
	if slices.Contains(incomplete, r) {
		return Coverage{Status: Incomplete, Reason: &r}
	}
	return Coverage{Status: Unavailable, Reason: &r}
}

// Check implements shape.Checked.
func (c Coverage) Check(at *shape.At) {
	at.Key("reason").Require(c.Reason == nil || c.Reason.Coverage().Status == c.Status, "must be one of the reasons of its status")
}
