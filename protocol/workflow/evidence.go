package workflow

import (
	"time"

	"ahub/protocol/shape"
)

// RunRef binds a review or an artifact to its run.
type RunRef struct {
	Schema           int         `json:"schema" shape:"is=1"`
	RunID            UUID        `json:"runId"`
	WorkflowID       UUID        `json:"workflowId"`
	WorkflowRevision shape.Hex64 `json:"workflowRevision"`
}

// Review is one attempt's verdict on another. It is evidence, and approves nothing.
type Review struct {
	RunRef
	SubjectAttemptID  UUID      `json:"subjectAttemptId"`
	ReviewerAttemptID UUID      `json:"reviewerAttemptId"`
	Status            string    `json:"status" shape:"is=observed/reviewer_error"`
	Verdict           *string   `json:"verdict" shape:"set=status:observed is=allow/block/escalate"`
	EvidenceID        *UUID     `json:"evidenceId" shape:"set=status:observed"`
	ObservedAt        Timestamp `json:"observedAt"`
}

// Artifact names what a successful attempt made. It does not prove that the thing is stored.
type Artifact struct {
	RunRef
	PhaseID            PhaseID          `json:"phaseId"`
	AttemptID          UUID             `json:"attemptId"`
	DispatchID         shape.DispatchID `json:"dispatchId"`
	ArtifactID         UUID             `json:"artifactId"`
	OutputKind         OutputKind       `json:"outputKind"`
	OutputSchemaDigest shape.Hex64      `json:"outputSchemaDigest"`
	Source             string           `json:"source" shape:"is=artifact-ledger"`
	ObservedAt         Timestamp        `json:"observedAt"`
}

// ReadReview reads a review whose sources are a run and the revision that it pins.
func ReadReview(data, run, revision []byte) (Review, error) {
	source, err := readPinnedRun(run, revision)
	return readBound("review", data, source, err, Review.bind)
}

// WriteReview writes a review of these sources.
func WriteReview(r Review, run, revision []byte) ([]byte, error) {
	return shape.Write(r, func(data []byte) (Review, error) { return ReadReview(data, run, revision) })
}

// ReadArtifact reads an artifact whose sources are a run and the revision that it pins.
func ReadArtifact(data, run, revision []byte) (Artifact, error) {
	source, err := readPinnedRun(run, revision)
	return readBound("artifact", data, source, err, Artifact.bind)
}

// WriteArtifact writes an artifact of these sources.
func WriteArtifact(a Artifact, run, revision []byte) ([]byte, error) {
	return shape.Write(a, func(data []byte) (Artifact, error) { return ReadArtifact(data, run, revision) })
}

type pinnedRun struct {
	Run
	revision Revision
}

func readPinnedRun(runData, revisionData []byte) (pinnedRun, error) {
	run, runErr := read[Run]("source.run", runData)
	revision, revisionErr := read[Revision]("source.workflow", revisionData)
	if err := join(runErr, revisionErr); err != nil {
		return pinnedRun{}, err
	}
	at := shape.Root("source").Key("workflowRevision")
	at.RequireAs(run.WorkflowID == revision.WorkflowID && run.WorkflowRevision == revision.Revision, Mismatch, "must be the revision that the run pins")
	return pinnedRun{run, revision}, at.Err()
}

func (r RunRef) bind(run pinnedRun, at *shape.At) {
	const same = "must be that of the run"
	at.Key("runId").RequireAs(r.RunID == run.ID, Mismatch, same)
	at.Key("workflowId").RequireAs(r.WorkflowID == run.WorkflowID, Mismatch, same)
	at.Key("workflowRevision").RequireAs(r.WorkflowRevision == run.WorkflowRevision, Mismatch, same)
}

// Check implements shape.Checked.
func (r Review) Check(at *shape.At) {
	at.Key("reviewerAttemptId").RequireAs(r.ReviewerAttemptID != r.SubjectAttemptID, SelfReview, "must differ from subjectAttemptId")
}

func (r Review) bind(run pinnedRun, at *shape.At) {
	const ended = "must be an attempt of the run that has ended"
	r.RunRef.bind(run, at)
	subject, reviewer, reviewerAt := run.Attempt(r.SubjectAttemptID), run.Attempt(r.ReviewerAttemptID), at.Key("reviewerAttemptId")
	at.Key("subjectAttemptId").RequireAs(subject != nil && subject.State == Ended, TerminalSourceRequired, ended)
	if reviewerAt.RequireAs(reviewer != nil && reviewer.State == Ended, TerminalSourceRequired, ended) {
		at.Key("status").RequireAs(r.Status != "observed" || reviewer.Succeeded(), ReviewerSuccessRequired, "must be reviewer_error unless the reviewer succeeded")
		at.Key("observedAt").RequireAs(r.ObservedAt.notBefore(*reviewer.EndedAt, time.Nanosecond), BeforeReviewerEnd, "must not be before the reviewer's end")
	}
	if subject != nil && reviewer != nil {
		reviewed, reviewing := run.revision.Phase(subject.PhaseID), run.revision.Phase(reviewer.PhaseID)
		reviewerAt.RequireAs(reviewed != nil && reviewing != nil && reviewed.verifiedBy(*reviewing), VerifierPhaseMismatch,
			"must be of a phase that depends directly on the subject's, and has its verifierRole")
	}
}

func (a Artifact) bind(run pinnedRun, at *shape.At) {
	a.RunRef.bind(run, at)
	attempt := run.Attempt(a.AttemptID)
	if at.Key("attemptId").RequireAs(attempt != nil && attempt.Succeeded(), SuccessfulTerminalSourceRequired, "must be an attempt of the run that succeeded") {
		at.Key("observedAt").RequireAs(a.ObservedAt.notBefore(*attempt.EndedAt, time.Nanosecond), BeforeAttemptEnd, "must not be before the attempt's end")
	}
	if attempt != nil {
		const same = "must be that of the attempt"
		at.Key("phaseId").RequireAs(a.PhaseID == attempt.PhaseID, Mismatch, same)
		at.Key("dispatchId").RequireAs(attempt.DispatchID != nil && a.DispatchID == *attempt.DispatchID, Mismatch, same)
	}
	if phase := run.revision.Phase(a.PhaseID); at.Key("phaseId").RequireAs(phase != nil, PinnedPhaseRequired, "must be a phase of the revision") {
		const same = "must be that of the phase"
		at.Key("outputKind").RequireAs(a.OutputKind == phase.OutputKind, Mismatch, same)
		at.Key("outputSchemaDigest").RequireAs(a.OutputSchemaDigest == phase.OutputSchemaDigest, Mismatch, same)
	}
}
