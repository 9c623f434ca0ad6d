package main

import (
	"context"
	"os"

	"ahub/cmd/ahub/internal/agent/claude"
	"ahub/cmd/ahub/internal/agent/launch"
)

type claudeCmd struct{ launch.Flags }

func (*claudeCmd) Help() string {
	return `Runs the claude on PATH with the hub's tools and hooks, and starts the hub if it is down. None of your files is changed.

Examples:

    ahub claude
    ahub claude --as reviewer -- --model opus "read the board"
    ahub claude --headless --unattended`
}

func (c *claudeCmd) Run(ctx context.Context, g *globals) error {
	cfg, err := g.config()
	if err != nil {
		return err
	}
	agent, err := claude.Agent(c.Flags, cfg.Claude)
	if err != nil {
		return err
	}
	return g.launch(ctx, c.Flags, agent)
}

type statuslineCmd struct{ claude.StatusLine }

func (c *statuslineCmd) Run() error { return c.Draw(os.Stdin, os.Stdout) }
