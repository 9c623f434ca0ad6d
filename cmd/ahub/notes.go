package main

import (
	"context"
	"strings"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

type rememberCmd struct {
	format
	Text  []string        `arg:"" help:"What the team should know."`
	Kind  record.NoteKind `placeholder:"KIND" help:"One of decision, finding (the default), contract and fail."`
	Title string          `placeholder:"TEXT" help:"One line."`
	Task  taskNumber      `placeholder:"ID" help:"The task that it is about."`
}

func (*rememberCmd) Help() string {
	return `Peers see the note with their next mail, and in the offers of tasks that it bears on. It wakes nobody.

Example:
  ahub remember --kind decision 'Dates are stored in UTC'`
}

func (c *rememberCmd) Run(ctx context.Context, g *globals) error {
	saved, err := ask(ctx, g, control.Remember{Text: strings.Join(c.Text, " "), Title: c.Title, Kind: c.Kind, Task: envelope.TaskID(c.Task)})
	if err != nil {
		return err
	}
	return show(c.format, saved, func() string { return console.Hanging(saved.Text) })
}

type recallCmd struct {
	format
	Words []string `arg:"" optional:"" help:"What to look for. Without words, the newest notes."`
	Limit uint16   `default:"10" placeholder:"N" help:"How many to show: 10 by default, and 100 at most."`
}

func (*recallCmd) Help() string {
	return `Searches the notes, and the summaries and verdicts of tasks. Those with more of the words come first.

Example:
  ahub recall dates utc`
}

func (c *recallCmd) Run(ctx context.Context, g *globals) error {
	found, err := ask(ctx, g, control.Recall{Query: strings.Join(c.Words, " "), Limit: int(c.Limit)})
	if err != nil {
		return err
	}
	return show(c.format, found.Notes, func() string { return console.Notes(found.Notes) })
}
