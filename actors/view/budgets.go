package view

import (
	"cmp"
	"slices"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Approvals lists the open requests, the first to expire first.
func Approvals(r engine.Reader) (list control.Approvals, err error) {
	err = engine.Each(r, record.PermissionPrefix, engine.Ascending, func(p *record.Permission) bool {
		list.Approvals = append(list.Approvals, *p)
		return true
	})
	slices.SortStableFunc(list.Approvals, func(a, b record.Permission) int { return cmp.Compare(a.ExpiresAt, b.ExpiresAt) })
	return list, err
}

// Budgets lists the quotas and the execution budgets.
func Budgets(r engine.Reader, now envelope.Millis) (list control.Budgets, err error) {
	err = engine.Each(r, record.QuotaPrefix, engine.Ascending, func(q *record.Quota) bool {
		status := control.QuotaStatus{Peer: q.Peer, Readings: q.Readings, State: control.QuotaOpen}
		switch {
		case q.Pause != nil && q.Pause.Asking:
			status.State, status.Until = control.QuotaCheckpointing, q.Pause.ResetsAt
		case q.Pause != nil:
			status.State, status.Until = control.QuotaPaused, q.Pause.ResetsAt
		case q.OverriddenUntil > now:
			status.State, status.Until = control.QuotaOverridden, q.OverriddenUntil
		}
		list.Quotas = append(list.Quotas, status)
		return true
	})
	err = cmp.Or(err, engine.Each(r, record.BudgetPrefix, engine.Ascending, func(b *record.Budget) bool {
		status := control.BudgetStatus{Budget: *b, Remaining: map[record.Unit]int64{}}
		status.Exhausted = b.Exhausted(now)
		for unit, limit := range b.Limits {
			status.Used[unit] = b.Usage(unit, now)
			status.Remaining[unit] = max(0, limit-status.Used[unit])
		}
		list.Execution = append(list.Execution, status)
		return true
	}))
	return list, err
}
