package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"ahub/cmd/ahub/internal/console"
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
	File string   `arg:"" help:"A file, which need not exist yet."`
	Peer peerName `placeholder:"PEER" help:"Leave out this peer's own tasks."`
}

func (*checkPathCmd) Help() string {
	return `Lists the open tasks that claim the file or have changed it. The exit status is 0 either way.

Example:
  ahub check-path src/date.go --peer codex`
}

func (c *checkPathCmd) Run(ctx context.Context, g *globals) error {
	path, err := filepath.Abs(c.File)
	if err != nil {
		return err
	}
	found, err := ask(ctx, g, control.CheckPath{Path: realPath(path), Peer: c.Peer.id()})
	if err != nil {
		return err
	}
	return show(c.format, found.Holders, func() string { return console.Holders(c.File, found.Holders) })
}

// realPath resolves the links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
