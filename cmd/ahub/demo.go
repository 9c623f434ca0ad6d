package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"ahub/cmd/ahub/internal/demo"
)

const (
	// readingPace gives a person time to follow each scene.
	readingPace = 1200 * time.Millisecond
	interrupted = exitStatus(128 + syscall.SIGINT)
)

type demoCmd struct {
	UI bool `help:"Show it in the dashboard too, and keep that open until Ctrl-C."`
}

func (*demoCmd) Help() string {
	return `It runs a real hub in a temporary git repository, needs no account or network, and leaves nothing behind.

Examples:
  ahub demo
  ahub demo --ui`
}

func (c *demoCmd) Run(ctx context.Context, g *globals) error {
	if _, err := g.projectOfPerson("demo"); err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // `ahub demo | head` must clean up too
	var options demo.Options
	if c.UI {
		options.ShowDashboard = offerLink
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		options.Pace = readingPace
	}
	err := demo.Run(ctx, os.Stdout, options)
	if err != nil && ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo was interrupted.")
		return interrupted
	}
	return err
}
