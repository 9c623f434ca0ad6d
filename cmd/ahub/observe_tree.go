package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"ahub/cmd/ahub/internal/observe/fleet"
	"ahub/protocol/control"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
)

const minIntervalMs, maxIntervalMs = 10, 10_000

type repoFlag struct {
	Repo repoName `default:"local/project" placeholder:"OWNER/NAME" help:"What the document calls this repository."`
}

func (f repoFlag) observer(g *globals, partialTrees bool) (*fleet.Observer, error) {
	p, err := g.project()
	if err != nil {
		return nil, misuse{err}
	}
	// Each frame dials afresh, so a hub that is gone is known at once, and a new one is found.
	listing := func(ctx context.Context) (control.Assignments, error) {
		ctx, cancel := context.WithTimeout(ctx, hubPatience)
		defer cancel()
		return ask(ctx, g, control.ListAssignments{})
	}
	return fleet.New(fleet.Options{Project: p, Repo: f.Repo.Repo, PartialTrees: partialTrees, Ask: listing, Now: time.Now}), nil
}

type observeAgentsCmd struct{ repoFlag }

func (*observeAgentsCmd) Help() string {
	return "Example:\n  ahub observe agents | jq '.agents[] | [.issueNumber, .cost.runTokens.measurement]'"
}

func (c *observeAgentsCmd) Run(ctx context.Context, g *globals) error {
	observer, err := c.observer(g, false)
	if err != nil {
		return err
	}
	collection, err := observer.Agents(ctx)
	if err != nil {
		return err
	}
	return finishObserving(collection, agents.Write, collection.Complete)
}

type observeTreeCmd struct {
	repoFlag
	Watch        bool `help:"Print a numbered snapshot on each line until interrupted, also while there is no hub."`
	IntervalMs   int  `default:"5000" placeholder:"MS" help:"The time between the snapshots of a watch, from 10 to 10000."`
	PartialTrees bool `help:"Show the agents that fit of a task that has too many, in place of none."`
}

func (*observeTreeCmd) Help() string {
	return `Examples:
  ahub observe tree | jq '.issues[].dispatches[].agents[].liveness.state'
  ahub observe tree --watch --interval-ms 1000`
}

func (c *observeTreeCmd) Validate() error {
	if c.IntervalMs < minIntervalMs || c.IntervalMs > maxIntervalMs {
		return fmt.Errorf("--interval-ms must be from %d to %d, so that no snapshot expires before the next", minIntervalMs, maxIntervalMs)
	}
	return nil
}

func (c *observeTreeCmd) Run(ctx context.Context, g *globals) error {
	observer, err := c.observer(g, c.PartialTrees)
	if err != nil {
		return err
	}
	generation, warned := rand.Text(), ""
	ticks := time.Tick(time.Duration(c.IntervalMs) * time.Millisecond)
	for sequence := int64(0); ; sequence++ {
		snapshot, err := observer.Tree(ctx)
		switch {
		case c.Watch && ctx.Err() != nil:
			return nil //nolint:nilerr // an interrupt is how a watch ends
		case control.CodeOf(err) == control.CodeForbidden:
			return err
		case err == nil:
			warned = ""
		case err.Error() != warned:
			warned = err.Error()
			warn("no agents are shown: " + warned)
		}
		if !c.Watch {
			return finishObserving(snapshot, tree.Write, snapshot.Complete)
		}
		if err := printObserved(tree.NewLine(generation, sequence, snapshot), tree.WriteLine); err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}
