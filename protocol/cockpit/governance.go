package cockpit

// Governance is what may be spent, and what waits on a person.
type Governance struct {
	GeneratedAt Time       `json:"generatedAt"`
	Regimes     []Regime   `json:"regimes"`
	Pending     []Approval `json:"pending"`
	Notes       []string   `json:"notes"`
}

// RegimeKind is a way to run out.
type RegimeKind string

// The regimes.
const (
	Subscription RegimeKind = "subscription"
	Metered      RegimeKind = "metered"
	Capacity     RegimeKind = "capacity"
)

// RegimeState says whether work may start. An unread regime is Allow, with a note and no leaves.
type RegimeState string

// The states of a regime or an account.
const (
	Allow    RegimeState = "allow"
	Throttle RegimeState = "throttle"
	Pause    RegimeState = "pause"
)

// Regime has the one list that its kind calls for, which is not nil.
type Regime struct {
	Regime    RegimeKind  `json:"regime"`
	State     RegimeState `json:"state"`
	Accounts  []Account   `json:"accounts,omitzero"`
	Providers []Spend     `json:"providers,omitzero"`
	Hosts     []Host      `json:"hosts,omitzero"`
	Note      *string     `json:"note"`
}

// Read reports whether the regime rests on any reading. Without one, its state proves nothing.
func (r Regime) Read() bool { return len(r.Accounts)+len(r.Providers)+len(r.Hosts) > 0 }

// Account is one subscription.
type Account struct {
	Seam       string      `json:"seam"`
	Account    string      `json:"account"`
	State      RegimeState `json:"state"`
	Windows    []Window    `json:"windows"`
	ObservedAt *Time       `json:"observedAt"`
}

// Window is a share of a rolling allowance.
type Window struct {
	Label         string  `json:"label"`
	WindowMinutes float64 `json:"windowMinutes"`
	UsedPercent   float64 `json:"usedPercent"`
	ResetsAt      *Time   `json:"resetsAt"`
	Binding       bool    `json:"binding"` // it decides the account's state
}

// Spend is money spent with a provider.
type Spend struct {
	Provider    string   `json:"provider"`
	SpentUSD    float64  `json:"spentUsd"`
	CeilingUSD  *float64 `json:"ceilingUsd"`
	WindowLabel string   `json:"windowLabel"`
	ObservedAt  *Time    `json:"observedAt"`
}

// Host is the memory of a machine.
type Host struct {
	Host           string   `json:"host"`
	VRAMUsedBytes  *float64 `json:"vramUsedBytes"`
	VRAMTotalBytes *float64 `json:"vramTotalBytes"`
	RAMUsedBytes   *float64 `json:"ramUsedBytes"`
	RAMTotalBytes  *float64 `json:"ramTotalBytes"`
	ObservedAt     *Time    `json:"observedAt"`
}

// ToolUse is the kind of approval that ahub asks for. The kinds are open.
const ToolUse = "tool-use"

// Approval waits for a person.
type Approval struct {
	ID          string      `json:"id"`
	Kind        string      `json:"kind"`
	Summary     string      `json:"summary"`
	Item        *int        `json:"item"`
	RunID       *string     `json:"runId"`
	Regime      *RegimeKind `json:"regime"`
	RequestedAt Time        `json:"requestedAt"`
	ExpiresAt   *Time       `json:"expiresAt"`
}

// Verdict is the answer to an Approval.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Deny    Verdict = "deny"
)

// Resolution is how an Approval ended. By is nil if nobody decided.
type Resolution struct {
	ID      string  `json:"id"`
	Verdict Verdict `json:"verdict"`
	At      Time    `json:"at"`
	By      *string `json:"by"`
}
