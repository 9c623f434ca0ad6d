package record

import (
	"cmp"
	"maps"
	"slices"

	"ahub/protocol/envelope"
)

// BudgetKind says what an execution budget covers.
type BudgetKind string

// The kinds of execution budget.
const (
	TaskBudget BudgetKind = "task" // the turns that were handed a message about one task
	RunBudget  BudgetKind = "run"  // every turn
)

// Unit is what an execution budget counts.
type Unit string

// The units.
const (
	ModelCalls Unit = "model_calls"
	ToolCalls  Unit = "tool_calls"
	ElapsedMs  Unit = "elapsed_ms"
	TokensUsed Unit = "tokens"
)

// Units lists every unit.
var Units = []Unit{ModelCalls, ToolCalls, ElapsedMs, TokensUsed}

// BudgetTerms is an execution budget as a person configures it. A unit without a limit has none.
type BudgetTerms struct {
	ID     string            `json:"id"`
	Kind   BudgetKind        `json:"kind"`
	Task   envelope.TaskID   `json:"taskId,omitzero"`
	Peers  []envelope.PeerID `json:"peers"`
	Limits map[Unit]int64    `json:"limits"`
}

// Budget is an execution budget and what has been used of it.
type Budget struct {
	BudgetTerms
	Disabled     bool            `json:"disabled,omitzero"`
	ConfiguredAt envelope.Millis `json:"configuredAt"`
	Used         map[Unit]int64  `json:"used"` // without ElapsedMs
}

// Key implements Record.
func (b *Budget) Key() string { return BudgetPrefix + b.ID }

// Clone returns a copy that shares nothing with b that changes in place.
func (b *Budget) Clone() Budget {
	clone := *b
	clone.Used = maps.Clone(b.Used)
	return clone
}

// Covers reports whether the budget applies to a peer's turn about these tasks.
func (b *Budget) Covers(peer envelope.PeerID, tasks ...envelope.TaskID) bool {
	return !b.Disabled && slices.Contains(b.Peers, peer) && (b.Kind == RunBudget || slices.Contains(tasks, b.Task))
}

// Exhausted returns what bars a model call or a tool call, or "".
func (b *Budget) Exhausted(now envelope.Millis) string {
	return cmp.Or(b.Bars(ModelCalls, now), b.Bars(ToolCalls, now))
}

// UnknownUsage is why a token limit admits no model call: nobody knows beforehand what one costs.
const UnknownUsage = "unknown_usage"

// Usage returns how much of a unit has been used by now.
func (b *Budget) Usage(unit Unit, now envelope.Millis) int64 {
	if unit == ElapsedMs {
		return max(0, int64(now-b.ConfiguredAt))
	}
	return b.Used[unit]
}

// Bars returns the limit that keeps out one more call of a unit, or UnknownUsage, or "".
func (b *Budget) Bars(call Unit, now envelope.Millis) string {
	for _, unit := range []Unit{call, ElapsedMs, TokensUsed} {
		if limit, limited := b.Limits[unit]; limited && b.Usage(unit, now) >= limit {
			return string(unit)
		}
	}
	if _, limited := b.Limits[TokensUsed]; limited && call == ModelCalls {
		return UnknownUsage
	}
	return ""
}
