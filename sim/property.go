package sim

import (
	"fmt"
	"time"
)

// Property is something that must hold in every run.
type Property string

// The properties.
const (
	// NoAckedMessageLost: each copy of an acknowledged message was seen by its agent, or is in a
	// journal row that says why not. It is in the event file once.
	NoAckedMessageLost Property = "no-acked-message-lost"
	// NoUnsafeReplay: no message is stored twice, or reaches an agent twice unless a person retried
	// it or the agent itself asked for an unconfirmed push.
	NoUnsafeReplay Property = "no-unsafe-replay"
	// NoStaleGeneration: what an earlier session, connection or turn says changes nothing, and
	// a turn's answer goes only to those whom that turn heard from.
	NoStaleGeneration Property = "no-stale-generation"
	// OneOwner: a task moves only along its state machine, and only by the hand that may move it.
	OneOwner Property = "one-owner"
	// NoStaleNotice: no notice is handed over once its recipient has left the task that it is
	// about, and nothing else is dropped as stale.
	NoStaleNotice Property = "no-stale-notice"
	// PIIContained: nothing of a PII task reaches an agent, an event, a note, a cockpit or the log.
	PIIContained Property = "pii-contained"
	// NoFalseCredit: what one peer changed is never credited to another, or undone with another's turn.
	NoFalseCredit Property = "no-false-credit"
	// NoHeldMessageLost: a notice that a silent cohort holds has exactly one ending, and held-back chat is stored.
	NoHeldMessageLost Property = "no-held-message-lost"
	// WorkflowNeverHeld: silence holds back no message from the hub or the console.
	WorkflowNeverHeld Property = "workflow-never-held"
	// SettlementIsFinal: a member settles only after its turn, stays settled and is then free to
	// speak; a cohort that is lifted or over is never silent again.
	SettlementIsFinal Property = "settlement-is-final"
	// IntegrationFenced: one member integrates a revision, and only if the others had stopped and
	// the files were as at its request.
	IntegrationFenced Property = "integration-fenced"
	// NoFactLost: when the hub has nothing to offer a member, that member has seen or been told of every covered change.
	NoFactLost Property = "no-fact-lost"
	// NoSilentOverwrite: an owner's lines never vanish unreported by a hand that did not know them.
	NoSilentOverwrite Property = "no-silent-overwrite"
	// TreesStayApart: facts, edit conflicts and silence stay within a work tree, and a peer's
	// snapshots and checks are those of its own.
	TreesStayApart Property = "trees-stay-apart"
	// ApprovalIsExact: an agent is let run only what a person at the console has allowed.
	ApprovalIsExact Property = "approval-is-exact"
	// BudgetNeverOverspent: no call is admitted once an execution budget's limit is reached.
	BudgetNeverOverspent Property = "budget-never-overspent"
	// QuotaHolds: a reading at the gate leads to a pause, in which nothing is handed over.
	QuotaHolds Property = "quota-holds"
	// UsageCountedOnce: each model call that was reported is one event.
	UsageCountedOnce Property = "usage-counted-once"
	// FoldEqualsBoard: a cockpit that says it is synchronized has the board that the hub had when it sent the last frame.
	FoldEqualsBoard Property = "fold-equals-board"
	// UpgradeKeepsAll: a hub that waits for quiet starts no turn, and the next has its mail, tasks, pauses and budgets.
	UpgradeKeepsAll Property = "upgrade-keeps-all"
	// Drains: once faults stop, every queue empties and every task that can finish does.
	Drains Property = "drains"
	// StoreIsWhole: the hub starts from whatever a crash leaves, settled rows and receipts never
	// change, and no handler panics unless it was made to.
	StoreIsWhole Property = "store-is-whole"
	// OneReply: no request is answered twice.
	OneReply Property = "one-reply"
	// Expected: the counts that a scenario file expects.
	Expected Property = "expectation"
)

// Properties lists those that every run is checked for.
var Properties = []Property{
	NoAckedMessageLost, NoUnsafeReplay, NoStaleGeneration, OneOwner, NoStaleNotice, PIIContained, NoFalseCredit, NoHeldMessageLost,
	WorkflowNeverHeld, SettlementIsFinal, IntegrationFenced, NoFactLost, NoSilentOverwrite, TreesStayApart,
	ApprovalIsExact, BudgetNeverOverspent, QuotaHolds, UsageCountedOnce, FoldEqualsBoard, UpgradeKeepsAll, StoreIsWhole, OneReply, Drains,
}

// Violation is a property that failed.
type Violation struct {
	Property Property
	At       time.Duration // of simulated time
	Detail   string
}

func (v *Violation) Error() string { return fmt.Sprintf("%s at %v: %s", v.Property, v.At, v.Detail) }
