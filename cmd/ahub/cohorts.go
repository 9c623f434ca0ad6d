package main

import (
	"context"
	"fmt"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
)

type cohortsCmd struct{ format }

func (*cohortsCmd) Help() string {
	return "A cohort is the owners of overlapping tasks. It is listed until all have finished and stopped.\n\nExample:\n  ahub cohorts"
}

func (c *cohortsCmd) Run(ctx context.Context, g *globals) error {
	list, err := ask(ctx, g, control.ListCohorts{})
	if err != nil {
		return err
	}
	return show(c.format, list.Cohorts, func() string { return console.Cohorts(list.Cohorts) })
}

type lostCmd struct {
	List    lostListCmd    `cmd:"" default:"withargs" help:"List the cases, newest first."`
	Restore lostRestoreCmd `cmd:"" help:"Put the lines of a case back."`
}

type lostListCmd struct{ format }

func (*lostListCmd) Help() string { return "Examples:\n  ahub lost\n  ahub lost --json" }

func (c *lostListCmd) Run(ctx context.Context, g *globals) error {
	list, err := ask(ctx, g, control.ListLost{})
	if err != nil {
		return err
	}
	return show(c.format, list.Cases, func() string { return console.LostEdits(list.Cases, now()) })
}

type lostRestoreCmd struct {
	format
	ID uint64 `arg:"" help:"A case, as ahub lost numbers it."`
}

func (*lostRestoreCmd) Help() string {
	return `If the lines no longer apply cleanly, it changes nothing, prints the patch and exits with status 1.

Example:
  ahub lost restore 3`
}

func (c *lostRestoreCmd) Run(ctx context.Context, g *globals) error {
	outcome, err := ask(ctx, g, control.RestoreLost{Case: c.ID})
	if err == nil {
		err = show(c.format, outcome, func() string { return console.Restoration(outcome) })
	}
	if err == nil && !outcome.Restored {
		err = fmt.Errorf("%s was left as it is: %s; apply the patch by hand", console.Line(outcome.Path), outcome.Why)
	}
	return err
}
