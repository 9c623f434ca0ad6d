package workflow_test

import (
	"strconv"
	"strings"
	"testing"

	"ahub/protocol/shape/shapetest"
	"ahub/protocol/workflow"
)

// edits is paths, each followed by its JSON text.
type edits []string

// verdicts gives the exact problems of a document after some edits. None means that it is valid.
type verdicts []struct {
	edits    edits
	problems string
}

func expect[T any](t *testing.T, valid []byte, read func([]byte) (T, error), all verdicts) {
	t.Helper()
	for _, v := range all {
		if got := problemsOf(read(shapetest.Edit(t, valid, v.edits...))); got != v.problems {
			t.Errorf("%q\n got %s\nwant %s", v.edits, got, v.problems)
		}
	}
}

const otherID = `"ffffffff-0000-4000-8000-000000000000"`

func hex64(digit string) string { return strconv.Quote(strings.Repeat(digit, 64)) }

func scope(digit string) string { return strconv.Quote("scope_" + strings.Repeat(digit, 32)) }

func TestProfileRules(t *testing.T) {
	expect(t, profile, workflow.ReadProfile, verdicts{
		{edits{"role", `"coordinator"`, "kind", `"milestone-coordinator"`, "tier", `"project"`}, ""},
		{edits{"role", `"coordinator"`, "tier", `"project"`}, "profile.role role_mismatch"},
		{edits{"kind", `"milestone-coordinator"`}, "profile.role role_mismatch"},
		{edits{"role", `"coordinator"`, "kind", `"milestone-coordinator"`}, "profile.tier invalid"},
		{edits{"tier", `"milestone"`}, "profile.tier invalid"},
		{edits{"role", `"boss"`, "tier", `"milestone"`}, "profile.role invalid"},
		{edits{"title", `"Holds the password"`}, "profile.title invalid"},
		{edits{"budget.tokenLimit", "0"}, ""},
		{edits{"budget.tokenLimit", "null"}, "profile.budget.tokenLimit invalid"},
		{edits{"budget.source", `"unavailable"`}, "profile.budget.tokenLimit invalid, profile.budget.reason invalid"},
		{edits{"budget", "null"}, "profile.budget object_required"},
	})
}

func TestRevisionRules(t *testing.T) {
	expect(t, revision, workflow.ReadRevision, verdicts{
		{edits{"phases.1.id", `"build"`, "phases.1.dependsOn", "[]"}, "workflow.phases[1].id duplicate_id"},
		{edits{"phases.1.dependsOn.1", `"build"`}, "workflow.phases[1].dependsOn[1] duplicate"},
		{edits{"phases.1.dependsOn.0", `"plan"`}, "workflow.phases[1].dependsOn[0] unknown_phase"},
		{edits{"phases.0.dependsOn", `["review"]`}, "workflow.phases[0].dependsOn cycle, workflow.phases[1].dependsOn cycle"},
		{edits{"phases.0.dependsOn", `["build"]`}, "workflow.phases[0].dependsOn cycle"},
		{edits{"phases.0.parallelCount", "3"}, "workflow.phases[0].writerScopeIds count_mismatch"},
		{edits{"phases.0.parallelCount", "4"}, "workflow.phases[0].parallelCount invalid"},
		{edits{"phases.0.writerScopeIds.1", scope("1")}, "workflow.phases[0].writerScopeIds[1] duplicate"},
		{edits{"phases.0.verifierRole", `"plan"`}, "workflow.phases[0].verifierRole invalid"},
		{edits{"phases.0.maxRounds", `"unspecified_by_owner"`}, ""},
		{edits{"phases.0.maxRounds", `"3"`}, "workflow.phases[0].maxRounds invalid"},
		{edits{"phases.0.maxRounds", "-1"}, "workflow.phases[0].maxRounds invalid"},
		{edits{"phases.0.maxRounds", "11"}, "workflow.phases[0].maxRounds invalid"},
		{edits{"phases", "[]"}, "workflow.phases invalid"},
		{edits{"phases.1.dependsOn", "[" + strings.Repeat(`"build",`, 16) + `"build"]`}, "workflow.phases[1].dependsOn invalid"},
		{edits{"phases.1.dependsOn", "[]", "phases.1.writerScopeIds.0", scope("1")}, ""},
	})
}

func TestRulesAtSave(t *testing.T) {
	third := must(workflow.ReadRevision(revision))
	third.Phases = append(third.Phases, third.Phases[1])
	third.Phases[2].ID, third.Phases[2].DependsOn = "ship", []workflow.PhaseID{"review"}
	expect(t, must(workflow.WriteRevision(third)), workflow.ReadRevisionForSave, verdicts{
		{edits{"phases.2.writerScopeIds.0", scope("1")}, ""},
		{edits{"phases.1.profile.role", `"plan_evaluation"`}, "workflow.phases[0].verifierRole verifier_missing"},
		{edits{"phases.1.dependsOn", "[]"}, "workflow.phases[0].verifierRole verifier_missing"},
		{edits{"phases.2.dependsOn", `["build"]`}, "workflow.phases[2].writerScopeIds[0] concurrent_writer_scope"},
		{edits{"phases.2.dependsOn", `["build"]`, "phases.1.dependsOn", `["ship"]`}, ""},
	})
}

func TestRoutineRules(t *testing.T) {
	expect(t, routine, workflow.ReadRoutine, verdicts{
		{edits{"trigger", `{"kind":"ci_red","filterDigest":` + hex64("d") + "}"}, ""},
		{edits{"trigger.kind", `"label"`}, "routine.trigger.cron unknown_field, routine.trigger.timeZone unknown_field, routine.trigger.filterDigest required"},
		{edits{"trigger.cron", `"0 0 * *"`}, "routine.trigger.cron invalid"},
		{edits{"trigger.cron", `"0 0 * * MON"`}, "routine.trigger.cron invalid"},
		{edits{"trigger.cron", `"0 0 * * ` + strings.Repeat("1", 73) + `"`}, "routine.trigger.cron invalid"},
		{edits{"trigger.timeZone", `"UTC"`}, ""},
		{edits{"trigger.timeZone", `"Lisbon"`}, "routine.trigger.timeZone invalid"},
	})
}

func TestWakeRules(t *testing.T) {
	expect(t, wake, readWake, verdicts{
		{edits{"routineId", otherID, "workflowId", otherID}, "wake.routineId mismatch, wake.workflowId mismatch"},
		{edits{"routineRevision", hex64("d"), "workflowRevision", hex64("d")}, "wake.routineRevision mismatch, wake.workflowRevision mismatch"},
		{edits{"triggerKind", `"label"`}, "wake.triggerKind mismatch"},
		{edits{"coalesceCount", "1000001"}, "wake.coalesceCount invalid"},
		{edits{"lastObservedAt", `"2027-01-04T08:00:00.000000001Z"`}, "wake.lastObservedAt before_first"},
		{edits{"lastObservedAt", `"2027-02-30T08:00:00Z"`}, "wake.lastObservedAt invalid"},
	})
	expect(t, routine, func(routine []byte) (workflow.Wake, error) { return workflow.ReadWake(wake, routine) }, verdicts{
		{edits{"overlapPolicy", `"enqueue"`}, "wake.coalesceCount policy_mismatch"},
		{edits{"overlapPolicy", `"skip"`, "missedRunPolicy", `"enqueue_one"`}, ""},
		{edits{"routineId", "1"}, "source.routine.routineId invalid"},
	})
}

func TestRunRules(t *testing.T) {
	unended := edits{"attempts.0.outcome", "null", "attempts.0.endedAt", "null"}
	expect(t, run, workflow.ReadRun, verdicts{
		{edits{"state", `"ended"`, "outcome", `"failed"`, "finalReportId", otherID}, ""},
		{edits{"state", `"ended"`}, "run.outcome invalid"},
		{edits{"state", `"blocked"`}, "run.blockKind invalid"},
		{edits{"outcome", `"failed"`, "blockKind", `"transient"`}, "run.outcome invalid, run.blockKind invalid"},
		{edits{"finalReportId", otherID}, "run.finalReportId premature"},
		{edits{"updatedAt", `"2027-01-04T08:15:01Z"`}, ""},
		{edits{"updatedAt", `"2027-01-04T08:15:00.9999Z"`}, "run.updatedAt before_created"},
		{edits{"attempts.0.id", otherID, "attempts.1.id", otherID}, "run.attempts[1].id duplicate_id"},
		{edits{"attempts.0.startedAt", "null"}, "run.attempts[0].startedAt required_for_state"},
		{append(unended, "attempts.0.state", `"running"`, "attempts.0.startedAt", "null"), "run.attempts[0].startedAt required_for_state"},
		{append(unended, "attempts.0.state", `"pending"`), "run.attempts[0].startedAt premature"},
		{append(unended, "attempts.0.state", `"blocked"`, "attempts.0.blockKind", `"dependency"`, "attempts.0.startedAt", "null"), ""},
		{edits{"attempts.0.endedAt", "null"}, "run.attempts[0].endedAt invalid"},
		{edits{"attempts.0.endedAt", `"2027-01-04T08:16:00Z"`}, ""},
		{edits{"attempts.0.endedAt", `"2027-01-04T08:15:59.999Z"`}, "run.attempts[0].endedAt before_start"},
		{edits{"attempts.0.dispatchId", "null"}, "run.attempts[0].agentId dispatch_required"},
		{edits{"attempts.0.cost.runTokens.source", `"billing"`}, "run.attempts[0].cost.runTokens.source invalid"},
		{edits{"attempts.0.cost.runTokens.observedAt", "null"}, "run.attempts[0].cost.runTokens.observedAt invalid"},
		{edits{"attempts.0.cost.meteredUsdMicros.value", "0"}, "run.attempts[0].cost.meteredUsdMicros.value invalid"},
	})
}

func running(attempt string) edits {
	return edits{attempt + ".state", `"running"`, attempt + ".outcome", "null", attempt + ".endedAt", "null"}
}

func TestReviewRules(t *testing.T) {
	failure := edits{"status", `"reviewer_error"`, "verdict", "null", "evidenceId", "null"}
	expect(t, review, readReview, verdicts{
		{edits{"runId", otherID, "workflowId", otherID}, "review.runId mismatch, review.workflowId mismatch"},
		{edits{"workflowRevision", hex64("d")}, "review.workflowRevision mismatch"},
		{edits{"subjectAttemptId", otherID}, "review.subjectAttemptId terminal_source_required"},
		{edits{"subjectAttemptId", `"00000006-0000-4000-8000-000000000000"`}, "review.reviewerAttemptId self_review, review.reviewerAttemptId verifier_phase_mismatch"},
		{edits{"status", `"reviewer_error"`}, "review.verdict invalid, review.evidenceId invalid"},
		{edits{"evidenceId", "null"}, "review.evidenceId invalid"},
		{edits{"observedAt", `"2027-01-04T08:40:00.000000001Z"`}, "review.observedAt before_reviewer_end"},
	})
	expect(t, run, func(run []byte) (workflow.Review, error) { return workflow.ReadReview(review, run, revision) }, verdicts{
		{running("attempts.0"), "review.subjectAttemptId terminal_source_required"},
		{running("attempts.1"), "review.reviewerAttemptId terminal_source_required"},
		{edits{"attempts.0.outcome", `"failed"`}, ""},
		{edits{"attempts.1.outcome", `"failed"`}, "review.status reviewer_success_required"},
		{edits{"attempts.1.phaseId", `"gone"`}, "review.reviewerAttemptId verifier_phase_mismatch"},
		{edits{"workflowRevision", hex64("d")}, "source.workflowRevision mismatch"},
		{edits{"finalReportId", otherID}, "source.run.finalReportId premature"},
	})
	expect(t, revision, func(revision []byte) (workflow.Review, error) { return workflow.ReadReview(review, run, revision) }, verdicts{
		{edits{"phases.1.dependsOn", "[]"}, "review.reviewerAttemptId verifier_phase_mismatch"},
		{edits{"phases.0.verifierRole", "null"}, "review.reviewerAttemptId verifier_phase_mismatch"},
		{edits{"phases.0.verifierRole", `"plan_evaluation"`}, "review.reviewerAttemptId verifier_phase_mismatch"},
		{edits{"workflowId", otherID}, "source.workflowRevision mismatch"},
		{edits{"schema", "2"}, "source.workflow.schema invalid"},
	})
	failed := shapetest.Edit(t, run, "attempts.1.outcome", `"failed"`)
	expect(t, review, func(review []byte) (workflow.Review, error) { return workflow.ReadReview(review, failed, revision) }, verdicts{{failure, ""}})
}

func TestArtifactRules(t *testing.T) {
	expect(t, artifact, readArtifact, verdicts{
		{edits{"runId", otherID}, "artifact.runId mismatch"},
		{edits{"attemptId", otherID}, "artifact.attemptId successful_terminal_source_required"},
		{edits{"phaseId", `"review"`, "outputKind", `"report"`}, "artifact.phaseId mismatch"},
		{edits{"dispatchId", `"assignment_` + hex64("d")[1:]}, "artifact.dispatchId mismatch"},
		{edits{"outputKind", `"plan"`, "outputSchemaDigest", hex64("d")}, "artifact.outputKind mismatch, artifact.outputSchemaDigest mismatch"},
		{edits{"observedAt", `"2027-01-04T08:30:00.000000001Z"`}, "artifact.observedAt before_attempt_end"},
	})
	expect(t, run, func(run []byte) (workflow.Artifact, error) { return workflow.ReadArtifact(artifact, run, revision) }, verdicts{
		{running("attempts.0"), "artifact.attemptId successful_terminal_source_required"},
		{edits{"attempts.0.outcome", `"cancelled"`}, "artifact.attemptId successful_terminal_source_required"},
		{edits{"attempts.0.dispatchId", "null", "attempts.0.agentId", "null"}, "artifact.dispatchId mismatch"},
	})
	expect(t, revision, func(revision []byte) (workflow.Artifact, error) {
		return workflow.ReadArtifact(artifact, run, revision)
	}, verdicts{
		{edits{"phases.0.id", `"make"`, "phases.1.dependsOn", "[]"}, "artifact.phaseId pinned_phase_required"},
	})
}

func TestBundleRules(t *testing.T) {
	expect(t, bundle, workflow.ReadBundle, verdicts{
		{edits{"revisions.1.workflowId", otherID}, "bundle.revisions[1].workflowId mismatch"},
		{edits{"decisions", "[]", "revisions.1.revision", hex64("a")}, "bundle.revisions[1].revision duplicate_revision"},
		{edits{"revisions.0.revision", hex64("b"), "revisions.1.revision", hex64("a")}, "bundle.revisions[1].revision noncanonical_order"},
		{edits{"revisions.1.phases.0.dependsOn", `["build"]`}, "bundle.revisions[1].phases[0].dependsOn cycle"},
		{edits{"decisions.1.position", "0"}, "bundle.decisions[1].position noncanonical_order"},
		{edits{"decisions.0.toRevision", hex64("d")}, "bundle.decisions[0].toRevision unknown_revision"},
		{edits{"decisions.2.fromRevision", hex64("d")}, "bundle.decisions[2].fromRevision unknown_revision"},
		{edits{"decisions.0.toRevision", "null"}, "bundle.decisions[0].action action_revisions_mismatch"},
		{edits{"decisions.1.toRevision", hex64("b")}, "bundle.decisions[1].action action_revisions_mismatch"},
		{edits{"decisions.1.fromRevision", "null"}, "bundle.decisions[1].action action_revisions_mismatch"},
		{edits{"decisions.2.toRevision", hex64("b")}, "bundle.decisions[2].action action_revisions_mismatch"},
	})
}
