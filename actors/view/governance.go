package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ahub/protocol/cockpit"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func (m *Mirror) govern(peers []*record.Peer, now envelope.Millis) (g cockpit.Governance) {
	g.Regimes = []cockpit.Regime{
		m.subscription(peers, now),
		{Regime: cockpit.Metered, State: cockpit.Allow, Providers: []cockpit.Spend{}, Note: new("not read: the hub knows no prices")},
		{Regime: cockpit.Capacity, State: cockpit.Allow, Hosts: []cockpit.Host{}, Note: new("not read: the hub admits no work by memory")},
	}
	for _, b := range inKeyOrder(m.budgets) {
		if bar := b.Exhausted(now); bar != "" && !b.Disabled {
			g.Notes = append(g.Notes, m.Policy.Screen(fmt.Sprintf("the execution budget %s of %s is exhausted: %s", b.ID, envelope.JoinPeers(b.Peers), bar)))
		}
	}
	open := inKeyOrder(m.permissions)
	slices.SortStableFunc(open, func(a, b *record.Permission) int { return cmp.Compare(a.AskedAt, b.AskedAt) })
	for _, p := range open {
		approval := cockpit.Approval{
			ID: p.ID, Kind: cockpit.ToolUse, Summary: m.Policy.Screen(fmt.Sprintf("%s asks to use %s", p.Peer, p.Tool)),
			RequestedAt: timeOf(p.AskedAt), ExpiresAt: timeOrNull(p.ExpiresAt),
		}
		if peer := m.peers[record.PeerPrefix+string(p.Peer)]; peer != nil && peer.Turn != nil {
			if approval.Item = itemOrNull(peer.Turn.Task); sources[peer.Kind] != "" {
				approval.RunID = new(string(peer.ID))
			}
		}
		g.Pending = append(g.Pending, approval)
	}
	return g
}

func (m *Mirror) quota(peer envelope.PeerID) *record.Quota {
	return cmp.Or(m.quotas[record.QuotaPrefix+string(peer)], &record.Quota{})
}

func (m *Mirror) readings(peer envelope.PeerID, now envelope.Millis) []record.Reading {
	return m.quota(peer).Live(now)
}

// subscription has an account only for a peer that is read or paused, and names the others.
func (m *Mirror) subscription(peers []*record.Peer, now envelope.Millis) cockpit.Regime {
	regime := cockpit.Regime{Regime: cockpit.Subscription, State: cockpit.Allow, Accounts: []cockpit.Account{}}
	var unread []envelope.PeerID
	paused := 0
	for _, peer := range peers {
		account := m.account(peer, now)
		switch {
		case account.State == cockpit.Pause:
			paused++
		case peer.Kind == record.KindLocal:
			continue
		case account.ObservedAt == nil && account.State == cockpit.Allow:
			unread = append(unread, peer.ID)
			continue
		}
		if regime.Accounts = append(regime.Accounts, account); account.State != cockpit.Allow {
			regime.State = cockpit.Throttle
		}
	}
	switch {
	case len(unread) > 0:
		regime.Note = new("not read: the quota of " + envelope.JoinPeers(unread))
	case len(regime.Accounts) == 0:
		regime.Note = new("not read: no peer has a quota")
	case paused == len(regime.Accounts):
		regime.State = cockpit.Pause
	}
	return regime
}

func (m *Mirror) account(peer *record.Peer, now envelope.Millis) cockpit.Account {
	live, pause := m.readings(peer.ID, now), m.quota(peer.ID).Pause
	fullest := record.Fullest(live)
	account := cockpit.Account{Seam: string(peer.Kind), Account: string(peer.ID), State: cockpit.Allow, ObservedAt: timeOrNull(fullest.At)}
	if pause != nil && !pause.Asking {
		account.State = cockpit.Pause
	} else if pause != nil || fullest.Used >= m.Budget.Gate {
		account.State = cockpit.Throttle
	}
	for _, reading := range live {
		window := windowOf(reading)
		window.Binding = reading == fullest
		account.Windows = append(account.Windows, window)
	}
	return account
}

func windowOf(r record.Reading) cockpit.Window {
	return cockpit.Window{Label: string(r.ID), WindowMinutes: r.ID.Length().Minutes(), UsedPercent: math.Round(1000*r.Used) / 10, ResetsAt: timeOrNull(r.ResetsAt)}
}

// Resolution returns how an approval ended, as a cockpit is told.
func Resolution(decided record.Decided) cockpit.Resolution {
	resolution := cockpit.Resolution{ID: decided.ID, Verdict: cockpit.Deny, At: timeOf(decided.At)}
	if decided.Choice.Allows() {
		resolution.Verdict = cockpit.Approve
	}
	if decided.Choice != "" {
		resolution.By = new(string(envelope.User))
	}
	return resolution
}

// DispatchAnswer returns the hub's answer to a dispatch, as a cockpit is told.
func DispatchAnswer(d control.Dispatched) cockpit.DispatchAnswer {
	if d.Reason != "" {
		return cockpit.DispatchAnswer{Refused: &cockpit.Refused{Reason: d.Reason, Detail: d.Detail}}
	}
	return cockpit.DispatchAnswer{Accepted: true, Admitted: &cockpit.Admitted{Item: int(d.Task), Identity: IdentityOf(d.Peer, d.Kind), At: timeOf(d.At)}}
}
