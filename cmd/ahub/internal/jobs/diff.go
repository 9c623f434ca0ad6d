package jobs

import (
	"cmp"
	"context"
	"slices"

	"ahub/persistence/worktree"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const (
	maxDiffBytes = 4 << 20
	// turnBytes is what a turn's entry counts for, so that a task's history is bounded too.
	turnBytes = 100
)

// Diff returns what turns changed. One that still runs is compared with the work tree as it is now.
func (r *Runner) Diff(ctx context.Context, turns []*record.TurnLog, maxBytes int) (diff control.Diff) {
	room := min(cmp.Or(max(0, maxBytes), maxDiffBytes), maxDiffBytes)
	for _, turn := range turns {
		entry := control.TurnDiff{Turn: turn.Name, Peer: turn.Peer, Running: !turn.Finished, Unknown: turn.Unknown}
		if turn.Unknown == "" && turn.Before != "" && (entry.Running || turn.FileCount > 0) {
			var err error
			if diff.Cut, err = r.describe(ctx, turn, &entry, &room); err != nil {
				entry.Unknown = err.Error()
			}
		}
		if len(entry.Files) > 0 || entry.Unknown != "" {
			diff.Turns = append(diff.Turns, entry)
			room -= turnBytes
		}
		if diff.Cut = diff.Cut || room < 0 && turn != turns[len(turns)-1]; diff.Cut {
			break
		}
	}
	return diff
}

// describe fills in entry as far as there is room.
func (r *Runner) describe(ctx context.Context, turn *record.TurnLog, entry *control.TurnDiff, room *int) (cut bool, err error) {
	tree, err := r.Tree(ctx, turn.WorkTree)
	if err != nil {
		return false, err
	}
	after := turn.After
	if !turn.Finished {
		if after, err = tree.Snapshot(ctx, turn.Before); err != nil {
			return false, err
		}
	}
	changes, err := tree.Changes(ctx, turn.Before, after)
	if err != nil {
		return false, err
	}
	own, uncertain := turn.Sort(worktree.Paths(changes))
	var shown []worktree.Change
	for _, change := range changes {
		_, isOwn := slices.BinarySearch(own, change.Path)
		_, isUncertain := slices.BinarySearch(uncertain, change.Path)
		if !isOwn && !isUncertain {
			continue
		}
		if *room -= len(change.Path) + 1; *room < 0 {
			break
		}
		if shown = append(shown, change); isUncertain {
			entry.Uncertain = append(entry.Uncertain, change.Path)
		}
	}
	entry.Files = worktree.Paths(shown)
	if *room < 0 {
		return true, nil
	}
	entry.Patch, cut, err = tree.Patch(ctx, shown, *room)
	*room -= len(entry.Patch)
	return cut, err
}
