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

type demoCmd struct{}

func (*demoCmd) Help() string {
	return `It runs a real hub in a temporary git repository, needs no account or network, and leaves nothing behind.

Example:
  ahub demo`
}

func (*demoCmd) Run(ctx context.Context, g *globals) error {
	if _, err := g.projectOfPerson("demo"); err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // `ahub demo | head` must clean up too
	var pace time.Duration
	if term.IsTerminal(int(os.Stdout.Fd())) {
		pace = readingPace
	}
	err := demo.Run(ctx, os.Stdout, pace)
	if err != nil && ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo was interrupted.")
		return interrupted
	}
	return err
}
