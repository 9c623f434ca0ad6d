package agents

import "ahub/protocol/shape"

// Coverage is why a collection, a tree or an issue is incomplete.
type Coverage string

// The kinds of Coverage.
const (
	CoverageNotBound    Coverage = "source_not_bound"
	CoverageUnavailable Coverage = "source_unavailable"
	BindingUnavailable  Coverage = "binding_unavailable"
	ScanLimit           Coverage = "scan_limit"
	AncestryUnavailable Coverage = "ancestry_unavailable"
)

// Rule implements shape.Ruled.
func (Coverage) Rule() shape.Rule {
	return shape.Among(CoverageNotBound, CoverageUnavailable, BindingUnavailable, ScanLimit, AncestryUnavailable)
}

// Why is the reason that a value is unavailable.
type Why string

// The kinds of Why.
const (
	SourceNotBound      Why = "source_not_bound"
	SourceUnavailable   Why = "source_unavailable"
	SourceIncomplete    Why = "source_incomplete"
	SourceStale         Why = "source_stale"
	BindingInvalid      Why = "binding_invalid"
	IdentityUnavailable Why = "identity_unavailable"
	HostIdentityUnset   Why = "host_identity_unset"
	MeasurementMissing  Why = "measurement_missing"
	RunNotFound         Why = "run_not_found"
	ObserverUnavailable Why = "observer-unavailable"
)

// Rule implements shape.Ruled.
func (Why) Rule() shape.Rule {
	return shape.Among(SourceNotBound, SourceUnavailable, SourceIncomplete, SourceStale, BindingInvalid,
		IdentityUnavailable, HostIdentityUnset, MeasurementMissing, RunNotFound, ObserverUnavailable)
}

// Meta dates a value. A null ValidUntil promises nothing about the present.
type Meta struct {
	ObservedAt *shape.Instant `json:"observedAt"`
	ValidUntil *shape.Instant `json:"validUntil"`
	Revision   *shape.Hex64   `json:"revision"`
}

// Covers reports whether the value is promised to hold until then.
func (m Meta) Covers(end shape.Instant) bool { return m.ValidUntil != nil && *m.ValidUntil >= end }

func (m Meta) checkTimes(at *shape.At, now shape.Instant, hasValue bool) {
	RequirePast(at, "observedAt", m.ObservedAt, now)
	at.Require(m.ValidUntil == nil || m.ObservedAt != nil && m.Covers(*m.ObservedAt), "must have an observedAt at or before its validUntil")
	if hasValue {
		at.Require(m.ObservedAt != nil && m.Revision != nil, "must have observedAt and revision beside a value")
		at.Require(m.ValidUntil == nil || m.Covers(now), "must not have expired")
	}
}

// RequirePast requires that the time under a key, if there is one, is not after its document's.
func RequirePast(at *shape.At, key string, then *shape.Instant, now shape.Instant) {
	if then != nil && *then > now {
		at.Key(key).Require(false, "must not be after the document's observedAt")
	}
}

// Seen is a dated value, or the reason that there is none.
type Seen[V any] struct {
	Value  *V   `json:"value" shape:"set=reason:null"`
	Reason *Why `json:"reason"`
	Meta
}

// Saw returns a value that was observed.
func Saw[V any](value V, meta Meta) Seen[V] { return Seen[V]{Value: &value, Meta: meta} }

// Unseen returns the unavailable form.
func Unseen[V any](why Why) Seen[V] { return Seen[V]{Reason: &why} }

func (s Seen[V]) checkTimes(at *shape.At, now shape.Instant) {
	s.Meta.checkTimes(at, now, s.Value != nil)
}

// Is reports whether a nullable key has this value.
func Is[V comparable](nullable *V, value V) bool { return nullable != nil && *nullable == value }

// Same reports whether two nullable keys are both null, or equal.
func Same[V comparable](a, b *V) bool { return a == b || b != nil && Is(a, *b) }
