package jobs

import (
	"context"
	"errors"
	"strings"

	"ahub/actors/change"
	"ahub/actors/msg"
)

func (r *Runner) observe(ctx context.Context, job msg.Observe) msg.Message {
	observer, err := r.watch(ctx, job.Linked)
	if err != nil {
		return job.Failed(err.Error())
	}
	files, listings, err := observer.Observe(ctx, job.Paths, msg.MaxListed)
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

func (r *Runner) reinstate(ctx context.Context, job msg.Reinstate) msg.Message {
	observer, err := r.watch(ctx, job.Case.Linked)
	if err != nil {
		return job.Failed(err.Error())
	}
	err = observer.Rewrite(job.Case.Path, func(text string) (string, error) {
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
