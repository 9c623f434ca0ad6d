package agents

import "ahub/protocol/shape"

const unavailable = "unavailable"

// Costs are four measurements that are never added up. The format fixes the labels of each.
type Costs struct {
	SubscriptionHeadroom struct {
		Kind   string `json:"kind" shape:"is=subscription_headroom"`
		Unit   string `json:"unit" shape:"is=percent_remaining"`
		Source string `json:"source" shape:"is=dsh-telemetry.governance.usage/harness-telemetry.governance.usage"`
		Scope  string `json:"scope" shape:"is=subscription_account"`
		Reading[Headroom]
	} `json:"subscriptionHeadroom"`
	MeteredSpend struct {
		Kind string `json:"kind" shape:"is=metered_spend"`
		Unit string `json:"unit" shape:"is=currency"`
		OfRun
		Reading[Spend]
	} `json:"meteredSpend"`
	RunTokens struct {
		Kind string `json:"kind" shape:"is=run_tokens"`
		Unit string `json:"unit" shape:"is=tokens"`
		OfRun
		Reading[Tokens]
	} `json:"runTokens"`
	LocalCapacity struct {
		Kind   string `json:"kind" shape:"is=local_capacity"`
		Unit   string `json:"unit" shape:"is=bytes"`
		Source string `json:"source" shape:"is=dsh-telemetry.host-capacity/harness-telemetry.host-capacity"`
		Scope  string `json:"scope" shape:"is=host"`
		Reading[Capacity]
	} `json:"localCapacity" shape:"optional"`
}

// OfRun labels a cost of one run.
type OfRun struct {
	Source string `json:"source" shape:"is=dsh-telemetry.runs/harness-telemetry.runs"`
	Scope  string `json:"scope" shape:"is=run"`
}

// Reading is a dated measurement, or the reason that there is none.
type Reading[M any] struct {
	Availability string `json:"availability" shape:"is=available/unavailable"`
	Measurement  *M     `json:"measurement" shape:"set=availability:available"`
	Reason       *Why   `json:"reason" shape:"set=availability:unavailable"`
	Meta
}

// Measured returns an available Reading.
func Measured[M any](measurement M, meta Meta) Reading[M] {
	return Reading[M]{Availability: "available", Measurement: &measurement, Meta: meta}
}

// Unmeasured returns the unavailable form.
func Unmeasured[M any](why Why) Reading[M] {
	return Reading[M]{Availability: unavailable, Reason: &why}
}

// UnavailableCosts returns labelled rows, in which a producer replaces each Reading that it has.
func UnavailableCosts(why Why) Costs {
	costs := shape.Literals[Costs]()
	costs.SubscriptionHeadroom.Reading, costs.MeteredSpend.Reading = Unmeasured[Headroom](why), Unmeasured[Spend](why)
	costs.RunTokens.Reading, costs.LocalCapacity.Reading = Unmeasured[Tokens](why), Unmeasured[Capacity](why)
	return costs
}

// Check implements shape.Checked, and adds the row that older documents lack.
func (c *Costs) Check(at *shape.At) {
	if !at.Has("localCapacity") {
		c.LocalCapacity = UnavailableCosts(SourceNotBound).LocalCapacity
	}
}

func (c *Costs) checkTimes(at *shape.At, now shape.Instant) {
	c.SubscriptionHeadroom.checkExpiring(at.Key("subscriptionHeadroom"), now)
	c.MeteredSpend.checkTimes(at.Key("meteredSpend"), now)
	c.RunTokens.checkTimes(at.Key("runTokens"), now)
	c.LocalCapacity.checkExpiring(at.Key("localCapacity"), now)
}

func (c *Costs) areUnavailable() bool {
	return c.SubscriptionHeadroom.Reason != nil && c.MeteredSpend.Reason != nil && c.RunTokens.Reason != nil && c.LocalCapacity.Reason != nil
}

func (r Reading[M]) checkTimes(at *shape.At, now shape.Instant) {
	r.Meta.checkTimes(at, now, r.Measurement != nil)
}

func (r Reading[M]) checkExpiring(at *shape.At, now shape.Instant) {
	r.checkTimes(at, now)
	at.Require(r.Measurement == nil || r.ValidUntil != nil, "must have validUntil when available")
}

// Headroom is what is left of a subscription's window.
type Headroom struct {
	RemainingPercent float64        `json:"remainingPercent" shape:"max=100"`
	WindowMinutes    int64          `json:"windowMinutes" shape:"min=1"`
	ResetsAt         *shape.Instant `json:"resetsAt"`
}

// Spend is what a vendor says that a run cost.
type Spend struct {
	Amount     float64 `json:"amount"`
	Currency   string  `json:"currency" shape:"is=USD"`
	Accounting string  `json:"accounting" shape:"is=reported"`
}

// ReportedSpend returns an amount in dollars.
func ReportedSpend(amount float64) Spend {
	spend := shape.Literals[Spend]()
	spend.Amount = amount
	return spend
}

// Tokens are a run's counters, which may overlap.
type Tokens struct {
	Input      *int64 `json:"inputTokens,omitzero"`
	Output     *int64 `json:"outputTokens,omitzero"`
	Reasoning  *int64 `json:"reasoningTokens,omitzero"`
	CacheRead  *int64 `json:"cacheReadTokens,omitzero"`
	CacheWrite *int64 `json:"cacheWriteTokens,omitzero"`
}

// Check implements shape.Checked.
func (t Tokens) Check(at *shape.At) { at.Require(t != Tokens{}, "must have a count") }

// Host is the short name of a machine.
type Host string

// Rule implements shape.Ruled.
func (Host) Rule() shape.Rule { return shape.Rule{Pattern: `[A-Za-z][A-Za-z0-9_-]*`, Max: 63} }

// Capacity is a host's memory.
type Capacity struct {
	Host           Host   `json:"host"`
	RAMUsedBytes   int64  `json:"ramUsedBytes"`
	RAMTotalBytes  *int64 `json:"ramTotalBytes"`
	VRAMUsedBytes  *int64 `json:"vramUsedBytes"`
	VRAMTotalBytes *int64 `json:"vramTotalBytes"`
	Cards          []Card `json:"cards,omitzero" shape:"min=1 max=16"`
}

// Card is the memory of one GPU.
type Card struct {
	Name           string `json:"card" shape:"max=16" pattern:"card[0-9]+"`
	VRAMUsedBytes  int64  `json:"vramUsedBytes"`
	VRAMTotalBytes int64  `json:"vramTotalBytes" shape:"min=1"`
}

// Check implements shape.Checked.
func (c Capacity) Check(at *shape.At) {
	requireWithinTotal(at.Key("ramUsedBytes"), &c.RAMUsedBytes, c.RAMTotalBytes)
	requireWithinTotal(at.Key("vramUsedBytes"), c.VRAMUsedBytes, c.VRAMTotalBytes)
	var used, total int64
	for i, card := range c.Cards {
		at := at.Key("cards").Index(i)
		requireWithinTotal(at.Key("vramUsedBytes"), &card.VRAMUsedBytes, &card.VRAMTotalBytes)
		at.Require(i == 0 || c.Cards[i-1].Name < card.Name, "must follow the card before it by name")
		used, total = used+card.VRAMUsedBytes, total+card.VRAMTotalBytes
	}
	at.Key("cards").Require(c.Cards == nil || Is(c.VRAMUsedBytes, used) && Is(c.VRAMTotalBytes, total), "must add up to the host's figures")
}

func requireWithinTotal(at *shape.At, used, total *int64) {
	at.Require(used == nil || total == nil || *used <= *total, "must not exceed the total")
}
