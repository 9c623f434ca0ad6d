package governance

import (
	"cmp"
	"slices"
	"unicode/utf16"

	"ahub/protocol/cockpit"
	"ahub/protocol/shape"
)

// State is a cockpit.Governance that is closed and bounded, and has no approvals.
type State struct {
	GeneratedAt Time         `json:"generatedAt"`
	Regimes     []Regime     `json:"regimes" shape:"min=3 max=3"`
	Pending     []shape.Null `json:"pending" shape:"max=0"`
	Notes       []Prose      `json:"notes" shape:"max=64"`
}

// Check implements shape.Checked.
func (s State) Check(at *shape.At) {
	shape.Unique(at.Key("regimes"), s.Regimes, shape.Invalid, "must be the only one of its kind", func(r Regime) cockpit.RegimeKind { return r.Regime })
}

// Regime has the one list that its kind calls for, which is not nil.
type Regime struct {
	Regime    cockpit.RegimeKind  `json:"regime" shape:"is=subscription/metered/capacity"`
	State     cockpit.RegimeState `json:"state" shape:"is=allow/throttle/pause"`
	Accounts  []Account           `json:"accounts,omitzero" shape:"when=regime:subscription max=256"`
	Providers []Spend             `json:"providers,omitzero" shape:"when=regime:metered max=256"`
	Hosts     []Host              `json:"hosts,omitzero" shape:"when=regime:capacity max=256"`
	Note      *Prose              `json:"note"`
}

// Check implements shape.Checked.
func (r Regime) Check(at *shape.At) {
	const rule = "must be the only one of its name"
	shape.Unique(at.Key("accounts"), r.Accounts, shape.Invalid, rule, func(a Account) Label { return a.Seam + ":" + a.Account })
	shape.Unique(at.Key("providers"), r.Providers, shape.Invalid, rule, func(s Spend) Label { return s.Provider })
	shape.Unique(at.Key("hosts"), r.Hosts, shape.Invalid, rule, func(h Host) Label { return h.Host })
}

func (r Regime) checkAgainst(at *shape.At, meter Meter) {
	leaves := len(r.Accounts) + len(r.Providers) + len(r.Hosts)
	if meter.Status != WasRead {
		at.Require(leaves == 0, "must have no leaves unless its meter was read")
		at.Key("note").Require(r.Note != nil, "must not be null unless the regime's meter was read")
		return
	}
	at.Require(leaves > 0, "must have a leaf if its meter was read")
	dated := func(list string, i int, observedAt *Time) {
		at.Key(list).Index(i).Key("observedAt").Require(observedAt != nil && observedAt.equal(meter.ObservedAt), "must equal that of the regime's meter")
	}
	for i, account := range r.Accounts {
		dated("accounts", i, account.ObservedAt)
	}
	for i, spend := range r.Providers {
		dated("providers", i, spend.ObservedAt)
	}
	for i, host := range r.Hosts {
		dated("hosts", i, host.ObservedAt)
	}
}

// Account is one subscription.
type Account struct {
	Seam       Label               `json:"seam"`
	Account    Label               `json:"account"`
	State      cockpit.RegimeState `json:"state" shape:"is=allow/throttle/pause"`
	Windows    []Window            `json:"windows" shape:"max=256"`
	ObservedAt *Time               `json:"observedAt"`
}

// Window is a share of a rolling allowance.
type Window struct {
	Label         Label   `json:"label"`
	WindowMinutes float64 `json:"windowMinutes"`
	UsedPercent   float64 `json:"usedPercent" shape:"max=100"`
	ResetsAt      *Time   `json:"resetsAt"`
	Binding       bool    `json:"binding"` // it decides the account's state
}

// Spend is money spent with a provider.
type Spend struct {
	Provider    Label    `json:"provider"`
	SpentUSD    float64  `json:"spentUsd"`
	CeilingUSD  *float64 `json:"ceilingUsd"`
	WindowLabel Label    `json:"windowLabel"`
	ObservedAt  *Time    `json:"observedAt"`
}

// Host is the memory of a machine.
type Host struct {
	Host           Label    `json:"host"`
	VRAMUsedBytes  *float64 `json:"vramUsedBytes"`
	VRAMTotalBytes *float64 `json:"vramTotalBytes"`
	RAMUsedBytes   *float64 `json:"ramUsedBytes"`
	RAMTotalBytes  *float64 `json:"ramTotalBytes"`
	ObservedAt     *Time    `json:"observedAt"`
}

// Check implements shape.Checked.
func (h Host) Check(at *shape.At) {
	fits := func(used, total *float64) bool { return used == nil || total == nil || *used <= *total }
	at.Key("vramUsedBytes").Require(fits(h.VRAMUsedBytes, h.VRAMTotalBytes), "must not exceed vramTotalBytes")
	at.Key("ramUsedBytes").Require(fits(h.RAMUsedBytes, h.RAMTotalBytes), "must not exceed ramTotalBytes")
}

func rank(kind cockpit.RegimeKind) int {
	return slices.Index([]cockpit.RegimeKind{cockpit.Subscription, cockpit.Metered, cockpit.Capacity}, kind)
}

func (s *State) sort() {
	slices.SortFunc(s.Regimes, func(a, b Regime) int { return rank(a.Regime) - rank(b.Regime) })
	slices.SortFunc(s.Notes, byUnits)
	for _, regime := range s.Regimes {
		slices.SortFunc(regime.Accounts, func(a, b Account) int { return cmp.Or(byUnits(a.Seam, b.Seam), byUnits(a.Account, b.Account)) })
		slices.SortFunc(regime.Providers, func(a, b Spend) int { return byUnits(a.Provider, b.Provider) })
		slices.SortFunc(regime.Hosts, func(a, b Host) int { return byUnits(a.Host, b.Host) })
		for _, account := range regime.Accounts {
			slices.SortStableFunc(account.Windows, bindingFirst)
		}
	}
}

func bindingFirst(a, b Window) int {
	switch {
	case a.Binding == b.Binding:
		return byUnits(a.Label, b.Label)
	case a.Binding:
		return -1
	default:
		return 1
	}
}

// byUnits orders by UTF-16 units, so that a reader in JavaScript sorts alike.
func byUnits[Text ~string](a, b Text) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}
