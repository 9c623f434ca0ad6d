package governance

import (
	"slices"
	"strings"

	"ahub/protocol/shape"
)

// Transports says which kinds of agent a dispatch would be offered. It has a validity of its own.
type Transports struct {
	ObservedAt Time             `json:"observedAt"`
	ValidUntil Time             `json:"validUntil"`
	Rows       []Transport      `json:"transports" shape:"min=3 max=4"`
	Pools      []Pool           `json:"openCodeProviderPools,omitzero" shape:"max=128"` // nil if unknown
	Budgets    []ProviderBudget `json:"providerBudgets,omitzero" shape:"max=1024"`
}

// TransportName is a kind of agent.
type TransportName string

// The transports, in the order of their rows. The last may be missing.
const (
	Claude   TransportName = "claude"
	Codex    TransportName = "codex"
	Agy      TransportName = "agy"
	OpenCode TransportName = "opencode"
)

// Obstacle is why a transport is not on offer.
type Obstacle string

// The obstacles.
const (
	NoCapacity           Obstacle = "no-capacity"
	MeterUnread          Obstacle = "meter-unread"
	MeterStale           Obstacle = "meter-stale"
	WindowExpired        Obstacle = "window-expired"
	FiveHourCeiling      Obstacle = "5h-ceiling"
	WeeklyCeiling        Obstacle = "weekly-ceiling"
	CeilingMisconfigured Obstacle = "ceiling-misconfigured"
)

// Transport is one row.
type Transport struct {
	Transport TransportName `json:"transport" shape:"is=claude/codex/agy/opencode"`
	Available bool          `json:"available"`
	Reason    *Obstacle     `json:"reason" shape:"set=available:false is=no-capacity/meter-unread/meter-stale/window-expired/5h-ceiling/weekly-ceiling/ceiling-misconfigured"`
}

// ProviderID names a provider of models.
type ProviderID string

// Rule implements shape.Ruled.
func (ProviderID) Rule() shape.Rule { return shape.Rule{Pattern: `[a-z0-9][a-z0-9._-]*`, Max: 64} }

// Pool is a provider's seats. More may be active than it allows.
type Pool struct {
	Provider  ProviderID `json:"provider"`
	MaxActive int64      `json:"maxActive" shape:"max=256"`
	Active    int64      `json:"active"`
}

// ProviderBudget says whether a paid model has money left.
type ProviderBudget struct {
	Provider   ProviderID    `json:"provider"`
	Model      string        `json:"model" shape:"max=256" pattern:"~?[A-Za-z0-9][A-Za-z0-9._:/-]*"`
	ObservedAt shape.Instant `json:"observedAt"`
	ValidUntil shape.Instant `json:"validUntil"`
	Available  bool          `json:"available"`
	Reason     *string       `json:"reason" shape:"set=available:false is=budget-reached/budget-unavailable"`
}

// Check implements shape.Checked.
func (b ProviderBudget) Check(at *shape.At) {
	at.Key("model").Require(!strings.HasPrefix(b.Model, string(b.Provider)+"/"), "must not start with its provider")
	at.Key("validUntil").Require(b.ObservedAt < b.ValidUntil, "must be after observedAt")
}

// Check implements shape.Checked.
func (t Transports) Check(at *shape.At) {
	order := []TransportName{Claude, Codex, Agy, OpenCode}
	for i, row := range t.Rows {
		at := at.Key("transports").Index(i)
		at.Key("transport").Require(row.Transport == order[i], "must be "+string(order[i]))
		at.Key("reason").Require(row.Transport != OpenCode || row.Available || *row.Reason == NoCapacity, "must be no-capacity or null for opencode")
	}
	if pools := at.Key("openCodeProviderPools"); t.Pools != nil && pools.Require(len(t.Rows) == len(order), "must come with a row for opencode") {
		shape.Unique(pools, t.Pools, shape.Invalid, "must be the only one of its provider", func(p Pool) ProviderID { return p.Provider })
		pools.Require(t.Rows[len(order)-1].Available == slices.ContainsFunc(t.Pools, func(p Pool) bool { return p.MaxActive > p.Active }),
			"must have a free seat exactly when opencode is available")
	}
	budgets := at.Key("providerBudgets")
	shape.Unique(budgets, t.Budgets, shape.Invalid, "must be the only one of its provider and model",
		func(b ProviderBudget) [2]string { return [2]string{string(b.Provider), b.Model} })
	for i, b := range t.Budgets {
		budgets.Index(i).Require(Time(b.ObservedAt) == t.ObservedAt && Time(b.ValidUntil) == t.ValidUntil, "must have the times of transportAvailability, spelt alike")
	}
}

func (s Snapshot) checkTransports(at *shape.At) {
	meter := s.Sources.Transports
	if !at.Require((meter == nil) == (s.Transports == nil), "must be present exactly when it is among the sources") || meter == nil {
		return
	}
	t := *s.Transports
	if !at.Require((t != nil) == (meter.Status == WasRead), "must be other than null exactly when its source was read") || t == nil {
		return
	}
	at.Require(t.ObservedAt == meter.ObservedAt && t.ValidUntil == meter.ValidUntil, "must have the times of its source, spelt alike")
	at.Key("observedAt").Require(!t.ObservedAt.after(s.EvaluatedAt), "must not be after evaluatedAt")
}
