package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/envelope"
)

type reviveCmd struct {
	Peer envelope.PeerID `arg:"" help:"The peer. By default, every one that died." optional:""`
}

func (reviveCmd) Help() string {
	return `Runs its command line again, in its directory, under its name and on its session, with your present environment.

Examples:
  ahub revive
  ahub revive codex`
}

func (c reviveCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("revive")
	if err != nil {
		return err
	}
	hub, err := g.dial(ctx) // a hub that started only now might revive them too, or forget them
	if err != nil {
		return err
	}
	hub.Close()
	dead, warnings := launch.Dead(p)
	for _, warning := range warnings {
		warn(warning)
	}
	dead = slices.DeleteFunc(dead, func(r launch.Record) bool { return c.Peer != "" && r.Peer != c.Peer })
	if len(dead) == 0 {
		return errors.New("there is nothing to revive: that takes a headless peer that died without being stopped; see `ahub status`")
	}
	var failures []error
	for _, peer := range dead {
		if said, err := peer.Revive(ctx, p); err != nil {
			failures = append(failures, fmt.Errorf("%s was not revived: %w", peer.Peer, err))
		} else {
			fmt.Println(envelope.Printable(said))
		}
	}
	return errors.Join(failures...)
}
