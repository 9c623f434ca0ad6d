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
	Propose proposeCmd  `cmd:"" help:"Put a task on the board."`
	List    boardCmd    `cmd:"" help:"List tasks, as ahub board does."`
	Show    taskShowCmd `cmd:"" help:"Show one task with its history."`
	Accept  acceptCmd   `cmd:"" help:"Start a task, for its owner."`
	Decline declineCmd  `cmd:"" help:"Give a task back, for its owner."`
	Done    doneCmd     `cmd:"" help:"Report a task finished, for its owner."`
	Cancel  cancelCmd   `cmd:"" help:"End a task for good."`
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
}

func (*boardCmd) Help() string { return "Examples:\n  ahub board\n  ahub board in_review --json" }

func (c *boardCmd) Run(ctx context.Context, g *globals) error {
	board, err := ask(ctx, g, control.ListTasks{State: c.State})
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
	Path   []string     `placeholder:"PATH" sep:"none" help:"A file or directory that it concerns. Repeat for more."`
	Detail string       `placeholder:"TEXT" help:"What to do, and how to tell that it is done."`
}

func (*proposeCmd) Help() string {
	return `Examples:
  ahub task propose implement 'Add a --quiet flag' --owner codex --path cmd/run.go
  ahub task propose --class test 'Cover the parser' --owner claude --detail 'Include empty input.'`
}

func (c *proposeCmd) Run(ctx context.Context, g *globals) error {
	if first := record.Class(c.Title[0]); c.Class == "" && len(c.Title) > 1 && slices.Contains(record.Classes, first) {
		c.Class, c.Title = first, c.Title[1:]
	}
	return changeTask(ctx, g, c.format, control.Propose{
		Title: strings.Join(c.Title, " "), Detail: c.Detail, Class: c.Class, Owner: c.Owner.id(), Refs: record.Refs{Paths: c.Path},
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
	Path []string `placeholder:"PATH" sep:"none" help:"A path of the plan, which replaces the old plan. Repeat for more."`
}

func (*acceptCmd) Help() string { return "Example:\n  ahub task accept 3 --path cmd/run.go" }

func (c *acceptCmd) Run(ctx context.Context, g *globals) error {
	return changeTask(ctx, g, c.format, control.Accept{Task: c.id(), Plan: record.Plan{Paths: c.Path}})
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
