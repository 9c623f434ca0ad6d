package main

import (
	"context"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
)

type statusCmd struct {
	format
	All bool `help:"Show the hub of each of your projects."`
}

func (*statusCmd) Help() string {
	return `Examples:
  ahub status
  ahub status --all
  ahub status --json | jq '.peers[] | {id, state, queued}'`
}

func (c *statusCmd) Run(ctx context.Context, g *globals) error {
	if c.All {
		reports, err := survey(ctx, "status --all")
		if err != nil {
			return err
		}
		return show(c.format, reports, func() string { return console.Statuses(reports, now()) })
	}
	status, err := ask(ctx, g, control.GetStatus{})
	if err != nil {
		return err
	}
	return show(c.format, status, func() string { return console.Status(status, now()) })
}
