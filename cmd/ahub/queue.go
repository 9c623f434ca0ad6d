package main

import (
	"context"
	"fmt"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// recentSettled is how many settled rows the table shows unless asked for all.
const recentSettled = 20

type queueCmd struct {
	List    queueListCmd    `cmd:"" default:"withargs" help:"List deliveries, oldest first."`
	Show    queueShowCmd    `cmd:"" help:"Show one delivery with its messages."`
	Resolve queueResolveCmd `cmd:"" help:"Decide what becomes of a delivery that needs review or is still queued."`
}

type queueListCmd struct {
	format
	Peer peerName `help:"Only this peer's." placeholder:"NAME"`
	Open bool     `help:"Leave out the settled ones." xor:"extent"`
	All  bool     `help:"Show every settled one that is kept, as --json does." xor:"extent"`
}

func (*queueListCmd) Help() string {
	return `Examples:
  ahub queue
  ahub queue list --peer codex --open --json`
}

func (c *queueListCmd) Run(ctx context.Context, g *globals) error {
	list := control.ListQueue{Peer: c.Peer.id(), Open: c.Open}
	if !c.All && !c.JSON {
		list.Newest = recentSettled
	}
	journal, err := ask(ctx, g, list)
	if err != nil {
		return err
	}
	return show(c.format, journal.Rows, func() string { return console.Queue(journal.Rows, journal.Older, now()) })
}

type oneRow struct {
	format
	ID string `arg:"" help:"An id from ahub queue."`
}

type queueShowCmd struct{ oneRow }

func (*queueShowCmd) Help() string { return "Example:\n  ahub queue show ID" }

func (c *queueShowCmd) Run(ctx context.Context, g *globals) error {
	row, err := ask(ctx, g, control.ShowRow{Row: c.ID})
	if err != nil {
		return err
	}
	return show(c.format, row, func() string { return console.Row(row) })
}

type queueResolveCmd struct {
	oneRow
	Action   record.Action `required:"" enum:"completed,retry,discard" placeholder:"completed|retry|discard" help:"It was handled, send it again, or drop it."`
	Reason   string        `required:"" placeholder:"TEXT" help:"Why, for the journal."`
	Revision *uint64       `placeholder:"N" help:"Refuse if the delivery has changed since this revision. Default: its current one."`
}

func (*queueResolveCmd) Help() string {
	return `The hub never repeats a delivery that may have been handled. You decide.

Example:
  ahub queue resolve ID --action retry --reason 'codex died before it read this'`
}

func (c *queueResolveCmd) Run(ctx context.Context, g *globals) error {
	if c.Revision == nil {
		row, err := ask(ctx, g, control.ShowRow{Row: c.ID})
		if err != nil {
			return err
		}
		c.Revision = &row.Revision
	}
	resolved, err := ask(ctx, g, control.Resolve{Row: c.ID, Revision: *c.Revision, Action: c.Action, Reason: c.Reason})
	if err != nil {
		return err
	}
	return show(c.format, resolved, func() string {
		if resolved.Retry != "" {
			return fmt.Sprintf("%s is queued again as %s\n", resolved.Row, resolved.Retry)
		}
		return fmt.Sprintf("%s is %s\n", resolved.Row, resolved.State)
	})
}
