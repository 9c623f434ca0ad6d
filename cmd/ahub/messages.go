package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

type sayCmd struct {
	format
	Words []string `arg:"" name:"text" passthrough:"all" help:"Any number of @peer, then the message. Flags go before it."`
}

func (*sayCmd) Help() string {
	return `Without @peer the message goes to every attached peer. It is important, so it reaches a peer at once, unless it starts with [STATUS] or [FYI].

Examples:
  ahub say the API is frozen until Friday
  ahub say @codex @claude 'leave go.mod alone'
  ahub say @codex '[STATUS] no hurry: the docs have a typo'`
}

func (c *sayCmd) Run(ctx context.Context, g *globals) error {
	send := control.Addressed(strings.TrimPrefix(strings.Join(c.Words, " "), "-- "))
	if send.Text == "" {
		return errors.New("there is nothing to say; write `ahub say [@peer...] TEXT`")
	}
	sent, err := ask(ctx, g, send)
	if err != nil {
		return err
	}
	return show(c.format, sent, func() string { return console.Hanging(sent.String()) })
}

type tailCmd struct{ format }

func (*tailCmd) Help() string {
	return `It starts with the recent entries, carries on when the hub restarts, and ends on Ctrl-C.

Examples:
  ahub tail
  ahub tail --json | jq -r '.message.body // .notice'`
}

func (c *tailCmd) Run(ctx context.Context, g *globals) error {
	if _, err := g.projectOfPerson("tail"); err != nil {
		return err
	}
	hub, err := g.dial(ctx)
	if err != nil {
		return err
	}
	defer hub.Close()
	for next := (control.Tail{}); ; {
		feed, err := client.Await(ctx, hub, next)
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil
		}
		if err != nil {
			return err
		}
		if next.After == 0 {
			if feed.Entries, err = withOpenApprovals(ctx, hub, feed.Entries); err != nil {
				return err
			}
		}
		if err := c.print(withGaps(feed, next.Run)); err != nil {
			return err
		}
		next = control.Tail{Run: feed.Run, After: feed.Cursor}
	}
}

// withOpenApprovals ends the history with the requests that still wait, however old they are.
func withOpenApprovals(ctx context.Context, hub *client.Client, history []control.Entry) ([]control.Entry, error) {
	for i := range history {
		history[i].Approval = nil
	}
	open, err := client.Do(ctx, hub, control.ListApprovals{})
	for _, request := range open.Approvals {
		history = append(history, control.Entry{At: now(), Notice: "an approval waits", Approval: request.Public()})
	}
	return history, err
}

// withGaps returns the feed's entries, after a notice for anything that was missed before them.
func withGaps(feed control.Feed, lastRun int) []control.Entry {
	var gaps []control.Entry
	if lastRun != 0 && feed.Run != lastRun {
		gaps = append(gaps, control.Entry{At: now(), Notice: "the hub restarted"})
	}
	if feed.Skipped > 0 {
		gaps = append(gaps, control.Entry{At: now(), Notice: fmt.Sprintf("%d entries went by too fast to show; see `ahub logs`", feed.Skipped)})
	}
	return append(gaps, feed.Entries...)
}

func (c *tailCmd) print(entries []control.Entry) error {
	var out strings.Builder
	for _, entry := range entries {
		if !c.JSON {
			out.WriteString(console.Entry(entry))
			continue
		}
		line, err := codec.Marshal(entry)
		if err != nil {
			return err
		}
		out.WriteString(console.JSON(line))
	}
	return emit(out.String())
}
