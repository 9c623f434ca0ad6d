package sim

import (
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// guardWatch is what the witness remembers about approvals, budgets, quotas and usage.
type guardWatch struct {
	allowed    map[string]bool // the payloads that a person has allowed
	budgets    []*watchedBudget
	quotas     map[envelope.PeerID]*record.Quota
	pausedIn   map[envelope.PeerID]int // the last commit in which each peer had a quota pause
	overridden map[envelope.PeerID]bool
	counted    map[string]bool // the ids of the usage events
	inPIITurn  map[string]bool // by session
}

// watchedBudget counts the calls that workers really made.
type watchedBudget struct {
	record.BudgetTerms
	binds bool // it was acknowledged, and nobody has asked to disable it
	made  int64
}

func newGuardWatch() guardWatch {
	return guardWatch{
		allowed: map[string]bool{}, quotas: map[envelope.PeerID]*record.Quota{}, pausedIn: map[envelope.PeerID]int{},
		overridden: map[envelope.PeerID]bool{}, counted: map[string]bool{}, inPIITurn: map[string]bool{},
	}
}

func (w *witness) ran(peer envelope.PeerID, payload string) {
	if !w.allowed[payload] {
		w.fail(ApprovalIsExact, "%s was let run %q, which no person had allowed", peer, payload)
	}
}

// watchCall is called as an admission is asked for, and returns what to call if it is given.
func (w *witness) watchCall(peer envelope.PeerID, unit record.Unit, tasks []envelope.TaskID) func() {
	binding := slices.DeleteFunc(slices.Clone(w.budgets), func(b *watchedBudget) bool {
		return !b.binds || b.Kind == record.TaskBudget && !slices.Contains(tasks, b.Task)
	})
	return func() {
		for _, b := range binding {
			limit, limited := b.Limits[unit]
			if _, byTokens := b.Limits[record.TokensUsed]; !b.binds || !limited && (!byTokens || unit != record.ModelCalls) {
				continue
			}
			if b.made++; b.made > limit {
				w.fail(BudgetNeverOverspent, "%s made call %d of %s under the budget %s, which has %v", peer, b.made, unit, b.ID, b.Limits)
			}
		}
	}
}

func (w *witness) quotaStored(quota *record.Quota) {
	if was := w.quotas[quota.Peer]; quota.Pause != nil || was != nil && was.Pause != nil {
		w.pausedIn[quota.Peer] = w.commits
	}
	w.quotas[quota.Peer] = quota
}

func (w *witness) quotaPause(peer envelope.PeerID) *record.QuotaPause {
	if quota := w.quotas[peer]; quota != nil {
		return quota.Pause
	}
	return nil
}

func (w *witness) checkQuota(row *record.Row) {
	if pause := w.quotaPause(row.Peer); pause != nil && !pause.Asking {
		w.fail(QuotaHolds, "delivery %s was handed to %s, which its quota had paused", row.ID, row.Peer)
	}
}

// watchReading is called as a reading is sent, and returns what to call once that is acknowledged.
func (w *witness) watchReading(peer envelope.PeerID, window record.Window) func() {
	commits, skew := w.commits, w.world.skew
	return func() {
		counts := window.Used >= w.world.server.settings.Config.Budget.Gate && w.world.skew == skew && w.world.now() < window.ResetsAt
		if counts && !w.overridden[peer] && w.quotaPause(peer) == nil && w.pausedIn[peer] <= commits {
			w.fail(QuotaHolds, "%s has used %.0f%% of its quota, and goes on", peer, 100*window.Used)
		}
	}
}

func (w *witness) usageStored(id string) {
	if w.counted[id] {
		w.fail(UsageCountedOnce, "the model call %s is counted twice", id)
	}
	w.counted[id] = true
}

func (w *witness) usageAcknowledged(id string) {
	if !w.counted[id] && w.world.server.live == nil {
		w.fail(UsageCountedOnce, "the model call %s was acknowledged and not counted", id)
	}
}
