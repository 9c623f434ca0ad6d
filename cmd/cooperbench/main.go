// Command cooperbench measures ahub's coordination on CooperBench's tasks.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/manifest"
)

const description = `Measures ahub's coordination on CooperBench's tasks. docs/cooperbench.md has the method.

A study is prepare, run, grade, and then ledger or report. replay tests the hub itself, with scripted agents.`

type cli struct {
	Manifest manifestCmd `cmd:"" help:"Print a manifest that pins some pairs of the dataset."`
	Prepare  prepareCmd  `cmd:"" help:"Check a manifest's inputs, and make a private run directory."`
	Run      runCmd      `cmd:"" help:"Have Claude Code and Codex attempt cases, in every arm."`
	Grade    gradeCmd    `cmd:"" help:"Run the hidden tests on the controls and on each attempt."`
	Ledger   ledgerCmd   `cmd:"" help:"Measure the attempts of one or several runs."`
	Report   reportCmd   `cmd:"" help:"Compare the arms, in a form that can be published."`
	Drive    driveCmd    `cmd:"" hidden:""`
	Replay   replayCmd   `cmd:"" help:"Play feature pairs through a real hub with scripted agents, and check what it tells them."`
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "cooperbench:", envelope.Printable(err.Error()))
		os.Exit(1)
	}
}

// say prints a line, in which text from a file stays text.
func say(format string, args ...any) { fmt.Println(envelope.Printable(fmt.Sprintf(format, args...))) }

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
		kong.Vars{"manifests": strings.Join(manifest.Shipped(), ", ")},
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
