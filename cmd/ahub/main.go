// Command ahub runs a hub for the coding agents of one project, and is its console.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"ahub/cmd/ahub/internal/console"
)

const description = `A hub that lets several coding agents work in one checkout.

To start, run each of these in a terminal of its own:
  ahub claude
  ahub codex
  ahub task propose 'Add a --quiet flag' --owner codex && ahub tail`

type cli struct {
	globals

	Up      upCmd      `cmd:"" group:"Hub" help:"Start the hub."`
	Kill    killCmd    `cmd:"" group:"Hub" help:"Stop the hub."`
	Restart restartCmd `cmd:"" group:"Hub" help:"Start the hub afresh once it is quiet, as after a change of its config."`
	Upgrade upgradeCmd `cmd:"" group:"Hub" help:"Have this binary take over from the running hub."`
	Backup  backupCmd  `cmd:"" group:"Hub" help:"Write the hub's state and events to a file."`
	Restore restoreCmd `cmd:"" group:"Hub" help:"Put a backup in the place of the hub's state."`
	Init    initCmd    `cmd:"" group:"Hub" help:"Write the config files, and instructions for agents in AGENTS.md."`
	Status  statusCmd  `cmd:"" group:"Hub" help:"Show what needs you, then the peers and the task counts."`
	UI      uiCmd      `cmd:"" group:"Hub" help:"Open the dashboard, or make a token for a program."`
	Console consoleCmd `cmd:"" group:"Hub" help:"Watch the hub in this terminal, send messages and answer approvals."`
	Demo    demoCmd    `cmd:"" group:"Hub" help:"Watch two scripted agents work in one file."`

	Projects   projectsCmd   `cmd:"" group:"This machine" help:"List your projects and their hubs."`
	Doctor     doctorCmd     `cmd:"" group:"This machine" help:"Check the hub, the agents and the settings, and say how to fix each fault."`
	Completion completionCmd `cmd:"" group:"This machine" help:"Print the completion script of bash, zsh or fish."`
	Uninstall  uninstallCmd  `cmd:"" group:"This machine" help:"Stop the hub, and remove from this project what 'init' and 'up' added."`

	Claude claudeCmd `cmd:"" group:"Agents" help:"Run Claude Code as a peer."`
	Codex  codexCmd  `cmd:"" group:"Agents" help:"Run Codex as a peer."`
	Pi     piCmd     `cmd:"" group:"Agents" help:"Run Pi as a peer."`
	ACP    acpCmd    `cmd:"" group:"Agents" help:"Run any agent of the Agent Client Protocol as a headless peer."`
	Kimi   kimiCmd   `cmd:"" group:"Agents" help:"Run Kimi as a headless peer."`
	Local  localCmd  `cmd:"" group:"Agents" help:"Run the local worker, on a model endpoint of your own."`
	MCP    mcpCmd    `cmd:"" group:"Agents" help:"Serve the hub's tools on stdio, which makes any MCP client a peer."`
	Pause  pauseCmd  `cmd:"" group:"Agents" help:"Hold a peer's mail."`
	Resume resumeCmd `cmd:"" group:"Agents" help:"Let a paused peer's mail flow again."`
	Stop   stopCmd   `cmd:"" group:"Agents" help:"End a headless peer."`
	Revive reviveCmd `cmd:"" group:"Agents" help:"Start a headless peer that died again, on its session."`
	Hook   hookCmd   `cmd:"" group:"Agents" help:"Answer a hook of Claude Code."`

	Permit permitCmd `cmd:"" group:"Guard rails" help:"Show and answer what waits for your approval."`
	Budget budgetCmd `cmd:"" group:"Guard rails" help:"Show and set quotas and execution budgets."`

	Say   sayCmd   `cmd:"" group:"Messages" help:"Send a message to some peers, or to all."`
	Tail  tailCmd  `cmd:"" group:"Messages" help:"Watch messages and the hub's notices as they come."`
	Queue queueCmd `cmd:"" group:"Messages" help:"List, show and resolve deliveries."`

	Board     boardCmd     `cmd:"" group:"Tasks" help:"List tasks."`
	Task      taskCmd      `cmd:"" group:"Tasks" help:"Propose, show and move tasks."`
	Review    reviewCmd    `cmd:"" group:"Tasks" help:"Give a verdict on a task in review."`
	Route     routeCmd     `cmd:"" group:"Tasks" help:"Explain who gets a task."`
	CheckPath checkPathCmd `cmd:"" group:"Tasks" help:"List the open tasks that claim or have changed a file."`
	Cohorts   cohortsCmd   `cmd:"" group:"Tasks" help:"List the owners of overlapping tasks, and what is held from them."`

	Remember rememberCmd `cmd:"" group:"Notes" help:"Save a note for every peer."`
	Recall   recallCmd   `cmd:"" group:"Notes" help:"Search the notes."`
	Ask      askCmd      `cmd:"" group:"Notes" help:"Have a model answer a question from the board, the notes and the log."`

	Turns  turnsCmd  `cmd:"" group:"History" help:"List the recent turns and the files that they changed."`
	Undo   undoCmd   `cmd:"" group:"History" help:"Put back what a turn changed."`
	Lost   lostCmd   `cmd:"" group:"History" help:"List and restore lines that an owner wrote and that vanished."`
	Logs   logsCmd   `cmd:"" group:"History" help:"Print the hub's log."`
	Report reportCmd `cmd:"" group:"History" help:"Sum up turns, usage, messages, tasks, approvals and quotas."`
	Export exportCmd `cmd:"" group:"History" help:"Print the hub's events as JSON lines."`

	Observe  observeCmd  `cmd:"" group:"Evidence" help:"Print a document about quotas, runs, agents or usage, for another program."`
	Contract contractCmd `cmd:"" group:"Evidence" help:"Check observation and workflow documents, and print their schemas."`

	Sim   simCmd   `cmd:"" group:"Testing" help:"Run the simulator."`
	Fault faultCmd `cmd:"" group:"Testing" help:"Inject errors, delays and crashes into a hub that was started with --failpoints."`

	Version versionCmd `cmd:"" group:"About" help:"Print the version."`
	Help    helpCmd    `cmd:"" group:"About" help:"Explain a command, with examples."`

	Candidates candidatesCmd `cmd:"" hidden:"" name:"__complete"`
	Keep       keepCmd       `cmd:"" hidden:""`
	Statusline statuslineCmd `cmd:"" hidden:""`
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
		fmt.Fprint(os.Stderr, "ahub: ", console.Hanging(err.Error()))
		if _, ok := errors.AsType[misuse](err); ok {
			os.Exit(int(exitMisuse))
		}
		os.Exit(1)
	}
}

func run(args []string) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	// The signals are never given back: each would wait for another thread, just before the exit.
	ctx, _ = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if len(args) == 0 {
		args = []string{"help"}
	} else if args[0] == "--version" {
		args[0] = "version"
	}
	commands, flags := grammarFor(args[0])
	parser, err := kong.New(commands,
		kong.Name("ahub"),
		kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true, WrapUpperBound: 110}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(flags),
	)
	if err != nil {
		return err
	}
	parsed, err := parser.Parse(args)
	if refusal, ok := errors.AsType[*kong.ParseError](err); ok {
		help := helpCommand(refusal.Context)
		if err = fmt.Errorf("%w\nsee `%s`", err, help); strings.HasPrefix(help, "ahub help observe") {
			return misuse{err}
		}
	}
	if err != nil {
		return err
	}
	return parsed.Run(parser)
}

// grammarFor leaves every other command out, since reading all their tags takes longer than most of them run.
func grammarFor(command string) (grammar any, flags *globals) {
	field, named := reflect.TypeFor[cli]().FieldByNameFunc(func(name string) bool {
		return strings.EqualFold(name, strings.ReplaceAll(command, "-", ""))
	})
	if _, isCommand := field.Tag.Lookup("cmd"); !named || !isCommand || command == "help" {
		whole := new(cli)
		return whole, &whole.globals
	}
	part := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "Flags", Type: reflect.TypeFor[globals](), Tag: `embed:""`}, field}))
	return part.Interface(), part.Elem().Field(0).Addr().Interface().(*globals)
}

func helpCommand(parsed *kong.Context) string {
	command := "ahub help"
	for _, step := range parsed.Path {
		if step.Command != nil {
			command += " " + step.Command.Name
		}
	}
	return command
}
