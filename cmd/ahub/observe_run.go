package main

import (
	"cmp"
	"context"
	"errors"

	"ahub/cmd/ahub/internal/observe/enrolled"
	"ahub/protocol/envelope"
	document "ahub/protocol/observation/run"
	"ahub/protocol/shape"
)

type observeRunCmd struct {
	Peer     peerName    `arg:"" optional:"" help:"A peer of ahub codex, whose latest thread is read. By default codex."`
	Rollout  string      `type:"path" placeholder:"FILE" help:"Read this rollout instead of a peer's."`
	Thread   shape.Ident `placeholder:"ID" help:"The thread that the file must hold. By default the one in its name."`
	WorkTree string      `name:"worktree" type:"path" placeholder:"DIR" help:"The work tree of this repository that the run must be in. By default the project's."`
	Repo     repoName    `default:"local/project" placeholder:"OWNER/NAME" help:"What the document calls this repository."`
}

func (*observeRunCmd) Help() string {
	return `The first use enrols the run. Its revision changes when the thread or one of these flags does.

Examples:
  ahub observe run codex
  ahub observe run --rollout ~/.codex/sessions/2026/03/01/rollout-*-THREAD.jsonl --repo acme/kiln`
}

func (c *observeRunCmd) selection() (s enrolled.Selection, err error) {
	s = enrolled.Selection{Peer: cmp.Or(c.Peer.id(), envelope.PeerID("codex")), Rollout: c.Rollout, Thread: c.Thread, WorkTree: c.WorkTree, Repo: c.Repo.Repo}
	switch {
	case c.Peer != "" && c.Rollout != "":
		return s, errors.New("name a peer or give --rollout, not both")
	case s.Peer.Check() != nil:
		return s, errors.New("that is no peer's name; to name a file, use --rollout")
	}
	return s, requireIdent("--thread", cmp.Or(c.Thread, "any"))
}

func (c *observeRunCmd) Run(ctx context.Context, g *globals) error {
	p, unfound := g.project()
	selection, err := c.selection()
	if err = cmp.Or(unfound, err); err != nil {
		return misuse{err}
	}
	observation, err := enrolled.Observe(ctx, p, selection)
	if _, is := errors.AsType[enrolled.Unselectable](err); is {
		return misuse{err}
	} else if err != nil {
		return err
	}
	return finishObserving(observation, document.Write, observation.Coverage.Status == document.WasRead)
}
