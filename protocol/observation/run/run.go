// Package run is the document about one enrolled Codex rollout of a repository.
package run

import (
	"cmp"
	"slices"

	"ahub/protocol/codec"
	"ahub/protocol/observation/internal/verdict"
	"ahub/protocol/shape"
)

// MaxBytes is many times the longest document, however it is indented.
const MaxBytes = 64 << 10

// Observation is the document.
type Observation struct {
	Schema       int           `json:"schema" shape:"is=1"`
	Protocol     int           `json:"protocol" shape:"is=1"`
	Binding      Binding       `json:"binding"`
	CapturedAt   shape.Instant `json:"capturedAt"`
	Coverage     Coverage      `json:"coverage"`
	Verification *Verification `json:"verification"`
	Run          *Run          `json:"run"`
}

// Binding is the enrolment. Its identifiers are allocated, and say nothing of paths.
type Binding struct {
	Namespace     shape.Ident `json:"namespace"`
	ID            shape.Ident `json:"id"`
	Revision      shape.Ident `json:"revision"`
	SourceScopeID shape.Ident `json:"sourceScopeId"`
	Repo          shape.Repo  `json:"repo"`
}

// Verification records that the run was checked against its work tree.
type Verification struct {
	Basis      string        `json:"basis" shape:"is=enrollment-and-local-worktree"`
	VerifiedAt shape.Instant `json:"verifiedAt"`
}

// Run is what the rollout says of itself. Its times are the source's, which may be ahead of capturedAt.
type Run struct {
	Source          string        `json:"source" shape:"is=codex"`
	NativeID        shape.Ident   `json:"nativeId"`
	FirstObservedAt shape.Instant `json:"firstObservedAt"`
	LastObservedAt  shape.Instant `json:"lastObservedAt"`
	Identity        Identity      `json:"identity"`
	Usage           *Usage        `json:"usage"`
	Execution       Execution     `json:"execution"`
	Relationships   Relationships `json:"relationships"`
}

// Identity is what the run last said that it ran on.
type Identity struct {
	Provider *Leaf `json:"provider"`
	Model    *Leaf `json:"model"`
	Effort   *Leaf `json:"effort"`
}

// Leaf is a name, and when it was given.
type Leaf struct {
	Value      string        `json:"value" shape:"max=200" pattern:"[A-Za-z0-9_.:/-]+"`
	ObservedAt shape.Instant `json:"observedAt"`
}

// Usage has the source's cumulative totals, which overlap and are not to be added up.
type Usage struct {
	ObservedAt      shape.Instant `json:"observedAt"`
	InputTokens     *int64        `json:"inputTokens,omitzero"`
	OutputTokens    *int64        `json:"outputTokens,omitzero"`
	ReasoningTokens *int64        `json:"reasoningTokens,omitzero"`
	CacheReadTokens *int64        `json:"cacheReadTokens,omitzero"`
}

// Outcome is how the source said that its last task ended.
type Outcome string

// The outcomes.
const (
	Unknown  Outcome = "unknown"
	Complete Outcome = "source-reported-complete"
	Errored  Outcome = "source-reported-error"
)

// Execution is no sign of life: a task that has begun is Unknown.
type Execution struct {
	Status     Outcome        `json:"status" shape:"is=unknown/source-reported-complete/source-reported-error"`
	ObservedAt *shape.Instant `json:"observedAt" shape:"set=status:!unknown"`
}

// Relationships lists what the document does not tell.
type Relationships struct {
	Parent        string `json:"parent" shape:"is=unavailable"`
	Agent         string `json:"agent" shape:"is=unavailable"`
	Task          string `json:"task" shape:"is=unavailable"`
	Messages      string `json:"messages" shape:"is=unavailable"`
	Certification string `json:"certification" shape:"is=unavailable"`
}

// Read returns a document, or shape.Problems. Another version is refused as such if its top-level
// keys are the right ones.
func Read(data []byte) (Observation, error) {
	observation, err := verdict.ReadPlain[Observation]("run", data, MaxBytes, shape.Invalid)
	if err != nil && len(data) <= MaxBytes && hasRootKeys(data) {
		err = cmp.Or(verdict.OfVersion("run", data), err)
	}
	return observation, err
}

func hasRootKeys(data []byte) bool {
	var root map[string]codec.Raw
	keys := shape.Schema[Observation]("").Required
	if codec.Unmarshal(data, &root) != nil || len(root) != len(keys) {
		return false
	}
	return !slices.ContainsFunc(keys, func(key string) bool { return root[key] == nil })
}

// Write encodes a document, unless Read would refuse it.
func Write(observation Observation) ([]byte, error) { return shape.Write(observation, Read) }

// Check implements shape.Checked.
func (o Observation) Check(at *shape.At) {
	const rule = "must be other than null exactly when the coverage is read"
	at.Key("run").Require((o.Run != nil) == (o.Coverage.Status == WasRead), rule)
	at.Key("verification").Require((o.Verification != nil) == (o.Coverage.Status == WasRead), rule)
	at.Key("verification").Key("verifiedAt").Require(o.Verification == nil || o.Verification.VerifiedAt <= o.CapturedAt, "must not be after capturedAt")
}

// Check implements shape.Checked.
func (r Run) Check(at *shape.At) {
	at.Key("lastObservedAt").Require(r.FirstObservedAt <= r.LastObservedAt, "must not be before firstObservedAt")
	within := func(at *shape.At, observedAt shape.Instant) {
		at.Key("observedAt").Require(r.FirstObservedAt <= observedAt && observedAt <= r.LastObservedAt, "must be from firstObservedAt to lastObservedAt")
	}
	named := func(key string, leaf *Leaf) {
		if leaf != nil {
			within(at.Key("identity").Key(key), leaf.ObservedAt)
		}
	}
	named("provider", r.Identity.Provider)
	named("model", r.Identity.Model)
	named("effort", r.Identity.Effort)
	if r.Usage != nil {
		within(at.Key("usage"), r.Usage.ObservedAt)
	}
	if r.Execution.ObservedAt != nil {
		within(at.Key("execution"), *r.Execution.ObservedAt)
	}
}

// Check implements shape.Checked.
func (u Usage) Check(at *shape.At) {
	at.Require(cmp.Or(u.InputTokens, u.OutputTokens, u.ReasoningTokens, u.CacheReadTokens) != nil, "must have a count")
}
