package main

import (
	"context"
	"errors"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/config"
)

// launch runs agent as a peer. The exit status of an agent in the terminal becomes ours.
func (g *globals) launch(ctx context.Context, flags launch.Flags, agent launch.Agent) error {
	p, err := g.project()
	if err != nil {
		return err
	}
	err = launch.Run(ctx, p, flags, agent)
	if flags.Headless {
		return err
	}
	return passStatus(err)
}

// config returns the project's config without its warnings, which the hub gives.
func (g *globals) config() (config.Config, error) {
	p, err := g.project()
	if err != nil {
		return config.Config{}, err
	}
	cfg, _, err := p.LoadConfig()
	return cfg, err
}

type keepCmd struct{ launch.Keeper }

func (c *keepCmd) Run() error { return passStatus(c.Keep()) }

func passStatus(err error) error {
	if status, ok := errors.AsType[launch.ExitStatus](err); ok {
		return exitStatus(status)
	}
	return err
}
