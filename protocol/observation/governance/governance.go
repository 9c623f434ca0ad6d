// Package governance is the document that says whether work may start: quotas, spend, capacity,
// recorded refusals, and which transports are on offer.
package governance

import (
	"cmp"
	"slices"
	"time"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
	"ahub/protocol/observation/internal/verdict"
	"ahub/protocol/shape"
)

// MaxBytes has room for every list at its limit.
const MaxBytes = 32 << 20

// Unreadable refuses what is no JSON object.
const Unreadable shape.Code = "unreadable"

// Snapshot is the document.
type Snapshot struct {
	Schema            int          `json:"schema" shape:"is=1"`
	Protocol          int          `json:"protocol" shape:"is=1"`
	Producer          shape.Ident  `json:"producer"`
	EvaluatedAt       Time         `json:"evaluatedAt"`
	Availability      Freshness    `json:"availability" shape:"is=fresh/stale/unavailable"`
	ObservedAt        *Time        `json:"observedAt" shape:"set=availability:!unavailable"`
	ValidUntil        *Time        `json:"validUntil" shape:"set=availability:!unavailable"`
	Provenance        *shape.Ident `json:"provenance" shape:"set=availability:!unavailable"`
	Complete          bool         `json:"complete"`
	Sources           Sources      `json:"sources"`
	State             *State       `json:"state" shape:"set=availability:!unavailable"`
	Admissions        []Admission  `json:"admissions" shape:"max=1000"`
	UnavailableReason *Absence     `json:"unavailableReason" shape:"is=not-configured/no-successful-sources/envelope-invalid set=availability:unavailable"`
	Notes             []Prose      `json:"notes" shape:"max=64"`
	Transports        **Transports `json:"transportAvailability,omitzero"`
}

// Absence is why a document is unavailable.
type Absence string

// The reasons of an unavailable document.
const (
	NothingConfigured Absence = "not-configured"
	NothingRead       Absence = "no-successful-sources"
	EnvelopeInvalid   Absence = "envelope-invalid"
)

// Admission is a recorded refusal to start an item. It is no evidence of what ran.
type Admission struct {
	Item       int64               `json:"item" shape:"min=1"`
	Regime     cockpit.RegimeKind  `json:"regime" shape:"is=subscription/metered/capacity"`
	State      cockpit.RegimeState `json:"state" shape:"is=throttle/pause"`
	ObservedAt Time                `json:"observedAt"`
	ValidUntil Time                `json:"validUntil"`
	Freshness  Freshness           `json:"freshness" shape:"is=fresh/stale"`
	Provenance shape.Ident         `json:"provenance"`
	Reason     shape.Ident         `json:"reason"`
	Accepted   bool                `json:"accepted" shape:"is=false"`
}

// Read returns a document with its lists sorted, or shape.Problems. Another version is refused as
// such, whatever else is wrong.
func Read(data []byte) (Snapshot, error) {
	snapshot, err := verdict.ReadPlain[Snapshot]("governance", data, MaxBytes, Unreadable)
	if err != nil && len(data) <= MaxBytes {
		err = cmp.Or(verdict.OfVersion("governance", data), err)
	}
	if snapshot.State != nil {
		snapshot.State.sort()
	}
	slices.SortFunc(snapshot.Admissions, func(a, b Admission) int {
		return cmp.Or(cmp.Compare(a.Item, b.Item), cmp.Compare(a.Regime, b.Regime))
	})
	return snapshot, err
}

// Write encodes a document with its lists sorted, unless Read would refuse it.
func Write(snapshot Snapshot) ([]byte, error) {
	var sorted Snapshot
	_, err := shape.Write(snapshot, func(data []byte) (_ Snapshot, err error) {
		sorted, err = Read(data)
		return sorted, err
	})
	if err != nil {
		return nil, err
	}
	return codec.Marshal(sorted)
}

// Check implements shape.Checked.
func (s Snapshot) Check(at *shape.At) {
	s.Sources.checkIntervals(at.Key("sources"), s.EvaluatedAt)
	for i, a := range s.Admissions {
		checkInterval(at.Key("admissions").Index(i), a.ObservedAt, a.ValidUntil, a.Freshness, s.EvaluatedAt)
	}
	type refusal struct {
		item   int64
		regime cockpit.RegimeKind
	}
	shape.Unique(at.Key("admissions"), s.Admissions, shape.Invalid, "must be the only one of its item and regime",
		func(a Admission) refusal { return refusal{a.Item, a.Regime} })
	at.Key("admissions").Require(len(s.Admissions) == 0 || s.Sources.Admissions.Status == WasRead, "must be empty unless the log was read")
	at.Key("complete").Require(!s.Complete || s.Sources.Sound(), "must be false if a source failed, or evidence was discarded or dropped")
	s.checkTransports(at.Key("transportAvailability"))
	if s.Availability == Unavailable {
		s.checkUnavailable(at)
	} else {
		s.checkAvailable(at)
	}
}

func (s Snapshot) checkUnavailable(at *shape.At) {
	at.Key("complete").Require(!s.Complete, "must be false in an unavailable document")
	at.Key("admissions").Require(len(s.Admissions) == 0, "must be empty in an unavailable document")
	log := s.Sources.Admissions
	configured, read := log.Status != NotConfigured, log.Status == WasRead && *log.Records > 0
	for _, meter := range s.Sources.meters() {
		configured, read = configured || meter.Status != NotConfigured, read || meter.Status == WasRead
	}
	switch reason := at.Key("unavailableReason"); *s.UnavailableReason {
	case NothingConfigured:
		reason.Require(!configured, "must not be not-configured if a source is configured")
	case NothingRead:
		reason.Require(configured && !read, "may be no-successful-sources only if a source is configured and none gave evidence")
	}
}

func (s Snapshot) checkAvailable(at *shape.At) {
	observed := *s.ObservedAt
	at.Key("observedAt").Require(!observed.after(s.EvaluatedAt), "must not be after evaluatedAt")
	at.Key("availability").Require(s.Availability == FreshnessAt(s.EvaluatedAt, *s.ValidUntil), freshnessRule)
	at.Key("state").Key("generatedAt").Require(!s.State.GeneratedAt.after(observed), "must not be after the document's observedAt")
	var expiries []time.Time
	retain := func(at *shape.At, from, until Time) {
		at.Require(!from.after(observed) && !observed.after(until), "must be valid at the document's observedAt")
		expiries = append(expiries, until.Time())
	}
	for i, regime := range s.State.Regimes {
		meter := s.Sources.meters()[rank(regime.Regime)]
		if regime.checkAgainst(at.Key("state").Key("regimes").Index(i), meter.Meter); meter.Status == WasRead {
			retain(at.Key("sources").Key(meter.key), meter.ObservedAt, meter.ValidUntil)
		}
	}
	for i, admission := range s.Admissions {
		retain(at.Key("admissions").Index(i), admission.ObservedAt, admission.ValidUntil)
	}
	if log, at := s.Sources.Admissions, at.Key("sources").Key("admissions"); log.Status == WasRead {
		at.Key("collectedAt").Require(log.CollectedAt.equal(observed), "must equal the document's observedAt")
		at.Key("records").Require(*log.Records == len(s.Admissions), "must be the number of admissions")
	}
	at.Key("validUntil").Require(len(expiries) > 0 && slices.MinFunc(expiries, time.Time.Compare).Equal(s.ValidUntil.Time()),
		"must be the earliest expiry among the read meters and the admissions, of which there must be one")
}
