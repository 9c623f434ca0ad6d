package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/cooperbench/study"
)

// work hands out the features, and returns nil once both are done and no message can start another turn.
func (d *driver) work(ctx context.Context) error {
	d.outcome.AssignedAt = now()
	for i, feature := range d.job.Features {
		owner := d.job.Key.Arm.Owner(d.job.Key.Case, i)
		task, err := hubJSON[control.Task](ctx, d, "task", "propose", fmt.Sprint("Feature ", feature.ID), "--owner="+string(owner), "--detail="+feature.Prompt)
		if err != nil {
			return err
		}
		d.outcome.Assignments = append(d.outcome.Assignments, study.Assignment{Feature: feature.ID, Owner: owner, Task: task.ID})
	}
	d.report("working")
	limit := time.Duration(d.job.Manifest.WallLimitS) * time.Second
	// Mail that is still queued after the hub's batching delay is of the kind that starts no turn.
	batching := time.Duration(config.Default().BatchMs)*time.Millisecond + 5*pollEvery
	var quietSince envelope.Millis
	return d.await(ctx, func(status control.Status) (bool, error) {
		if done, err := d.done(ctx, status); err != nil {
			return false, err
		} else if !done {
			quietSince = 0
			if now().Sub(d.outcome.AssignedAt) >= limit {
				return false, ending{study.WallTimeout, fmt.Sprintf("the agents were not finished after %d s", d.job.Manifest.WallLimitS)}
			}
			return false, nil
		}
		quietSince = cmp.Or(quietSince, now())
		queued := slices.ContainsFunc(status.Peers, func(peer control.PeerStatus) bool { return peer.Queued > 0 })
		if waited := now().Sub(quietSince); waited < 5*pollEvery || queued && waited < batching {
			return false, nil
		}
		d.outcome.EndedAt = quietSince
		return true, nil
	})
}

// done leaves out the tasks that the agents have proposed themselves.
func (d *driver) done(ctx context.Context, status control.Status) (bool, error) {
	if !quiet(status) {
		return false, nil
	}
	board, err := hubJSON[[]control.Task](ctx, d, "board")
	return !slices.ContainsFunc(board, func(task control.Task) bool {
		return task.State.Open() && slices.ContainsFunc(d.outcome.Assignments, func(a study.Assignment) bool { return a.Task == task.ID })
	}), err
}

func quiet(status control.Status) bool {
	return !slices.ContainsFunc(status.Peers, func(peer control.PeerStatus) bool {
		return peer.State != record.Idle || peer.Unconfirmed+peer.LiveAccepted > 0
	})
}

// trouble returns what ends an attempt unscored, if anything does.
func (d *driver) trouble(ctx context.Context, status control.Status) error {
	at := slices.IndexFunc(status.Peers, func(peer control.PeerStatus) bool {
		return peer.QuotaPaused || peer.NeedsReview > 0 || peer.State == record.Offline
	})
	if at < 0 {
		return nil
	}
	exported, err := d.program(ctx, "ahub", "export")
	if err != nil {
		return err
	}
	events, err := study.ReadEvents(exported)
	if err != nil {
		return err
	}
	for _, turn := range events.TurnEnds {
		if turn.Event.Ending == string(control.EndQuota) { // the client's own word for it, and no mere 429 or reading
			return ending{study.ProviderQuota, "the provider refused " + string(turn.Event.Peer) + " for its quota"}
		}
	}
	switch peer := status.Peers[at]; {
	case peer.QuotaPaused:
		return ending{study.BudgetPause, "the hub paused " + string(peer.ID)}
	case peer.State == record.Offline:
		return errors.New(string(peer.ID) + " exited; see .agenthub/state/peer-" + string(peer.ID) + ".log in the attempt's tree")
	case len(status.NeedsReview) == 0:
		return nil
	case d.outcome.AssignedAt == 0:
		return fmt.Errorf("a turn of %s failed, so check its login and model: %s", peer.ID, status.NeedsReview[0].Reason)
	default:
		return ending{study.Unsettled, fmt.Sprintf("a delivery to %s needs review: %s", peer.ID, status.NeedsReview[0].Reason)}
	}
}
