package main

import (
	"context"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
)

type statusCmd struct{ format }

func (*statusCmd) Help() string {
	return `Examples:
  ahub status
  ahub status --json | jq '.peers[] | {id, state, queued}'`
}

func (c *statusCmd) Run(ctx context.Context, g *globals) error {
	status, err := ask(ctx, g, control.GetStatus{})
	if err != nil {
		return err
	}
	return show(c.format, status, func() string { return console.Status(status, now()) })
}
