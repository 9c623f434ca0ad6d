package cockpit

// RunSource is the client behind a Run.
type RunSource string

// The sources.
const (
	Claude   RunSource = "claude"
	Codex    RunSource = "codex"
	OpenCode RunSource = "opencode"
)

// RunOutcome is where a Run stands.
type RunOutcome string

// The outcomes.
const (
	Running        RunOutcome = "running"
	Complete       RunOutcome = "complete"
	Failed         RunOutcome = "failed"
	UnknownOutcome RunOutcome = "unknown"
)

// Run is an agent at work, or as it last was.
type Run struct {
	ID           string        `json:"id"`
	Source       RunSource     `json:"source"`
	ParentID     *string       `json:"parentId"`
	StartedAt    Time          `json:"startedAt"`
	UpdatedAt    Time          `json:"updatedAt"`
	Branch       *string       `json:"branch"`
	Identity     Identity      `json:"identity"`
	Usage        Usage         `json:"usage"`
	Outcome      RunOutcome    `json:"outcome"`
	Item         *int          `json:"item"`
	LinkedIssues []LinkedIssue `json:"linkedIssues"`
	Liveness     Liveness      `json:"liveness"`
	Quota        *Quota        `json:"quota"`
}

// Identity says what does the work, as far as that is known.
type Identity struct {
	Harness  *string `json:"harness"`
	Model    *string `json:"model"`
	Effort   *string `json:"effort"`
	Provider *string `json:"provider"`
	Profile  *string `json:"profile"`
}

// Usage is what a run has spent. A nil counter is unknown.
type Usage struct {
	InputTokens      *float64 `json:"inputTokens,omitzero"`
	OutputTokens     *float64 `json:"outputTokens,omitzero"`
	ReasoningTokens  *float64 `json:"reasoningTokens,omitzero"`
	CacheReadTokens  *float64 `json:"cacheReadTokens,omitzero"`
	CacheWriteTokens *float64 `json:"cacheWriteTokens,omitzero"`
	CostUSD          *float64 `json:"costUsd,omitzero"`
}

// IssueEvidence says why a run is linked to a task.
type IssueEvidence string

// The kinds of link.
const (
	FromPath  IssueEvidence = "path"  // the work is attributed to it
	FromProse IssueEvidence = "prose" // it was mentioned
)

// LinkedIssue ties a run to a task.
type LinkedIssue struct {
	Number int           `json:"number"`
	From   IssueEvidence `json:"from"`
}

// LivenessState says how lately a run has shown life.
type LivenessState string

// The states of liveness.
const (
	LiveNow LivenessState = "live"
	Recent  LivenessState = "recent"
	Stalled LivenessState = "stalled"
	Quiet   LivenessState = "quiet"
)

// LivenessEvidence is what that sign of life was.
type LivenessEvidence string

// The kinds of evidence.
const (
	ByTurn     LivenessEvidence = "turn"
	ByItem     LivenessEvidence = "item"
	NoEvidence LivenessEvidence = "none"
)

// Liveness is a run's newest sign of life.
type Liveness struct {
	State    LivenessState    `json:"state"`
	Evidence LivenessEvidence `json:"evidence"`
	At       *Time            `json:"at"`
	AgeMs    *float64         `json:"ageMs"` // as of the snapshot or the frame that carries it
}

// Quota is the fullest window of a run's provider.
type Quota struct {
	Source        RunSource `json:"source"`
	ObservedAt    Time      `json:"observedAt"`
	LimitID       *string   `json:"limitId"`
	UsedPercent   *float64  `json:"usedPercent"`
	WindowMinutes *float64  `json:"windowMinutes"`
	ResetsAt      *Time     `json:"resetsAt"`
	PlanType      *string   `json:"planType"`
	CreditBalance *float64  `json:"creditBalance"`
}
