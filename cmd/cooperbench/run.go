package main

import (
	"context"
	"os"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/attempt"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/runner"
	"ahub/scenarios/cooperbench/study"
)

type runCmd struct {
	hubFlag
	Dir       string       `name:"run" required:"" placeholder:"DIR" help:"The run directory."`
	Cases     []int        `required:"" placeholder:"N" help:"The cases to run, each in every arm."`
	Repeat    uint16       `placeholder:"N" help:"Which repeat this is, from 0. It picks the order of the arms."`
	SetupOnly bool         `help:"Start and probe the agents, and give them no work."`
	Model     study.Models `default:"accounts" enum:"accounts,replay" help:"accounts spends your own. With replay a script plays the gold patches, offline."`
	Seed      uint64       `default:"1" help:"Seeds the timing of a replayed model."`
	Protect   []string     `sep:"none" placeholder:"PATH" help:"Another file or folder to hide from the agents."`
	ClaudeBin string       `type:"existingfile" placeholder:"FILE" help:"Claude Code, if not the one on PATH."`
	CodexBin  string       `type:"existingfile" placeholder:"FILE" help:"Codex, if not the one on PATH."`
}

func (c *runCmd) Run(ctx context.Context) error {
	options := runner.Options{
		Cases: c.Cases, Repeat: int(c.Repeat), SetupOnly: c.SetupOnly, Models: c.Model, Seed: c.Seed, Protect: c.Protect,
		Clients: map[envelope.PeerID]string{manifest.Claude: c.ClaudeBin, manifest.Codex: c.CodexBin},
	}
	s, unlock, err := study.Lock(c.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	if options.Hub, err = c.binary(); err != nil {
		return err
	}
	if options.Self, err = os.Executable(); err != nil {
		return err
	}
	return runner.Run(ctx, s, options, os.Stdout)
}

type driveCmd struct{}

func (driveCmd) Run(ctx context.Context) error { return attempt.Drive(ctx, os.Stdin, os.Stdout) }
