package usage

import "ahub/protocol/shape"

// Window is the period of an allowance.
type Window string

// The windows.
const (
	FiveHours Window = "5h"
	Weekly    Window = "weekly"
)

// Source is where a reading comes from.
type Source string

// The sources.
const (
	FromPoll    Source = "account-poll"
	FromSession Source = "session"
	NoSource    Source = "unavailable"
)

// Quota is the last reading of a Meter. Its age is that of ObservedAt, not of the document.
type Quota struct {
	Vendor       Vendor         `json:"vendor"`
	AccountRef   *AccountRef    `json:"accountRef"`
	LimitID      *shape.Ident   `json:"limitId"`
	Window       Window         `json:"window" shape:"is=5h/weekly"`
	UsedPercent  *float64       `json:"usedPercent" shape:"max=100"`
	ResetsAt     *shape.Instant `json:"resetsAt"`
	ObservedAt   *shape.Instant `json:"observedAt" shape:"set=source:!unavailable"`
	ObservedBy   *SessionRef    `json:"observedBy" shape:"set=source:session"`
	Source       Source         `json:"source" shape:"is=account-poll/session/unavailable"`
	Availability Availability   `json:"availability" shape:"is=available/partial/unavailable"`
	Reason       *Cause         `json:"reason" shape:"set=availability:!available"`
}

// Meter is one allowance of one account. What is not known of it is empty.
type Meter struct {
	Vendor  Vendor
	Account AccountRef
	Limit   shape.Ident
	Window  Window
}

// Meter returns what the row is a reading of.
func (q Quota) Meter() Meter {
	meter := Meter{Vendor: q.Vendor, Window: q.Window}
	if q.AccountRef != nil {
		meter.Account = *q.AccountRef
	}
	if q.LimitID != nil {
		meter.Limit = *q.LimitID
	}
	return meter
}

// Check implements shape.Checked.
func (q Quota) Check(at *shape.At) {
	checkRef(at.Key("accountRef"), q.AccountRef, q.Vendor)
	checkRef(at.Key("observedBy"), q.ObservedBy, q.Vendor)
	at.Key("availability").Require((q.Availability == Unavailable) == (q.Source == NoSource), "must be unavailable exactly when the source is")
	at.Require(q.Availability != Unavailable || q.UsedPercent == nil && q.ResetsAt == nil, "must have no usedPercent or resetsAt if it is unavailable")
	at.Require(q.Availability != Available || q.UsedPercent != nil && q.ResetsAt != nil, "must have usedPercent and resetsAt if it is available")
}

// Gap is a rise of a meter while no observed session was at work. It does not say who caused it.
type Gap struct {
	Kind             string        `json:"kind" shape:"is=unattributed"`
	Vendor           Vendor        `json:"vendor"`
	AccountRef       AccountRef    `json:"accountRef"`
	LimitID          shape.Ident   `json:"limitId"`
	Window           Window        `json:"window" shape:"is=5h/weekly"`
	From             shape.Instant `json:"from"`
	To               shape.Instant `json:"to"`
	UsedPercentDelta float64       `json:"usedPercentDelta" shape:"max=100"`
	Inferred         bool          `json:"inferred" shape:"is=true"`
	Reason           string        `json:"reason" shape:"is=no_observed_session_activity"`
}

// Gap returns the row for a rise of the meter.
func (m Meter) Gap(from, to shape.Instant, percent float64) Gap {
	return Gap{
		Kind: "unattributed", Vendor: m.Vendor, AccountRef: m.Account, LimitID: m.Limit, Window: m.Window,
		From: from, To: to, UsedPercentDelta: percent, Inferred: true, Reason: "no_observed_session_activity",
	}
}

// Check implements shape.Checked.
func (g Gap) Check(at *shape.At) {
	checkRef(at.Key("accountRef"), &g.AccountRef, g.Vendor)
	at.Key("to").Require(g.From < g.To, "must be after from")
	at.Key("usedPercentDelta").Require(g.UsedPercentDelta > 0, "must be more than 0")
}
