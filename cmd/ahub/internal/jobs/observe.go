package jobs

import (
	"context"
	"errors"
	"strings"

	"ahub/actors/change"
	"ahub/actors/msg"
	"ahub/persistence/worktree"
)

// watch returns the observer, which only jobs of the observe lane may use. It never asks git for
// the tree: outside git, that would start a process at every boundary.
func (r *Runner) watch() *worktree.Observer {
	if r.observer == nil {
		r.opening.Lock()
		defer r.opening.Unlock()
		r.observer = worktree.NewObserver(r.root, r.deny, r.trees[r.root])
	}
	return r.observer
}

func (r *Runner) observe(ctx context.Context, job msg.Observe) msg.Message {
	files, listings, err := r.watch().Observe(ctx, job.Paths, msg.MaxListed)
	if err != nil {
		return job.Failed(err.Error())
	}
	observed := msg.Observed{ID: job.ID, Files: make([]msg.FileState, len(files))}
	for i, file := range files {
		state := msg.FileState{Path: file.Path, Hash: file.Hash}
		if file.Readable {
			state.Kind, state.Text = msg.Text, file.Text
		} else if file.Hash != 0 {
			state.Kind = msg.Opaque
		}
		observed.Files[i] = state
	}
	for _, listing := range listings {
		observed.Listings = append(observed.Listings, msg.Listing(listing))
	}
	return observed
}

func (r *Runner) reinstate(job msg.Reinstate) msg.Message {
	err := r.watch().Rewrite(job.Case.Path, func(text string) (string, error) {
		replayed, clean := change.Replay(text, job.Case.Hunks, job.Case.Lines)
		switch {
		case !clean:
			return "", errors.New("the lines no longer apply cleanly")
		case change.Same(replayed, text):
			return text, nil
		case text != "" && !strings.HasSuffix(text, "\n"):
			return strings.TrimSuffix(replayed, "\n"), nil
		}
		return replayed, nil
	})
	if err != nil {
		return job.Failed(err.Error())
	}
	return msg.Reinstated{Job: job}
}
