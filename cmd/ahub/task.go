package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

type taskCmd struct {
	Propose  proposeCmd  `cmd:"" help:"Put a task on the board."`
	List     boardCmd    `cmd:"" help:"List tasks, as ahub board does."`
	Show     taskShowCmd `cmd:"" help:"Show one task with its history."`
	Diff     taskDiffCmd `cmd:"" help:"Show what a task's turns changed."`
	Accept   acceptCmd   `cmd:"" help:"Start a task, for its owner."`
	Decline  declineCmd  `cmd:"" help:"Give a task back, for its owner."`
	Done     doneCmd     `cmd:"" help:"Report a task finished, for its owner."`
	Assign   assignCmd   `cmd:"" help:"Give an open task to a peer."`
	Escalate escalateCmd `cmd:"" help:"Move an open task on from its owner."`
	Cancel   cancelCmd   `cmd:"" help:"End a task for good."`
}

// taskNumber is a task as a person types it.
type taskNumber envelope.TaskID

func (n *taskNumber) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(strings.TrimPrefix(string(text), "#"))
	if err != nil || number < 1 {
		return fmt.Errorf("%q is not a task's number; `ahub board` lists them", text)
	}
	*n = taskNumber(number)
	return nil
}

type oneTask struct {
	format
	ID taskNumber `arg:"" help:"The task's number."`
}

func (t oneTask) id() envelope.TaskID { return envelope.TaskID(t.ID) }

func changeTask(ctx context.Context, g *globals, f format, command control.For[control.TaskResult]) error {
	changed, err := ask(ctx, g, command)
	if err != nil {
		return err
	}
	return show(f, changed, func() string { return console.Hanging(changed.Text) })
}

type boardCmd struct {
	format
	State record.TaskState `arg:"" optional:"" help:"Only tasks in this state: proposed, in_progress, in_review, changes_requested, approved or cancelled."`
	Ready bool             `help:"Only proposed tasks that wait for no other."`
}

func (*boardCmd) Help() string {
	return "Examples:\n  ahub board\n  ahub board --ready\n  ahub board in_review --json"
}

func (c *boardCmd) Run(ctx context.Context, g *globals) error {
	board, err := ask(ctx, g, control.ListTasks{State: c.State, Ready: c.Ready})
	if err != nil {
		return err
	}
	return show(c.format, board.Tasks, func() string { return console.Board(board.Tasks, now()) })
}

type proposeCmd struct {
	format
	Title  []string     `arg:"" help:"One line. A class may come before it."`
	Class  record.Class `placeholder:"CLASS" help:"One of plan, implement (the default), bulk_edit, test, review, summarize and triage."`
	Owner  peerName     `placeholder:"PEER" help:"The peer to offer it to."`
	Path   []string     `placeholder:"PATH" sep:"none" help:"A file, directory or glob that it concerns. Repeat for more."`
	Detail string       `placeholder:"TEXT" help:"What to do, and how to tell that it is done."`
	After  []taskNumber `placeholder:"ID" help:"A task that must be approved first. Repeat for more."`
	Urgent bool         `help:"Mark it as urgent in its offer and in listings."`
}

func (*proposeCmd) Help() string {
	return `Examples:
  ahub task propose implement 'Add a --quiet flag' --owner codex --path cmd/run.go
  ahub task propose --class test 'Cover the parser' --owner claude --detail 'Include empty input.'
  ahub task propose 'Document the flag' --after 1`
}

func (c *proposeCmd) Run(ctx context.Context, g *globals) error {
	if first := record.Class(c.Title[0]); c.Class == "" && slices.Contains(record.Classes, first) {
		if len(c.Title) == 1 {
			return fmt.Errorf("%s is a class, and the title is missing; add one, as in `ahub task propose %[1]s 'What to do'`", first)
		}
		c.Class, c.Title = first, c.Title[1:]
	}
	var after []envelope.TaskID
	for _, number := range c.After {
		after = append(after, envelope.TaskID(number))
	}
	return changeTask(ctx, g, c.format, control.Propose{
		Title: strings.Join(c.Title, " "), Detail: c.Detail, Class: c.Class, Owner: c.Owner.id(), Refs: record.Refs{Paths: c.Path},
		After: after, Urgent: c.Urgent,
	})
}

type taskShowCmd struct{ oneTask }

func (*taskShowCmd) Help() string { return "Example:\n  ahub task show 3" }

func (c *taskShowCmd) Run(ctx context.Context, g *globals) error {
	task, err := ask(ctx, g, control.ShowTask{Task: c.id()})
	if err != nil {
		return err
	}
	return show(c.format, task, func() string { return console.Task(task) })
}

type acceptCmd struct {
	oneTask
	Path           []string `placeholder:"PATH" sep:"none" help:"A file, directory or glob that will change."`
	Symbol         []string `placeholder:"NAME" sep:"none" help:"A function or type that will change."`
	Signature      []string `placeholder:"TEXT" sep:"none" help:"A signature as it will be."`
	InsertionPoint []string `placeholder:"TEXT" sep:"none" help:"Where new code will go."`
}

func (*acceptCmd) Help() string {
	return "The flags can be repeated. Together they replace the task's plan.\n\nExample:\n  ahub task accept 3 --path cmd/run.go --symbol Run"
}

func (c *acceptCmd) Run(ctx context.Context, g *globals) error {
	plan := record.Plan{Paths: c.Path, Symbols: c.Symbol, Signatures: c.Signature, InsertionPoints: c.InsertionPoint}
	return changeTask(ctx, g, c.format, control.Accept{Task: c.id(), Plan: plan})
}

type reasoned struct {
	oneTask
	Reason []string `arg:"" optional:"" help:"Why, for the task's history."`
}

type declineCmd struct{ reasoned }

func (*declineCmd) Help() string { return "Example:\n  ahub task decline 3 needs a browser" }

func (c *declineCmd) Run(ctx context.Context, g *globals) error {
	return changeTask(ctx, g, c.format, control.Decline{Task: c.id(), Reason: strings.Join(c.Reason, " ")})
}

type cancelCmd struct{ reasoned }

func (*cancelCmd) Help() string { return "Example:\n  ahub task cancel 3 no longer needed" }

func (c *cancelCmd) Run(ctx context.Context, g *globals) error {
	return changeTask(ctx, g, c.format, control.Cancel{Task: c.id(), Reason: strings.Join(c.Reason, " ")})
}

type doneCmd struct {
	oneTask
	Summary []string `arg:"" help:"What changed, and how it was checked."`
	Path    []string `placeholder:"PATH" sep:"none" help:"A path that changed. Repeat for more."`
}

func (*doneCmd) Help() string {
	return "Example:\n  ahub task done 3 'Added the flag; tests pass' --path cmd/run.go"
}

func (c *doneCmd) Run(ctx context.Context, g *globals) error {
	return changeTask(ctx, g, c.format, control.Finish{Task: c.id(), Summary: strings.Join(c.Summary, " "), Refs: record.Refs{Paths: c.Path}})
}

type reviewCmd struct {
	oneTask
	Verdict string   `arg:"" help:"approved or changes_requested."`
	Note    []string `arg:"" optional:"" help:"Why, or what to change."`
	Unmet   []string `placeholder:"ITEM" sep:"none" help:"A requirement that is not met. Repeat for more."`
}

func (*reviewCmd) Help() string {
	return `Examples:
  ahub review 3 approved
  ahub review 3 changes_requested 'Almost there' --unmet 'no test for empty input'`
}

func (c *reviewCmd) Run(ctx context.Context, g *globals) error {
	return changeTask(ctx, g, c.format, control.Review{Task: c.id(), Verdict: c.Verdict, Note: strings.Join(c.Note, " "), Unmet: c.Unmet})
}

type assignCmd struct {
	oneTask
	onePeer
}

func (*assignCmd) Help() string {
	return "Its former owner is told to stop.\n\nExample:\n  ahub task assign 3 codex"
}

func (c *assignCmd) Run(ctx context.Context, g *globals) error {
	return changeTask(ctx, g, c.format, control.Assign{Task: c.id(), Peer: c.Peer.id()})
}

type escalateCmd struct{ oneTask }

func (*escalateCmd) Help() string {
	return "The new owner comes from the class's escalate_to in routing.toml, or else is any other peer.\n\nExample:\n  ahub task escalate 3"
}

func (c *escalateCmd) Run(ctx context.Context, g *globals) error {
	return changeTask(ctx, g, c.format, control.Escalate{Task: c.id()})
}
