// Command ahub runs a hub for the coding agents of one project, and is its console.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"ahub/protocol/envelope"
)

type cli struct {
	globals

	Keep keepCmd `cmd:"" hidden:""`
}

// exitStatus is an error that sets the exit status and prints nothing.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	err := run(os.Args[1:])
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ahub:", envelope.Printable(err.Error()))
		os.Exit(1)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var commands cli
	parser, err := kong.New(&commands,
		kong.Name("ahub"),
		kong.Description("A hub that lets several coding agents work in one checkout."),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(&commands.globals),
	)
	if err != nil {
		return err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return err
	}
	return parsed.Run()
}
