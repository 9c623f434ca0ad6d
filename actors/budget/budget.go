// Package budget is the actor of what peers may spend and have spent: their providers' quotas,
// execution budgets and usage.
package budget

import (
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Stored is the part of the store that the actor is built from.
type Stored struct {
	Peers   []*record.Peer
	Quotas  []*record.Quota
	Budgets []*record.Budget
	Marks   []*record.UsageMark // oldest first
}

// Actor is the hub's meter.
type Actor struct {
	config  config.Budget
	kinds   map[envelope.PeerID]record.PeerKind
	quotas  []*quota
	ticking bool
	budgets []*record.Budget
	counted counted
}

// New returns the actor.
func New(settings config.Budget, stored Stored) *Actor {
	a := &Actor{config: settings, kinds: map[envelope.PeerID]record.PeerKind{}, budgets: stored.Budgets, counted: newCounted(stored.Marks)}
	for _, peer := range stored.Peers {
		a.kinds[peer.ID] = peer.Kind
	}
	for _, q := range stored.Quotas {
		a.quotas = append(a.quotas, &quota{Quota: q.Clone()})
	}
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Request:
		a.serve(s, msg.Metered{Request: m})
	case msg.Metered:
		a.serve(s, m)
	case msg.Spent:
		a.spend(s, m)
	case msg.Presence:
		a.kinds[m.Peer] = m.Kind
	case msg.Started:
		a.restartPauses(s)
	case msg.Tenures:
		a.heardTenures(s, a.quota(m.Peer), m)
	case msg.CheckpointOverdue:
		if q := a.quota(m.Peer); q.asking() && q.askedIn == m.Round {
			s.Mark(msg.MarkCheckpointMissed)
			a.pause(s, q)
		}
	case msg.HandedOff:
		a.handedOff(s, a.quota(m.Peer), m.Task)
	case msg.QuotaTick:
		a.ticking = false
		a.watchResets(s)
	}
}

func (a *Actor) serve(s *engine.Step, m msg.Metered) {
	var refusal *control.Error
	switch command := m.Command.(type) {
	case control.Admit:
		a.admit(s, m, command.Unit)
		return
	case control.Checkpoint:
		a.checkpoint(s, m, command.Summary)
		return
	case control.ReportUsage:
		refusal = a.count(s, m.Peer, command.Usage)
	case control.ReportQuota:
		refusal = a.read(s, m.Peer, command)
	case control.ResumeQuota:
		refusal = a.override(s, a.quota(m.Peer))
	case control.ConfigureBudget:
		refusal = a.configure(s, command.BudgetTerms)
	case control.DisableBudget:
		refusal = a.disable(s, command.ID)
	}
	if refusal != nil {
		s.Refuse(m.Call, refusal)
	} else {
		s.Reply(m.Call, control.Done{})
	}
}
