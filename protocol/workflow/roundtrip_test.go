package workflow_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ahub/protocol/shape"
	"ahub/protocol/workflow"
)

// maker draws valid documents.
type maker struct{ *rapid.T }

func (m maker) upTo(most int) int { return rapid.IntRange(0, most).Draw(m.T, "number") }

func pick[T any](m maker, options ...T) T { return options[m.upTo(len(options)-1)] }

func maybe[T any](m maker, value T) *T { return pick(m, nil, &value) }

func (m maker) count() int64 { return rapid.Int64Range(0, shape.MaxInt).Draw(m.T, "count") }

func (m maker) hex(digits int) string {
	return strings.Repeat(fmt.Sprintf("%016x", rapid.Uint64().Draw(m.T, "hex")), 4)[:digits]
}

func (m maker) digest() shape.Hex64 { return shape.Hex64(m.hex(64)) }

// uuid returns one that differs from those of another serial.
func (m maker) uuid(serial int) workflow.UUID {
	return workflow.UUID(fmt.Sprintf("%s-%04x-4000-8000-%s", m.hex(8), serial, m.hex(12)))
}

func (m maker) after(t workflow.Timestamp) workflow.Timestamp {
	return workflow.TimestampOf(t.Time().Add(time.Duration(m.upTo(1e9)) * pick(m, time.Nanosecond, time.Millisecond, time.Second)))
}

func (m maker) moment() workflow.Timestamp { return m.after("2027-01-01T00:00:00Z") }

func (m maker) absence() *workflow.Absence {
	return new(workflow.Absence(pick(m, workflow.Absence("").Rule().OneOf...)))
}

func (m maker) profile() workflow.Profile {
	p := workflow.Profile{
		Name: fmt.Sprint("agent-", m.upTo(99)), Title: pick[shape.Screened](m, "Plans it", "Does (it's done)!"), Kind: pick(m, "leaf", "rfc"),
		Role: workflow.Role(pick(m, workflow.Role("").Rule().OneOf...)), Tier: pick[workflow.Tier](m, "simple", "architecture"),
		ProfileRevision: shape.Hex40(m.hex(40)), ProfileDigest: m.digest(), MatrixRevision: shape.Hex40(m.hex(40)), GuardrailDigest: m.digest(),
		Budget: pick(m,
			workflow.Budget{TokenLimit: new(m.count()), Source: pick(m, "route-default", "issue-override")},
			workflow.Budget{Source: "unavailable", Reason: m.absence()}),
	}
	if p.Role == workflow.Coordinator {
		p.Kind, p.Tier = "milestone-coordinator", pick[workflow.Tier](m, "small_project", "milestone")
	}
	return p
}

// revision returns a graph in which the second phase verifies the first.
func (m maker) revision(phases int) workflow.Revision {
	r := workflow.Revision{Schema: 1, WorkflowID: m.uuid(0), Revision: m.digest(), CreatedByRunID: maybe(m, m.uuid(0))}
	for i := range phases {
		p := workflow.Phase{
			ID: workflow.PhaseID(fmt.Sprint("phase_", i)), Profile: m.profile(), DependsOn: []workflow.PhaseID{}, ParallelCount: 1 + m.upTo(2),
			OutputKind: workflow.OutputKind(pick(m, workflow.OutputKind("").Rule().OneOf...)), OutputSchemaDigest: m.digest(),
			MaxRounds: pick(m, workflow.Rounds(1+m.upTo(9)), workflow.RoundsNone, workflow.RoundsUnspecified),
		}
		for _, earlier := range r.Phases {
			if i == 1 || pick(m, false, true) {
				p.DependsOn = append(p.DependsOn, earlier.ID)
			}
		}
		for writer := range p.ParallelCount {
			p.WriterScopeIDs = append(p.WriterScopeIDs, workflow.ScopeID(fmt.Sprintf("scope_%x%x%s", i, writer, m.hex(30+m.upTo(32)))))
		}
		r.Phases = append(r.Phases, p)
	}
	verifier := &r.Phases[1].Profile
	verifier.Role, verifier.Kind, verifier.Tier = pick[workflow.Role](m, "plan_evaluation", "vision_evaluation"), "leaf", "complex"
	r.Phases[0].VerifierRole = new(verifier.Role)
	return r
}

func (m maker) status() workflow.Status {
	return pick(m,
		workflow.Status{State: pick(m, workflow.Pending, workflow.Running)},
		workflow.Status{State: workflow.Blocked, BlockKind: new(pick(m, "needs_input", "dependency", "capability", "transient"))},
		workflow.Status{State: workflow.Ended, Outcome: new(pick(m, "succeeded", "failed", "cancelled"))})
}

func measure[Source ~string](m maker, source Source) workflow.Measurement[Source] {
	return pick(m,
		workflow.Measurement[Source]{Value: new(m.count()), Source: source, ObservedAt: new(m.moment())},
		workflow.Measurement[Source]{Source: "unavailable", Reason: m.absence()})
}

// run returns one whose first two attempts succeeded at the first two phases.
func (m maker) run(of workflow.Revision) workflow.Run {
	r := workflow.Run{
		Schema: 1, ID: m.uuid(0), WorkflowID: of.WorkflowID, WorkflowRevision: of.Revision, Status: m.status(), CreatedAt: m.moment(),
		Scope: workflow.Scope{Kind: pick(m, "home", "project", "milestone", "issue"), ID: m.uuid(0)},
	}
	if r.UpdatedAt = m.after(r.CreatedAt); r.State == workflow.Ended {
		r.FinalReportID = maybe(m, m.uuid(0))
	}
	for i := range 2 + m.upTo(62) {
		a := workflow.Attempt{
			ID: m.uuid(i), PhaseID: of.Phases[i%len(of.Phases)].ID, Status: m.status(),
			Cost: workflow.Cost{RunTokens: measure[workflow.TokenSource](m, "native-usage"), MeteredUSDMicros: measure[workflow.MoneySource](m, "billing")},
		}
		if i < 2 {
			a.Status = workflow.Status{State: workflow.Ended, Outcome: new("succeeded")}
		}
		if a.State != workflow.Pending {
			a.StartedAt, a.DispatchID, a.AgentID = new(m.moment()), new(shape.DispatchID("assignment_"+m.digest())), maybe(m, shape.AgentID("agent_"+m.digest()))
		}
		if a.State == workflow.Ended {
			a.EndedAt = new(m.after(*a.StartedAt))
		}
		r.Attempts = append(r.Attempts, a)
	}
	return r
}

func (m maker) same(got, want any) {
	m.Helper()
	if !reflect.DeepEqual(got, want) {
		m.Fatalf("%+v\ncame back as\n%+v", want, got)
	}
}

func TestProfilesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := maker{t}
		p := m.profile()
		m.same(must(workflow.ReadProfile(must(workflow.WriteProfile(p)))), p)
	})
}

func TestRoutinesAndWakesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := maker{t}
		r := workflow.Routine{
			Schema: 1, RoutineID: m.uuid(0), Revision: m.digest(), WorkflowID: m.uuid(0), WorkflowRevision: m.digest(),
			OverlapPolicy: pick(m, "coalesce", "skip", "enqueue"), MissedRunPolicy: pick(m, "skip", "enqueue_one"),
			Trigger: pick(m,
				workflow.Trigger{Kind: "schedule", Cron: fmt.Sprint(m.upTo(59), " */2 1,15 * 1-5"), TimeZone: pick(m, "UTC", "America/Argentina/La_Rioja")},
				workflow.Trigger{Kind: pick[workflow.TriggerKind](m, "label", "pull_request", "ci_red"), FilterDigest: m.digest()}),
		}
		routine := must(workflow.WriteRoutine(r))
		m.same(must(workflow.ReadRoutine(routine)), r)

		w := workflow.Wake{
			Schema: 1, RoutineID: r.RoutineID, RoutineRevision: r.Revision, WorkflowID: r.WorkflowID, WorkflowRevision: r.WorkflowRevision,
			TriggerKind: r.Trigger.Kind, IdempotencyKey: m.digest(), CoalesceCount: 1, FirstObservedAt: m.moment(),
		}
		if w.LastObservedAt = m.after(w.FirstObservedAt); r.OverlapPolicy == "coalesce" {
			w.CoalesceCount += m.upTo(999_999)
		}
		m.same(must(workflow.ReadWake(must(workflow.WriteWake(w, routine)), routine)), w)
	})
}

func TestRevisionsRunsAndTheirEvidenceRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := maker{t}
		graph := m.revision(2 + m.upTo(14))
		revision := must(workflow.WriteRevision(graph))
		m.same(must(workflow.ReadRevisionForSave(revision)), graph)

		r := m.run(graph)
		run := must(workflow.WriteRun(r))
		m.same(must(workflow.ReadRun(run)), r)

		ref := workflow.RunRef{Schema: 1, RunID: r.ID, WorkflowID: r.WorkflowID, WorkflowRevision: r.WorkflowRevision}
		subject, reviewer, phase := r.Attempts[0], r.Attempts[1], graph.Phases[0]
		v := workflow.Review{RunRef: ref, SubjectAttemptID: subject.ID, ReviewerAttemptID: reviewer.ID, Status: "reviewer_error", ObservedAt: m.after(*reviewer.EndedAt)}
		if v.Verdict = maybe(m, pick(m, "allow", "block", "escalate")); v.Verdict != nil {
			v.Status, v.EvidenceID = "observed", new(m.uuid(0))
		}
		m.same(must(workflow.ReadReview(must(workflow.WriteReview(v, run, revision)), run, revision)), v)

		a := workflow.Artifact{
			RunRef: ref, PhaseID: phase.ID, AttemptID: subject.ID, DispatchID: *subject.DispatchID, ArtifactID: m.uuid(0),
			OutputKind: phase.OutputKind, OutputSchemaDigest: phase.OutputSchemaDigest, Source: "artifact-ledger", ObservedAt: m.after(*subject.EndedAt),
		}
		m.same(must(workflow.ReadArtifact(must(workflow.WriteArtifact(a, run, revision)), run, revision)), a)
	})
}

func TestBundlesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := maker{t}
		id, revisions, decisions := m.uuid(0), []workflow.Revision{}, []workflow.Decision{}
		for i := range 1 + m.upTo(31) {
			r := m.revision(2)
			r.WorkflowID, r.Revision = id, shape.Hex64(fmt.Sprintf("%02x%s", i, m.hex(62)))
			revisions = append(revisions, r)
		}
		for i := range m.upTo(128) {
			d := workflow.Decision{
				Position: int64(3*i + m.upTo(2)), Action: "revoked", DecidedAt: m.moment(), ReasonDigest: m.digest(),
				FromRevision: new(pick(m, revisions...).Revision), ToRevision: maybe(m, pick(m, revisions...).Revision),
			}
			if d.ToRevision != nil {
				if d.Action = "rollback"; *d.ToRevision == *d.FromRevision {
					d.Action, d.FromRevision = "draft_approved", nil
				}
			}
			decisions = append(decisions, d)
		}
		written := must(workflow.WriteBundle(id, rapid.Permutation(revisions).Draw(t, "revisions"), rapid.Permutation(decisions).Draw(t, "decisions")))
		b := must(workflow.ReadBundle(written))
		m.same(b.Revisions, revisions)
		m.same(b.Decisions, decisions)
	})
}
