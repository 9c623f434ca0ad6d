package doctor

import (
	"context"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/registry"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

func hub(ctx context.Context, p project.Project) (f Findings) {
	if upgrade, err := lifecycle.UnfinishedUpgrade(p); upgrade != nil || err != nil {
		f.add("hub", Fail, "an upgrade or restart has not finished", "ahub upgrade")
	}
	report := registry.Probe(ctx, p)
	entry, unlisted := registry.Lookup(report.ID)
	switch report.State {
	case registry.Running:
	case registry.Silent:
		fix := "send SIGCONT to the process named in " + p.StateFile(lifecycle.LockFile)
		if unlisted == nil && entry.Hub.Runs() {
			fix = fmt.Sprintf("kill -CONT %d", entry.Hub.PID)
		}
		f.add("hub", Fail, report.Problem+"; meanwhile each hook times out, and agents get no mail", fix)
		return f
	case registry.Unreachable:
		f.add("hub", Fail, report.Problem, "run ahub where the hub runs; if that is here, `ahub upgrade`, or `ahub kill` and `ahub up`")
		return f
	default:
		if why := lifecycle.StoreRefusal(p); why != "" {
			f.add("hub", Fail, "its last start failed: "+envelope.OneLine(why), "do as that says, and then `ahub up`")
			return f
		}
		f.add("hub", Note, "the hub is not running, so its holds were not checked", "ahub up")
		return f
	}
	status := report.Status
	if status.Build == build.ID() {
		f.add("hub", OK, fmt.Sprintf("running this build, %s, as pid %d", status.Version, status.PID), "")
	} else {
		f.add("hub", Warn, fmt.Sprintf("it runs another build (%s) than this ahub (%s)", status.Version, build.Version()), "ahub upgrade")
	}
	if status.StorageError != "" {
		f.add("hub", Fail, "the store cannot be written: "+status.StorageError, "remove that cause, and the hub recovers by itself")
	}
	if unlisted != nil {
		f.add("hub", Warn, "it is not in `ahub projects`", "make ~/.local/state writable or set XDG_STATE_HOME, then `ahub kill` and `ahub up`")
	}
	return append(f, holds(status)...)
}

func holds(status *control.Status) (f Findings) {
	hold := func(text, fix string) { f.add("holds", Warn, text, fix) }
	for _, peer := range status.Peers {
		if peer.Paused {
			hold(fmt.Sprintf("%s is paused, with %d queued", peer.ID, peer.Queued), "ahub resume "+string(peer.ID))
		}
	}
	for _, row := range status.NeedsReview {
		hold(fmt.Sprintf("a delivery to %s needs review: %s", row.Peer, row.Reason), "ahub queue show "+row.ID)
	}
	for _, request := range status.Approvals {
		hold(fmt.Sprintf("%s waits for an approval", request.Peer), "ahub permit "+request.ID)
	}
	for _, quota := range status.Budgets.Quotas {
		if quota.State == control.QuotaPaused {
			hold(fmt.Sprintf("%s is paused by its quota", quota.Peer), "ahub budget resume "+string(quota.Peer))
		}
	}
	for _, budget := range status.Budgets.Execution {
		if budget.Exhausted != "" && !budget.Disabled {
			hold(fmt.Sprintf("the execution budget %s is exhausted (%s)", budget.ID, budget.Exhausted), "ahub budget execution disable "+shellescape.Quote(budget.ID))
		}
	}
	return f.orOK("holds", "no pause, review, approval or budget holds anything up")
}
