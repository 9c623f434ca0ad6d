package jobs

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"ahub/actors/msg"
	"ahub/persistence/worktree"
)

// Tree returns a work tree of the project's repository. An empty dir means the project's root.
func (r *Runner) Tree(ctx context.Context, dir string) (*worktree.Tree, error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	dir = cmp.Or(dir, r.root)
	for _, needed := range []string{r.root, dir} {
		if r.trees[needed] == nil {
			tree, err := worktree.Open(ctx, needed, r.deny)
			if err != nil {
				return nil, err
			}
			r.trees[needed] = tree
		}
	}
	// The turns stored in a copy of a project name the original.
	if !r.trees[dir].SharesRepository(r.trees[r.root]) {
		return nil, fmt.Errorf("%s belongs to another repository", dir)
	}
	return r.trees[dir], nil
}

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
