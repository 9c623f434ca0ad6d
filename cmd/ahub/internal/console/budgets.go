package console

import (
	"fmt"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Quotas lists the latest reading of each window.
func Quotas(quotas []control.QuotaStatus, now envelope.Millis) string {
	if len(quotas) == 0 {
		return "No peer has reported a quota, so all are unknown.\n"
	}
	var t table
	t.add("PEER", "STATE", "WINDOW", "USED", "RESETS", "READ")
	for _, quota := range quotas {
		if len(quota.Readings) == 0 {
			t.add(string(quota.Peer), string(quota.State), "", "unknown", resets(quota.Until, now), "")
		}
		for _, r := range quota.Readings {
			read := span(now.Sub(r.At)) + " ago"
			if now > r.StaleAt {
				read += ", stale"
			}
			t.add(string(quota.Peer), string(quota.State), string(r.ID), fmt.Sprintf("%.0f%%", 100*r.Used), resets(r.ResetsAt, now), read)
		}
	}
	return t.String()
}

func resets(at, now envelope.Millis) string {
	switch {
	case at == 0:
		return "unknown"
	case at <= now:
		return "has reset"
	default:
		return "in " + finerSpan(at.Sub(now))
	}
}

// ExecutionBudgets lists what is used and left of each.
func ExecutionBudgets(budgets []control.BudgetStatus) string {
	if len(budgets) == 0 {
		return "No execution budgets; see `ahub help budget execution configure`.\n"
	}
	var t table
	t.add("BUDGET", "SCOPE", "PEERS", "STATE", "USED")
	for _, b := range budgets {
		scope, state := string(b.Kind), "in force"
		if b.Task != 0 {
			scope += fmt.Sprintf(" #%d", b.Task)
		}
		if b.Disabled {
			state = "disabled"
		} else if b.Exhausted != "" {
			state = "exhausted: " + b.Exhausted
		}
		var used []string
		for _, unit := range record.Units {
			if limit, limited := b.Limits[unit]; limited {
				used = append(used, fmt.Sprintf("%s %d of %d (%d left)", unit, b.Used[unit], limit, b.Remaining[unit]))
			}
		}
		t.add(b.ID, scope, envelope.JoinPeers(b.Peers), state, strings.Join(used, ", "))
	}
	return t.String()
}

func budgetAlerts(budgets control.Budgets, now envelope.Millis) (alerts []string) {
	for _, quota := range budgets.Quotas {
		if quota.State == control.QuotaPaused {
			alerts = append(alerts, fmt.Sprintf("%s is paused by its quota (reset: %s)\n      ahub budget resume %[1]s", quota.Peer, resets(quota.Until, now)))
		}
	}
	for _, b := range budgets.Execution {
		if b.Exhausted != "" && !b.Disabled {
			alerts = append(alerts, fmt.Sprintf("the execution budget %s is exhausted (%s); configure it anew, or:\n      ahub budget execution disable '%[1]s'", Line(b.ID), b.Exhausted))
		}
	}
	return alerts
}
