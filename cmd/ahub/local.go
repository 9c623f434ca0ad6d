package main

import (
	"cmp"
	"context"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/agent/local"
	"ahub/protocol/envelope"
)

type localCmd struct {
	As         envelope.PeerID `placeholder:"NAME" help:"Attach under this name. By default local, numbered if it is taken."`
	Model      string          `placeholder:"MODEL" help:"Ask for this model instead of endpoint.model."`
	Unattended bool            `help:"Run its writes, edits and commands without asking. The sandbox still applies."`
}

func (*localCmd) Help() string {
	return `Runs a coding agent on the OpenAI-compatible server that endpoint.urls names in .agenthub/config.local.json.
It works in the background until 'ahub stop local', and asks for approvals in 'ahub tail'.

Examples:
  ahub local
  ahub local --as small --model qwen3:4b`
}

func (c *localCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("local")
	if err != nil {
		return err
	}
	settings, _, err := p.LoadConfig()
	if err != nil {
		return err
	}
	settings.Endpoint.Model = cmp.Or(c.Model, settings.Endpoint.Model)
	agent, err := local.Agent(p, settings)
	if err != nil {
		return err
	}
	return g.launch(ctx, launch.Flags{As: c.As, Headless: true, Unattended: c.Unattended}, agent)
}
