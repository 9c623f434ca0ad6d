package main

import (
	"context"

	"ahub/cmd/ahub/internal/agent/codex"
	"ahub/cmd/ahub/internal/agent/launch"
)

type codexCmd struct{ launch.Flags }

func (*codexCmd) Help() string {
	return `Runs the codex on PATH with the hub's tools, and starts the hub if it is down. No file of yours changes.

Examples:
  ahub codex
  ahub codex -- resume --last
  ahub codex --as tester --headless -- -s workspace-write`
}

func (c *codexCmd) Run(ctx context.Context, g *globals) error {
	cfg, err := g.config()
	if err != nil {
		return err
	}
	agent, err := codex.Agent(c.Flags, cfg.Budget)
	if err != nil {
		return err
	}
	return g.launch(ctx, c.Flags, agent)
}
