package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/history"
	"ahub/cmd/ahub/internal/report"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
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
	err = history.EachLine(p.LogFile(), time.Time{}, func(line []byte) error {
		lines++
		_, err := out.WriteString(envelope.Printable(string(line)))
		return errors.Join(err, ctx.Err())
	})
	if err == nil && lines == 0 {
		warn("there is no log yet in " + p.Root + "; `ahub up` starts one")
	}
	return errors.Join(err, out.Flush())
}

// period is the flag of the commands that read events.
type period struct {
	Since string `placeholder:"WHEN" help:"Only events from then on: a span such as 7d, 24h or 90m, or an ISO date or time."`
}

func (p period) start() (since time.Time, err error) {
	if p.Since == "" {
		return since, nil
	}
	if since, err = history.ParseSince(p.Since, time.Now()); err != nil {
		err = fmt.Errorf("--since: %w", err)
	}
	return since, err
}

type exportCmd struct {
	period
	JSON bool `hidden:""` // the output is JSON either way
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
	since, err := c.start()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	damaged, err := history.EachEvent(ctx, p.EventFile(), since, func(_ event.Header, line []byte) error {
		_, err := out.Write(line)
		return err
	})
	if damaged > 0 {
		warn(fmt.Sprintf("damaged lines skipped in %s and its rotations: %d", p.EventFile(), damaged))
	}
	return errors.Join(err, out.Flush())
}

type reportCmd struct {
	period
	format
}

func (*reportCmd) Help() string {
	return `It reads the event files, so the hub need not run. What no provider reported is unknown, and null in JSON.

Examples:
  ahub report --since 7d
  ahub report --json | jq '.usage[] | {peer, source, outputTokens}'`
}

func (c *reportCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("report")
	if err != nil {
		return err
	}
	since, err := c.start()
	if err != nil {
		return err
	}
	summary, err := report.Read(ctx, p.EventFile(), since)
	if err != nil {
		return err
	}
	return show(c.format, summary, func() string { return console.Report(summary) })
}
