package view

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// Inventory lists what must survive an upgrade. Starting a hub settles some rows, so for the hub
// after one, settled ones count too.
func Inventory(r engine.Reader, withSettled bool) (inventory control.Inventory, err error) {
	prefixes := []string{record.OpenRowPrefix}
	if withSettled {
		prefixes = append(prefixes, record.SettledRowPrefix)
	}
	for _, prefix := range prefixes {
		rows, damage := engine.All[record.Row](r, prefix)
		err = errors.Join(err, damage)
		for _, row := range rows {
			for _, item := range row.Items {
				m, damage := engine.Get[record.Message](r, record.MessageKey(item.Seq))
				inventory.Mail = append(inventory.Mail, fmt.Sprintf("message %s for %s, %s", m.ID, row.Peer, brief(m.Body)))
				err = errors.Join(err, damage)
			}
		}
	}
	board, damage := engine.GetOrZero[record.Board](r, record.BoardKey)
	inventory.History = []string{fmt.Sprintf("%d tasks, of which %d approved and %d cancelled", board.LastTask, board.Approved, board.Cancelled)}
	err = errors.Join(err, damage,
		engine.Each(r, record.LiveTaskPrefix, engine.Ascending, func(t *record.Task) bool {
			inventory.Tasks = append(inventory.Tasks, fmt.Sprintf("task #%d, %s", t.ID, brief(t.Title+"\n"+t.Detail)))
			inventory.Owners = append(inventory.Owners, fmt.Sprintf("task #%d, %s with %q", t.ID, t.State, t.Owner))
			return true
		}),
		engine.Each(r, record.PeerPrefix, engine.Ascending, func(p *record.Peer) bool {
			if p.QuotaPaused {
				inventory.Quotas = append(inventory.Quotas, "the quota pause of "+string(p.ID))
			}
			if p.Paused {
				inventory.Pauses = append(inventory.Pauses, "the pause of "+string(p.ID))
			}
			return true
		}),
		engine.Each(r, record.BudgetPrefix, engine.Ascending, func(b *record.Budget) bool {
			inventory.Budgets = append(inventory.Budgets, fmt.Sprintf("the budget %s of %v, with %v used and disabled %v", b.ID, b.Limits, b.Used, b.Disabled))
			return true
		}))
	for _, lines := range [][]string{inventory.Mail, inventory.Tasks, inventory.Owners, inventory.Pauses, inventory.Quotas, inventory.Budgets} {
		slices.Sort(lines)
	}
	return inventory, err
}

// brief stands for a text, which may hold PII.
func brief(text string) string { return fmt.Sprintf("text %.6x", sha256.Sum256([]byte(text))) }

// Unquiet names the work that a restart would disturb.
func Unquiet(r engine.Reader) (awaited []string, err error) {
	err = errors.Join(
		engine.Each(r, record.PeerPrefix, engine.Ascending, func(p *record.Peer) bool {
			if p.Attached() && p.Turn != nil {
				awaited = append(awaited, "the turn of "+string(p.ID))
			}
			return true
		}),
		engine.Each(r, record.PermissionPrefix, engine.Ascending, func(p *record.Permission) bool {
			awaited = append(awaited, "an approval for "+string(p.Peer))
			return true
		}),
		engine.Each(r, record.LiveTaskPrefix, engine.Ascending, func(t *record.Task) bool {
			if t.Check != nil {
				awaited = append(awaited, fmt.Sprintf("the check of task #%d", t.ID))
			}
			return true
		}))
	return awaited, err
}
