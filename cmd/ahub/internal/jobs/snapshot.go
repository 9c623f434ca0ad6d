package jobs

import (
	"context"
	"time"

	"ahub/actors/msg"
	"ahub/persistence/worktree"
)

func (r *Runner) snapshot(ctx context.Context, job msg.Snapshot) msg.Message {
	began := time.Now()
	tree, err := r.Tree(ctx, job.WorkTree)
	if err != nil {
		return job.Failed(err.Error())
	}
	id, err := tree.Snapshot(ctx, job.Since)
	var changes []worktree.Change
	if err == nil && job.Since != "" {
		changes, err = tree.Changes(ctx, job.Since, id)
	}
	if err != nil {
		return job.Failed(err.Error())
	}
	return msg.Snapshotted{Job: job, ID: id, Changed: worktree.Paths(changes), Ms: time.Since(began).Milliseconds()}
}

func (r *Runner) restore(ctx context.Context, job msg.Restore) msg.Message {
	tree, err := r.Tree(ctx, job.WorkTree)
	if err != nil {
		return job.Failed(err.Error())
	}
	changes, err := tree.Changes(ctx, job.Before, job.After)
	if err != nil {
		return job.Failed(err.Error())
	}
	attempt := tree.Obstacles
	if job.Apply {
		attempt = tree.Restore
	}
	obstacles, err := attempt(ctx, changes)
	if err != nil {
		return job.Failed(err.Error())
	}
	return msg.Restored{Job: job, Files: worktree.Paths(changes), ChangedSince: obstacles}
}
