package tree

import (
	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

// Budget is a root's limit on tokens.
type Budget struct {
	TokenLimit *int64      `json:"tokenLimit" shape:"set=reason:null"`
	Source     string      `json:"source" shape:"is=issue-override/route-default/action-receipt/unavailable"`
	Reason     *agents.Why `json:"reason" shape:"set=source:unavailable"`
}

// NoBudget returns the unavailable form.
func NoBudget(why agents.Why) Budget { return Budget{Source: unavailable, Reason: &why} }

// Check implements shape.Checked.
func (b Budget) Check(at *shape.At) {
	at.Require(b.Source != FromActionReceipt || *b.TokenLimit > 0, "must be above 0 when raised")
}

// The sources of a count of tokens.
const (
	CodexTokenCount = "codex-token-count"
	ClaudeUsage     = "claude-usage"
)

// Counter is where tokens were counted, or the reason that they were not.
type Counter struct {
	Source string      `json:"source" shape:"is=codex-token-count/claude-usage/unavailable"`
	Reason *agents.Why `json:"reason" shape:"set=source:unavailable"`
}

// Uncounted returns the Counter of an unavailable TokenUsage or TokenSeries.
func Uncounted(why agents.Why) Counter { return Counter{unavailable, &why} }

// TokenUsage is all the input that an agent's model processed, and its output.
type TokenUsage struct {
	UsedTokens   *int64         `json:"usedTokens" shape:"set=reason:null"`
	BudgetTokens *int64         `json:"budgetTokens"`
	ObservedAt   *shape.Instant `json:"observedAt" shape:"set=reason:null"`
	Counter
}

// ResourceHistory is how an agent's use and budget grew.
type ResourceHistory struct {
	Tokens  TokenSeries  `json:"tokens"`
	Budgets BudgetSeries `json:"budgets"`
}

// Series has points unless it is unavailable.
type Series[Point any] struct {
	Points    []Point `json:"points" shape:"max=16"`
	Truncated bool    `json:"truncated"`
}

// SeriesOf keeps the first point and as many of the latest as fit.
func SeriesOf[Point any](points []Point) Series[Point] {
	if len(points) <= MaxHistory {
		return Series[Point]{Points: points}
	}
	return Series[Point]{append(points[:1:1], points[len(points)-MaxHistory+1:]...), true}
}

func (s Series[Point]) check(at *shape.At, reason *agents.Why, rises func(earlier, later *Point) bool) {
	at = at.Key("points")
	at.Require((len(s.Points) == 0) == (reason != nil), "must be empty exactly when unavailable")
	requireFullIfTruncated(at, s.Truncated, len(s.Points))
	requireOrder(at, s.Points, "must rise in time and value", rises)
}

// TokenSeries is TokenUsage over time.
type TokenSeries struct {
	Series[TokenPoint]
	Counter
}

// TokenPoint is a cumulative count.
type TokenPoint struct {
	At         shape.Instant `json:"at"`
	UsedTokens int64         `json:"usedTokens"`
}

func (p TokenPoint) time() shape.Instant { return p.At }

// Check implements shape.Checked.
func (s TokenSeries) Check(at *shape.At) {
	s.check(at, s.Reason, func(a, b *TokenPoint) bool { return a.At < b.At && a.UsedTokens < b.UsedTokens })
}

// BudgetSeries is a root's budget at launch, then each raise.
type BudgetSeries struct {
	Series[BudgetPoint]
	Reason *agents.Why `json:"reason"`
}

// BudgetPoint is a budget from some time on.
type BudgetPoint struct {
	At         shape.Instant `json:"at"`
	TokenLimit int64         `json:"tokenLimit" shape:"min=1"`
	Source     string        `json:"source" shape:"is=issue-override/route-default/action-receipt"`
}

func (p BudgetPoint) time() shape.Instant { return p.At }

// Check implements shape.Checked.
func (s BudgetSeries) Check(at *shape.At) {
	s.check(at, s.Reason, func(a, b *BudgetPoint) bool { return a.At < b.At && a.TokenLimit < b.TokenLimit })
	for i, point := range s.Points {
		at.Key("points").Index(i).Require((point.Source == FromActionReceipt) == (i > 0), "must come from a receipt exactly when it is not the first")
	}
}

func (a *Agent) checkResources(at *shape.At) {
	usage := a.TokenUsage
	at.Key("tokenUsage").Require(usage == nil || agents.Same(usage.BudgetTokens, a.Budget.TokenLimit), "must have the budget's limit")
	if a.ResourceHistory == nil {
		return
	}
	at = at.Key("resourceHistory")
	if tokens := a.ResourceHistory.Tokens; tokens.Reason == nil {
		last := tokens.Points[len(tokens.Points)-1]
		at.Key("tokens").Require(usage != nil && usage.Source == tokens.Source && *usage.UsedTokens == last.UsedTokens, "must end at tokenUsage's count, from its source")
	}
	if budgets := a.ResourceHistory.Budgets; budgets.Reason == nil {
		last := budgets.Points[len(budgets.Points)-1]
		at.Key("budgets").Require(agents.Is(a.ParentAgentID, nil), "must stand beside a null parentAgentId")
		at.Key("budgets").Require(a.Budget.Source == last.Source && *a.Budget.TokenLimit == last.TokenLimit, "must end at the budget")
	}
}
