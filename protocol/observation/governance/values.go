package governance

import (
	"time"

	"ahub/protocol/shape"
)

// Time is looser than a shape.Instant: it may have fewer fraction digits, and an offset.
type Time string

// Rule implements shape.Ruled.
func (Time) Rule() shape.Rule {
	return shape.Rule{
		Pattern: `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,3})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)`,
		Valid:   shape.RealInstant, Means: "a real instant",
	}
}

// TimeOf returns t in UTC, cut to milliseconds.
func TimeOf(t time.Time) Time { return Time(shape.InstantOf(t)) }

// Time returns the zero time for a Time that is not valid.
func (t Time) Time() time.Time { return shape.Instant(t).Time() }

func (t Time) after(other Time) bool { return t.Time().After(other.Time()) }

func (t Time) equal(other Time) bool { return t.Time().Equal(other.Time()) }

// Freshness says whether evidence had expired when the document was evaluated.
type Freshness string

// Only a whole document can be Unavailable.
const (
	Fresh       Freshness = "fresh"
	Stale       Freshness = "stale"
	Unavailable Freshness = "unavailable"
)

const freshnessRule = "must be stale exactly when evaluatedAt is after validUntil"

// FreshnessAt returns the freshness, at one time, of what is valid until another.
func FreshnessAt(evaluatedAt, validUntil Time) Freshness {
	if evaluatedAt.after(validUntil) {
		return Stale
	}
	return Fresh
}

func checkInterval(at *shape.At, observedAt, validUntil Time, freshness Freshness, evaluatedAt Time) {
	at.Key("validUntil").Require(!observedAt.after(validUntil), "must not be before observedAt")
	at.Key("freshness").Require(freshness == FreshnessAt(evaluatedAt, validUntil), freshnessRule)
}

const withoutControls = `[^\x00-\x1f\x7f-\x9f]*`

// Label is a name for people.
type Label string

// Rule implements shape.Ruled.
func (Label) Rule() shape.Rule { return shape.Rule{Pattern: withoutControls, Min: 1, Max: 256} }

// Prose is a note for people. No status is to be parsed out of it.
type Prose string

// Rule implements shape.Ruled.
func (Prose) Rule() shape.Rule { return shape.Rule{Pattern: withoutControls, Min: 1, Max: 4096} }
