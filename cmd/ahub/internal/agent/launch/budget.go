package launch

import (
	"context"
	"slices"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// AdmitsFirst reports whether a tool call is to be admitted before a person is asked about it: a
// budget of this peer has no tool call left, and only the hub knows whether it covers the turn.
// Otherwise the admission comes last, so that a call which is denied costs nothing.
func (s *Session) AdmitsFirst(ctx context.Context) bool {
	if s.Unattended {
		return false
	}
	budgets, _ := client.Await(ctx, s.Hub, control.ListBudgets{}) // the admission decides in any case
	return slices.ContainsFunc(budgets.Execution, func(b control.BudgetStatus) bool {
		return !b.Disabled && slices.Contains(b.Peers, s.Hub.Peer()) && b.Bars(record.ToolCalls, envelope.At(time.Now())) != ""
	})
}
