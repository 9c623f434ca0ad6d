package main

import (
	"context"
	"errors"

	"ahub/cmd/ahub/internal/doctor"
)

type doctorCmd struct {
	format
	Orphans bool `help:"Look only for processes that a hub or an agent left behind, in all your projects."`
	Kill    bool `help:"With --orphans, end them."`
}

func (*doctorCmd) Help() string {
	return `It checks the hub, what is held up, the agents' CLIs, hooks, settings, git, the sandbox, the disk and orphans, and gives a fix for each finding. It exits with status 1 if one is a failure.

Examples:
  ahub doctor
  ahub doctor --orphans --kill`
}

func (c *doctorCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("doctor")
	if err != nil {
		return err
	}
	var findings doctor.Findings
	switch {
	case c.Kill && !c.Orphans:
		return errors.New("--kill ends orphans; look at them with `ahub doctor --orphans`, then add it to that")
	case c.Kill:
		findings = doctor.KillOrphans(p)
	case c.Orphans:
		findings = doctor.Orphans(ctx, p)
	default:
		findings = doctor.Examine(ctx, p)
	}
	if ctx.Err() != nil {
		return interrupted
	}
	if err := show(c.format, findings, findings.String); err != nil || !findings.Failed() {
		return err
	}
	return exitStatus(1)
}
