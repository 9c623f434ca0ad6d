package meters

import (
	"slices"

	"ahub/actors/view"
	"ahub/protocol/cockpit"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/governance"
	"ahub/protocol/record"
)

// subscription dates every account by the oldest reading, since the format has one time for them all.
func (e Evidence) subscription(now envelope.Millis) (governance.Meter, governance.Regime) {
	shown := view.Subscription(e.Hub, e.Budget, now)
	oldest, ends, everRead := now, []envelope.Millis(nil), false
	for _, quota := range e.Hub.Quotas {
		everRead = everRead || len(quota.Readings) > 0
		for _, reading := range quota.Live(now) {
			if reading.At > now {
				return discarded(governance.FutureSource, "a reading is dated after this host's clock")
			}
			oldest, ends = min(oldest, reading.At), append(ends, reading.StaleAt, reading.ResetsAt)
		}
		if quota.Pause != nil { // which outlasts the readings that led to it
			ends = append(ends, now.Add(glanceValidity), quota.Pause.ResetsAt)
		}
	}
	switch {
	case shown.Read():
	case everRead:
		return discarded(governance.StaleSource, "every reading is stale, or its window has reset")
	default:
		return governance.Meter{Status: governance.NotConfigured}, unread(cockpit.Subscription, "no peer has reported a quota")
	}
	meter := wasRead("reader:hub-quota", oldest, slices.Min(slices.DeleteFunc(ends, func(end envelope.Millis) bool { return end < now })))
	regime := governance.Regime{Regime: cockpit.Subscription, State: shown.State, Note: (*governance.Prose)(shown.Note)}
	for _, account := range shown.Accounts {
		regime.Accounts = append(regime.Accounts, governance.Account{
			Seam: governance.Label(account.Seam), Account: governance.Label(account.Account), State: account.State,
			Windows: windowsOf(account), ObservedAt: &meter.ObservedAt,
		})
	}
	return meter, regime
}

func windowsOf(account cockpit.Account) (windows []governance.Window) {
	for _, w := range account.Windows {
		windows = append(windows, governance.Window{
			Label: governance.Label(w.Label), WindowMinutes: w.WindowMinutes, ResetsAt: (*governance.Time)(w.ResetsAt), Binding: w.Binding,
			UsedPercent: min(w.UsedPercent, 100), // the hub's own count of tokens can pass its allowance
		})
	}
	return windows
}

func discarded(fault governance.Fault, why governance.Prose) (governance.Meter, governance.Regime) {
	return governance.Meter{Status: governance.Discarded, Reason: fault}, unread(cockpit.Subscription, why)
}

// lacksReadings reports whether a peer that could take work has only readings that no longer count.
func (e Evidence) lacksReadings(now envelope.Millis) bool {
	return slices.ContainsFunc(e.Hub.Peers, func(peer control.PeerStatus) bool {
		quota := e.quotaOf(peer.ID)
		return peer.State != record.Offline && quota.Pause == nil && len(quota.Readings) > 0 && len(quota.Live(now)) == 0
	})
}

func (e Evidence) quotaOf(peer envelope.PeerID) record.Quota {
	if at := slices.IndexFunc(e.Hub.Quotas, func(q record.Quota) bool { return q.Peer == peer }); at >= 0 {
		return e.Hub.Quotas[at]
	}
	return record.Quota{}
}
