package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"ahub/cmd/ahub/internal/build"
	"ahub/protocol/control"
)

type versionCmd struct{ format }

func (*versionCmd) Help() string { return "Example:\n  ahub version --json" }

func (c *versionCmd) Run() error {
	about := struct {
		Version  string `json:"version"`
		Protocol int    `json:"protocol"`
	}{build.Version(), control.Version}
	return show(c.format, about, func() string { return fmt.Sprintf("ahub %s (protocol %d)\n", about.Version, about.Protocol) })
}

type helpCmd struct {
	Command []string `arg:"" optional:"" help:"The command to explain."`
}

func (*helpCmd) Help() string { return "Example:\n  ahub help task propose" }

func (c *helpCmd) Run(parser *kong.Kong) error {
	traced, err := kong.Trace(parser, c.Command)
	if err != nil {
		return err
	}
	if traced.Error != nil {
		return fmt.Errorf("%w; `ahub help` lists the commands", traced.Error)
	}
	// Without the default subcommand that kong adds, so that `ahub help queue` shows them all.
	traced.Path = traced.Path[:min(len(traced.Path), 1+len(c.Command))]
	return traced.PrintUsage(false)
}
