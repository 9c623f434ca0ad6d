// Package workflow reads and writes the documents of a workflow: profiles, revisions, routines and their
// wakes, runs with their reviews and artifacts, and the bundle that carries revisions between stores.
//
// A reader returns a whole document, or else shape.Problems with every problem in it. A writer refuses
// what its reader would. A source is the JSON of the document that another is bound to; take it from
// storage that you trust, never from the sender. Nothing here does I/O or reads a clock.
package workflow

import (
	"time"

	"ahub/protocol/shape"
)

// The codes of problems, beyond those of package shape.
const (
	UnsafeInput shape.Code = "unsafe_input"
	Mismatch    shape.Code = "mismatch"
	DuplicateID shape.Code = "duplicate_id"
	Premature   shape.Code = "premature"

	RoleMismatch shape.Code = "role_mismatch"

	Duplicate             shape.Code = "duplicate"
	UnknownPhase          shape.Code = "unknown_phase"
	Cycle                 shape.Code = "cycle"
	CountMismatch         shape.Code = "count_mismatch"
	VerifierMissing       shape.Code = "verifier_missing"
	ConcurrentWriterScope shape.Code = "concurrent_writer_scope"

	PolicyMismatch shape.Code = "policy_mismatch"
	BeforeFirst    shape.Code = "before_first"

	BeforeCreated    shape.Code = "before_created"
	RequiredForState shape.Code = "required_for_state"
	BeforeStart      shape.Code = "before_start"
	DispatchRequired shape.Code = "dispatch_required"

	TerminalSourceRequired  shape.Code = "terminal_source_required"
	SelfReview              shape.Code = "self_review"
	VerifierPhaseMismatch   shape.Code = "verifier_phase_mismatch"
	ReviewerSuccessRequired shape.Code = "reviewer_success_required"
	BeforeReviewerEnd       shape.Code = "before_reviewer_end"

	SuccessfulTerminalSourceRequired shape.Code = "successful_terminal_source_required"
	PinnedPhaseRequired              shape.Code = "pinned_phase_required"
	BeforeAttemptEnd                 shape.Code = "before_attempt_end"

	DuplicateRevision       shape.Code = "duplicate_revision"
	NoncanonicalOrder       shape.Code = "noncanonical_order"
	UnknownRevision         shape.Code = "unknown_revision"
	ActionRevisionsMismatch shape.Code = "action_revisions_mismatch"
	InputLimit              shape.Code = "input_limit"
	NoncanonicalJSON        shape.Code = "noncanonical_json"
	DigestMismatch          shape.Code = "digest_mismatch"
)

// UUID is in lower case, of any version.
type UUID string

// Rule implements shape.Ruled.
func (UUID) Rule() shape.Rule {
	return shape.Rule{Pattern: `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`}
}

// Timestamp is a moment in UTC with up to nine digits of a second. Two do not compare as their strings do.
type Timestamp string

// TimestampOf returns t, to the nanosecond.
func TimestampOf(t time.Time) Timestamp { return Timestamp(t.UTC().Format(time.RFC3339Nano)) }

// Time returns the zero time for a Timestamp that is not valid.
func (t Timestamp) Time() time.Time { return shape.Instant(t).Time() }

// Rule implements shape.Ruled.
func (Timestamp) Rule() shape.Rule {
	return shape.Rule{Pattern: `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z`, Valid: shape.RealInstant, Means: "a real instant"}
}

func (t Timestamp) notBefore(other Timestamp, precision time.Duration) bool {
	return !t.Time().Truncate(precision).Before(other.Time().Truncate(precision))
}

// Absence says why a figure is null, which is never the same as zero.
type Absence string

// Rule implements shape.Ruled.
func (Absence) Rule() shape.Rule {
	return shape.Rule{OneOf: []string{"source_not_bound", "source_unavailable", "measurement_missing"}}
}
