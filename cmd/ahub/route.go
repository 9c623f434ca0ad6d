package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ahub/actors/overlap"
	"ahub/cmd/ahub/internal/agent/claude"
	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

type routeCmd struct {
	Explain explainCmd `cmd:"" help:"Show who would get a task, and why."`
}

type explainCmd struct {
	format
	Task  []string     `arg:"" optional:"" help:"A task's number, or with --class the title of a new one."`
	Class record.Class `placeholder:"CLASS" help:"Explain a new task of this class."`
}

func (*explainCmd) Help() string {
	return `It changes nothing.

Examples:
  ahub route explain 3
  ahub route explain --class test Cover the parser`
}

func (c *explainCmd) Run(ctx context.Context, g *globals) error {
	question := control.Explain{Class: c.Class, Title: strings.Join(c.Task, " ")}
	if c.Class == "" {
		var number taskNumber
		if number.UnmarshalText([]byte(question.Title)) != nil {
			return errors.New("give a task's number, or --class and a title, as in `ahub route explain --class implement Add a flag`")
		}
		question = control.Explain{Task: envelope.TaskID(number)}
	}
	explained, err := ask(ctx, g, question)
	if err != nil {
		return err
	}
	return show(c.format, explained, func() string { return console.Lines(explained.Trace) })
}

type checkPathCmd struct {
	format
	File string   `arg:"" optional:"" help:"A file, which need not exist yet."`
	Hook bool     `help:"Act as a PreToolUse hook, for a Claude Code that ahub did not launch."`
	Peer peerName `placeholder:"PEER" help:"Leave out this peer's own tasks."`
}

func (*checkPathCmd) Help() string {
	return `Lists the open tasks that claim the file or have changed it. The exit status is 0 either way.

Example:
  ahub check-path src/date.go --peer codex`
}

func (c *checkPathCmd) Run(ctx context.Context, g *globals) error {
	if c.Hook {
		return c.answerHook(ctx, g)
	}
	if c.File == "" {
		return errors.New("name a file; see `ahub help check-path`")
	}
	path, err := filepath.Abs(c.File)
	if err != nil {
		return err
	}
	found, err := c.holders(ctx, g, project.RealPath(path))
	if err != nil {
		return err
	}
	return show(c.format, found.Holders, func() string { return console.Holders(c.File, found.Holders) })
}

// holders makes the path relative itself, since the hub knows only the work trees that have a peer.
func (c *checkPathCmd) holders(ctx context.Context, g *globals, path string) (control.Holders, error) {
	if p, err := g.project(); err == nil && p.Linked != "" {
		path = overlap.Relative(p.Linked, path)
	}
	return ask(ctx, g, control.CheckPath{Path: path, Peer: c.Peer.id()})
}

// answerHook prints nothing if the hub cannot say, so that the edit goes on.
func (c *checkPathCmd) answerHook(ctx context.Context, g *globals) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return emit(claude.AnswerEditHook(os.Stdin, func(path string) (control.Holders, error) {
		return c.holders(ctx, g, path)
	}))
}
