package main

import (
	"context"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/agent/pi"
)

type piCmd struct{ launch.Flags }

func (*piCmd) Help() string {
	return `Runs Pi with the hub's tools, and starts the hub if it is down. Its edits and commands wait for 'ahub permit'.

Examples:
  ahub pi
  ahub pi -- --continue
  ahub pi --as tester --headless -- --model MODEL`
}

func (c *piCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.project()
	if err != nil {
		return err
	}
	cfg, _, err := p.LoadConfig()
	if err != nil {
		return err
	}
	agent, err := pi.Agent(c.Flags, cfg)
	if err != nil {
		return err
	}
	return g.launch(ctx, c.Flags, agent)
}
