package main

import (
	"context"
	"fmt"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// peerName is a peer as a person types it.
type peerName string

func (n peerName) id() envelope.PeerID { return envelope.PeerID(n).Normal() }

type onePeer struct {
	Peer peerName `arg:"" help:"A name from ahub status."`
}

// apply sends command, and says what is now true of the peer.
func (p onePeer) apply(ctx context.Context, g *globals, command control.For[control.Done], outcome string) error {
	if _, err := ask(ctx, g, command); err != nil {
		return err
	}
	return emit(fmt.Sprintf("%s %s\n", p.Peer.id(), outcome))
}

type pauseCmd struct{ onePeer }

func (*pauseCmd) Help() string {
	return `A running turn goes on. The pause outlasts restarts of the hub.

Example:
  ahub pause codex`
}

func (c *pauseCmd) Run(ctx context.Context, g *globals) error {
	return c.apply(ctx, g, control.Pause{Peer: c.Peer.id(), Paused: true},
		fmt.Sprintf("is paused; its mail is held until `ahub resume %s`", c.Peer.id()))
}

type resumeCmd struct{ onePeer }

func (*resumeCmd) Help() string { return "Example:\n  ahub resume codex" }

func (c *resumeCmd) Run(ctx context.Context, g *globals) error {
	return c.apply(ctx, g, control.Pause{Peer: c.Peer.id()}, "is resumed")
}

type stopCmd struct{ onePeer }

func (*stopCmd) Help() string {
	return `It ends the agent's whole process group. Its queued mail and its tasks stay.

Example:
  ahub stop codex`
}

func (c *stopCmd) Run(ctx context.Context, g *globals) error {
	return c.apply(ctx, g, control.StopPeer{Peer: c.Peer.id()}, "is stopped")
}
