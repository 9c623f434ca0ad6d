// Command cooperbench measures ahub's coordination on CooperBench's tasks.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"ahub/protocol/envelope"
)

const description = `Measures ahub's coordination on CooperBench's tasks. docs/cooperbench.md has the method.

A study is prepare, run, grade, and then ledger or report. replay tests the hub itself, with scripted agents.`

type cli struct {
	Replay replayCmd `cmd:"" help:"Play feature pairs through a real hub with scripted agents, and check what it tells them."`
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "cooperbench:", envelope.Printable(err.Error()))
		os.Exit(1)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser, err := kong.New(&cli{},
		kong.Name("cooperbench"),
		kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, WrapUpperBound: 110}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if err != nil {
		return err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w\nsee `cooperbench --help`", err)
	}
	return parsed.Run()
}
