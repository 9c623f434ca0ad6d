// Package usage is the document about subscriptions: their quotas, and the sessions that used them.
package usage

import (
	"strings"

	"ahub/protocol/observation/internal/verdict"
	"ahub/protocol/shape"
)

// MaxBytes has room for every list at its limit.
const MaxBytes = 8 << 20

// The limits of an Envelope's lists, as its tags state them.
const (
	MaxQuotas   = 64
	MaxSessions = 2000
	MaxGaps     = 1000
)

// Envelope is the document of version 1.
type Envelope struct {
	SchemaVersion int           `json:"schemaVersion" shape:"is=1"`
	GeneratedAt   shape.Instant `json:"generatedAt"`
	Quota         []Quota       `json:"quota" shape:"max=64"`
	Sessions      []Session     `json:"sessions" shape:"max=2000"`
	Unattributed  []Gap         `json:"unattributed" shape:"max=1000"`
	Coverage      []Cover       `json:"coverage" shape:"min=2 max=2"`
}

// Read returns an envelope, or shape.Problems. ReadDocument takes the wrapper too.
func Read(data []byte) (Envelope, error) {
	return verdict.ReadPlain[Envelope]("usage", data, MaxBytes, shape.Invalid)
}

// Write encodes an envelope, unless Read would refuse it.
func Write(envelope Envelope) ([]byte, error) { return shape.Write(envelope, Read) }

// Check implements shape.Checked.
func (e Envelope) Check(at *shape.At) {
	past := func(list string, i int, key string, instant *shape.Instant) {
		at.Key(list).Index(i).Key(key).Require(instant == nil || *instant <= e.GeneratedAt, "must not be after generatedAt")
	}
	for i, quota := range e.Quota {
		past("quota", i, "observedAt", quota.ObservedAt)
	}
	for i, session := range e.Sessions {
		past("sessions", i, "observedAt", &session.ObservedAt)
	}
	for i, gap := range e.Unattributed {
		past("unattributed", i, "to", &gap.To)
	}
	for i, cover := range e.Coverage {
		past("coverage", i, "through", &cover.Through)
	}
	shape.Unique(at.Key("quota"), e.Quota, shape.Invalid, "must be the only one of its vendor, account, limit and window", Quota.Meter)
	shape.Unique(at.Key("sessions"), e.Sessions, shape.Invalid, "must be the only one of its sessionRef", func(s Session) SessionRef { return s.SessionRef })
	shape.Unique(at.Key("coverage"), e.Coverage, shape.Invalid, "must be the only one of its vendor", func(c Cover) Vendor { return c.Vendor })
}

// Vendor is who sells a subscription.
type Vendor string

// The vendors.
const (
	Codex  Vendor = "codex"
	Claude Vendor = "claude"
)

// Rule implements shape.Ruled.
func (Vendor) Rule() shape.Rule { return shape.Among(Codex, Claude) }

const refSuffix = `:v1:(codex|claude):[A-Za-z0-9_-]{43}`

// SessionRef stands for a session, under a key that stays with the producer.
type SessionRef string

// Rule implements shape.Ruled.
func (SessionRef) Rule() shape.Rule { return shape.Rule{Pattern: "sref" + refSuffix} }

// AccountRef stands for an account, as a SessionRef does for a session.
type AccountRef string

// Rule implements shape.Ruled.
func (AccountRef) Rule() shape.Rule { return shape.Rule{Pattern: "aref" + refSuffix} }

func checkRef[Ref SessionRef | AccountRef](at *shape.At, ref *Ref, vendor Vendor) {
	at.Require(ref == nil || strings.Contains(string(*ref), ":v1:"+string(vendor)+":"), "must name the vendor of its row")
}

// Availability says how much of a row is known.
type Availability string

// A Cover is Complete where a row is Available.
const (
	Available   Availability = "available"
	Complete    Availability = "complete"
	Partial     Availability = "partial"
	Unavailable Availability = "unavailable"
)

// Cause is why something is not wholly known.
type Cause string

// The causes.
const (
	NotConfigured         Cause = "not-configured"
	NoReading             Cause = "no-reading"
	IncompleteTokens      Cause = "incomplete-tokens"
	PartialScan           Cause = "partial-scan"
	DirectReadUnsupported Cause = "direct-read-unsupported"
	RequestFailed         Cause = "request-failed"
	Timeout               Cause = "timeout"
	Oversize              Cause = "oversize"
	ShapeMismatch         Cause = "shape-mismatch"
)

// Rule implements shape.Ruled.
func (Cause) Rule() shape.Rule {
	return shape.Among(NotConfigured, NoReading, IncompleteTokens, PartialScan, DirectReadUnsupported, RequestFailed, Timeout, Oversize, ShapeMismatch)
}

// Cover says how far a vendor's configured stores were read. It tells nothing of other machines.
type Cover struct {
	Vendor  Vendor        `json:"vendor"`
	From    shape.Instant `json:"from"`
	Through shape.Instant `json:"through"`
	State   Availability  `json:"state" shape:"is=complete/partial/unavailable"`
	Reason  *Cause        `json:"reason" shape:"set=state:!complete"`
}

// Check implements shape.Checked.
func (c Cover) Check(at *shape.At) {
	at.Key("through").Require(c.From <= c.Through, "must not be before from")
}
