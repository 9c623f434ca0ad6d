package main

import (
	"context"
	"errors"
	"os"

	"golang.org/x/term"

	"ahub/cmd/ahub/internal/tui"
)

type consoleCmd struct{}

func (*consoleCmd) Help() string {
	return `Type a message and press Enter; start it with @peer to choose who gets it. Ctrl-R opens what waits for your approval, Tab changes the view, and Ctrl-C leaves.

Example:
  ahub console`
}

func (*consoleCmd) Run(ctx context.Context, g *globals) error {
	if _, err := g.projectOfPerson("console"); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("`ahub console` needs a terminal; in a pipe or a script, use `ahub status` or `ahub tail`")
	}
	hub, err := g.dial(ctx)
	if err != nil {
		return err
	}
	defer hub.Close()
	return tui.Run(ctx, hub)
}
