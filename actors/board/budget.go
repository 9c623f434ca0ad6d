package board

import (
	"ahub/actors/engine"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func (a *Actor) keepBudget(budget record.Budget) {
	if a.budgets[budget.ID] = budget; budget.Disabled {
		delete(a.budgets, budget.ID)
	}
}

func (a *Actor) noteBudget(s *engine.Step, budget record.Budget) {
	if was, known := a.budgets[budget.ID]; known && was.Exhausted(s.Now()) != "" {
		a.planSweep(s)
	}
	a.keepBudget(budget)
}

// exhausted reports whether an execution budget would stop a peer's turn on a task.
func (a *Actor) exhausted(now envelope.Millis, peer envelope.PeerID, task envelope.TaskID) bool {
	for _, budget := range a.budgets {
		if budget.Covers(peer, task) && budget.Exhausted(now) != "" {
			return true
		}
	}
	return false
}
