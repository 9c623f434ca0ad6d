package workflow

import (
	"time"

	"ahub/protocol/shape"
)

// TriggerKind is what wakes a routine.
type TriggerKind string

// Rule implements shape.Ruled.
func (TriggerKind) Rule() shape.Rule {
	return shape.Rule{OneOf: []string{"schedule", "label", "pull_request", "ci_red"}}
}

// Routine is one immutable revision of the rule that starts a pinned workflow.
type Routine struct {
	Schema           int         `json:"schema" shape:"is=1"`
	RoutineID        UUID        `json:"routineId"`
	Revision         shape.Hex64 `json:"revision"`
	WorkflowID       UUID        `json:"workflowId"`
	WorkflowRevision shape.Hex64 `json:"workflowRevision"`
	OverlapPolicy    string      `json:"overlapPolicy" shape:"is=coalesce/skip/enqueue"`
	MissedRunPolicy  string      `json:"missedRunPolicy" shape:"is=skip/enqueue_one"`
	Trigger          Trigger     `json:"trigger"`
}

// Trigger is a schedule, or the digest of a filter on a repository's events.
type Trigger struct {
	Kind         TriggerKind `json:"kind"`
	Cron         string      `json:"cron,omitzero" shape:"when=kind:schedule max=80" pattern:"[0-9*,/-]*( [0-9*,/-]*){4}"`
	TimeZone     string      `json:"timeZone,omitzero" shape:"when=kind:schedule" pattern:"UTC|[A-Za-z_]+(/[A-Za-z_]+)+"`
	FilterDigest shape.Hex64 `json:"filterDigest,omitzero" shape:"when=kind:!schedule"`
}

// Wake says that a routine's trigger was seen, not that anything was started.
type Wake struct {
	Schema           int         `json:"schema" shape:"is=1"`
	RoutineID        UUID        `json:"routineId"`
	RoutineRevision  shape.Hex64 `json:"routineRevision"`
	WorkflowID       UUID        `json:"workflowId"`
	WorkflowRevision shape.Hex64 `json:"workflowRevision"`
	TriggerKind      TriggerKind `json:"triggerKind"`
	IdempotencyKey   shape.Hex64 `json:"idempotencyKey"`
	CoalesceCount    int         `json:"coalesceCount" shape:"min=1 max=1000000"`
	FirstObservedAt  Timestamp   `json:"firstObservedAt"`
	LastObservedAt   Timestamp   `json:"lastObservedAt"`
}

// ReadRoutine reads a routine.
func ReadRoutine(data []byte) (Routine, error) { return read[Routine]("routine", data) }

// WriteRoutine writes a routine.
func WriteRoutine(r Routine) ([]byte, error) { return shape.Write(r, ReadRoutine) }

// ReadWake reads a wake of the routine that is its source.
func ReadWake(data, routine []byte) (Wake, error) {
	source, err := read[Routine]("source.routine", routine)
	return readBound("wake", data, source, err, Wake.bind)
}

// WriteWake writes a wake of the routine that is its source.
func WriteWake(w Wake, routine []byte) ([]byte, error) {
	return shape.Write(w, func(data []byte) (Wake, error) { return ReadWake(data, routine) })
}

// Check implements shape.Checked.
func (w Wake) Check(at *shape.At) {
	if at.Sound("firstObservedAt") {
		at.Key("lastObservedAt").RequireAs(w.LastObservedAt.notBefore(w.FirstObservedAt, time.Nanosecond), BeforeFirst, "must not be before firstObservedAt")
	}
}

func (w Wake) bind(r Routine, at *shape.At) {
	const same = "must be that of the routine"
	at.Key("routineId").RequireAs(w.RoutineID == r.RoutineID, Mismatch, same)
	at.Key("routineRevision").RequireAs(w.RoutineRevision == r.Revision, Mismatch, same)
	at.Key("workflowId").RequireAs(w.WorkflowID == r.WorkflowID, Mismatch, same)
	at.Key("workflowRevision").RequireAs(w.WorkflowRevision == r.WorkflowRevision, Mismatch, same)
	at.Key("triggerKind").RequireAs(w.TriggerKind == r.Trigger.Kind, Mismatch, same)
	at.Key("coalesceCount").RequireAs(w.CoalesceCount == 1 || r.OverlapPolicy == "coalesce" || r.MissedRunPolicy == "enqueue_one", PolicyMismatch,
		"must be 1 unless the routine's overlapPolicy is coalesce or its missedRunPolicy is enqueue_one")
}
