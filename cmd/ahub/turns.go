package main

import (
	"context"
	"errors"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
)

type turnsCmd struct {
	format
	Peer  peerName `arg:"" optional:"" help:"Only this peer's turns."`
	Limit int      `default:"20" placeholder:"N" help:"How many to list: 20 by default, and all with 0."`
}

func (*turnsCmd) Help() string { return "Examples:\n  ahub turns\n  ahub turns codex --limit 3 --json" }

func (c *turnsCmd) Run(ctx context.Context, g *globals) error {
	if c.Limit < 0 {
		return errors.New("--limit takes a count, or 0 for all")
	}
	list, err := ask(ctx, g, control.ListTurns{Peer: c.Peer.id(), Limit: c.Limit})
	if err != nil {
		return err
	}
	return show(c.format, list.Turns, func() string { return console.Turns(list.Turns, now()) })
}

type undoCmd struct {
	format
	Turn    string `arg:"" help:"A turn, as ahub turns names it."`
	Yes     bool   `help:"Do it. Without this, the files are only listed."`
	Context bool   `help:"Also drop the turn from the model's context. This takes the latest turn of an idle Codex."`
}

func (*undoCmd) Help() string {
	return `All of the turn's files are restored, or none if one has changed since. Commits and the index stay as they are.

Examples:
  ahub undo 'codex#1.4'
  ahub undo 'codex#1.4' --yes --context`
}

func (c *undoCmd) Run(ctx context.Context, g *globals) error {
	undone, err := ask(ctx, g, control.Undo{Turn: c.Turn, Apply: c.Yes, Context: c.Context})
	if err != nil {
		return err
	}
	return show(c.format, undone, func() string { return console.Undone(undone) })
}

type taskDiffCmd struct{ oneTask }

func (*taskDiffCmd) Help() string {
	return "It prints a patch per turn, oldest first, without other owners' work.\n\nExample:\n  ahub task diff 3"
}

func (c *taskDiffCmd) Run(ctx context.Context, g *globals) error {
	diff, err := ask(ctx, g, control.TaskDiff{Task: c.id()})
	if err != nil {
		return err
	}
	return show(c.format, diff, func() string { return console.Diff(diff) })
}
