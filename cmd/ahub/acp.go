package main

import (
	"context"
	"errors"
	"slices"

	"ahub/cmd/ahub/internal/agent/acp"
	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/envelope"
)

// acpFlags is what both launchers of ACP agents take.
type acpFlags struct {
	Unattended bool `help:"Allow whatever the agent asks permission for."`
	Headless   bool `hidden:""` // it always is
}

type acpCmd struct {
	acpFlags

	Name    envelope.PeerID `arg:"" help:"The peer's name."`
	Command []string        `arg:"" help:"After --, the command that serves ACP on its standard input and output."`
}

func (*acpCmd) Help() string {
	return `Runs the agent in the background with the hub's tools, until 'ahub stop', and starts the hub if it is down.

Examples:
  ahub acp qwen -- qwen --acp
  ahub acp tester --unattended -- qwen --acp --model MODEL`
}

func (c *acpCmd) Run(ctx context.Context, g *globals) error {
	if err := c.Name.Check(); err != nil {
		return err
	}
	return g.launch(ctx, launch.Flags{As: c.Name, Headless: true, Unattended: c.Unattended}, acp.Agent(c.Name, c.Command))
}

type kimiCmd struct {
	acpFlags

	As    envelope.PeerID `help:"Attach under this name. By default kimi, numbered if it is taken." placeholder:"NAME"`
	Model string          `help:"The model, as Kimi's own config names it."                         placeholder:"MODEL"`
}

func (*kimiCmd) Help() string {
	return `Runs kimi_cmd, by default 'kimi acp', as 'ahub acp' would. Log in with Kimi itself first.

Examples:
  ahub kimi
  ahub kimi --as tester --model MODEL`
}

func (c *kimiCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.project()
	if err != nil {
		return err
	}
	cfg, _, err := p.LoadConfig() // the hub gives the warnings
	if err != nil {
		return err
	}
	command := cfg.KimiCmd
	if len(command) == 0 {
		return errors.New(`kimi_cmd is empty; remove it from the config, or set it to a command such as ["kimi", "acp"]`)
	}
	if c.Model != "" {
		at := len(command)
		if at > 1 && command[at-1] == "acp" { // it is an option of kimi, not of that subcommand
			at--
		}
		command = slices.Insert(command, at, "--model", c.Model)
	}
	return g.launch(ctx, launch.Flags{As: c.As, Headless: true, Unattended: c.Unattended}, acp.Agent("kimi", command))
}
