package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"ahub/cmd/ahub/internal/history"
	"ahub/protocol/envelope"
)

type logsCmd struct {
	Follow bool `short:"f" help:"Print the last few lines, then each new one until Ctrl-C."`
}

func (*logsCmd) Help() string { return "Examples:\n  ahub logs | less\n  ahub logs -f" }

func (c *logsCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("logs")
	if err != nil {
		return err
	}
	if c.Follow {
		return history.Follow(ctx, p.LogFile(), func(line []byte) error { return emit(envelope.Printable(string(line))) })
	}
	out, lines := bufio.NewWriter(os.Stdout), 0
	err = history.EachLine(p.LogFile(), func(line []byte) error {
		lines++
		_, err := out.WriteString(envelope.Printable(string(line)))
		return errors.Join(err, ctx.Err())
	})
	if err == nil && lines == 0 {
		warn("there is no log yet in " + p.Root + "; `ahub up` starts one")
	}
	return errors.Join(err, out.Flush())
}

type exportCmd struct {
	Since string `placeholder:"WHEN" help:"Only events from then on: a span such as 7d, 24h or 90m, or an ISO date or time."`
	JSON  bool   `hidden:""` // the output is JSON either way
}

func (*exportCmd) Help() string {
	return `It reads the event files, so the hub need not run. No event holds the text of a message or a task.

Examples:
  ahub export > events.jsonl
  ahub export --since 24h | jq 'select(.type == "task")'`
}

func (c *exportCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("export")
	if err != nil {
		return err
	}
	var since time.Time
	if c.Since != "" {
		if since, err = history.ParseSince(c.Since, time.Now()); err != nil {
			return fmt.Errorf("--since: %w", err)
		}
	}
	out := bufio.NewWriter(os.Stdout)
	damaged, err := history.EachEvent(p.EventFile(), since, func(line []byte) error {
		_, err := out.Write(line)
		return errors.Join(err, ctx.Err())
	})
	if damaged > 0 {
		warn(fmt.Sprintf("damaged lines skipped in %s and its rotations: %d", p.EventFile(), damaged))
	}
	return errors.Join(err, out.Flush())
}
