package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// ReportQuota gives a reading of a peer's provider quota. Windows that it leaves out keep their last.
type ReportQuota struct {
	repeatable[Done]
	Peer       envelope.PeerID `json:"peer,omitzero"` // from the console; an agent speaks for itself
	Windows    []record.Window `json:"windows,omitempty"`
	Hard       bool            `json:"hard,omitzero"` // the provider refuses requests already
	MeasuredAt envelope.Millis `json:"measuredAt,omitzero"`
}

// Op implements Command.
func (ReportQuota) Op() string { return "quota" }

// Checkpoint is what a peer at the quota's gate leaves for the next owners of its tasks.
type Checkpoint struct {
	change[Checkpointed]
	Summary string `json:"summary"`
}

// Op implements Command.
func (Checkpoint) Op() string { return "checkpoint" }

// Checkpointed acknowledges a Checkpoint.
type Checkpointed struct {
	result
	Text string `json:"text"`
}

// ResumeQuota ends a quota pause, and starts no other until the window resets. Only the console may.
type ResumeQuota struct {
	change[Done]
	Peer envelope.PeerID `json:"peer"`
}

// Op implements Command.
func (ResumeQuota) Op() string { return "quota_resume" }

// ReportUsage gives one call of a model. The hub fills in Peer, and counts each Source and ID once.
type ReportUsage struct {
	repeatable[Done]
	event.Usage
}

// Op implements Command.
func (ReportUsage) Op() string { return "usage" }

// Admit asks whether a model or tool call may be made, and if so counts it. It comes before the call.
type Admit struct {
	change[Admission]
	Unit record.Unit `json:"unit"` // model_calls or tool_calls
}

// Op implements Command.
func (Admit) Op() string { return "admit" }

// Admission answers Admit. After a refusal the turn is to end with EndBudget and this reason.
type Admission struct {
	result
	Refusal string `json:"refusal,omitzero"`
}

// ConfigureBudget sets an execution budget. One that exists keeps what it has used. Only the console may.
type ConfigureBudget struct {
	change[Done]
	record.BudgetTerms
}

// Op implements Command.
func (ConfigureBudget) Op() string { return "budget_configure" }

// DisableBudget stops an execution budget from applying. Only the console may.
type DisableBudget struct {
	change[Done]
	ID string `json:"id"`
}

// Op implements Command.
func (DisableBudget) Op() string { return "budget_disable" }

// ListBudgets asks for the quotas and the execution budgets.
type ListBudgets struct{ repeatable[Budgets] }

// Op implements Command.
func (ListBudgets) Op() string { return "list_budgets" }

// Budgets is what may still be spent.
type Budgets struct {
	result
	Quotas    []QuotaStatus  `json:"quotas"`
	Execution []BudgetStatus `json:"execution"`
}

// QuotaStatus is one peer's quota.
type QuotaStatus struct {
	Peer     envelope.PeerID  `json:"peer"`
	Readings []record.Reading `json:"readings"`
	State    QuotaState       `json:"state"`
	Until    envelope.Millis  `json:"until,omitzero"` // when the window resets that the state is about
}

// QuotaState is what a quota means for its peer now.
type QuotaState string

// The states of a quota.
const (
	QuotaOpen          QuotaState = "open"
	QuotaCheckpointing QuotaState = "checkpointing"
	QuotaPaused        QuotaState = "paused"
	QuotaOverridden    QuotaState = "overridden"
)

// BudgetStatus is one execution budget.
type BudgetStatus struct {
	record.Budget
	Remaining map[record.Unit]int64 `json:"remaining"`
	Exhausted string                `json:"exhausted,omitzero"` // a unit, or "unknown_usage"
}
