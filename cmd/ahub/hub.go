package main

import (
	"context"
	"fmt"
	"os"

	"ahub/cmd/ahub/internal/daemon"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

type upCmd struct {
	TurnFree   bool  `help:"Show owners of overlapping tasks each other's changes as they work, whatever the config says."`
	Unattended bool  `help:"Allow, once each, every action that would wait for your approval."`
	Foreground bool  `help:"Run the hub in this process, until Ctrl-C."`
	Failpoints bool  `help:"Turn failpoints on, and arm those in GO_FAILPOINTS. For testing."`
	Announce   bool  `hidden:""`
	Inherit    []int `hidden:""`

	Starter record.PeerKind `hidden:""`
}

func (upCmd) Help() string {
	return `Returns once the hub is ready, and does nothing if it already runs. No set-up is needed.

Examples:
  ahub up
  ahub up --turn-free
  GO_FAILPOINTS='commit/after=5*off->return("crash")' ahub up --failpoints`
}

func (c upCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("up")
	if err != nil {
		return err
	}
	options := daemon.Options{TurnFree: c.TurnFree, Unattended: c.Unattended, Starter: c.Starter, Inherit: c.Inherit, Listed: true}
	options.Ready = func(started lifecycle.Started) { printStarted(p.Root, started) }
	if c.Failpoints {
		options.Failpoints = new(os.Getenv("GO_FAILPOINTS"))
	}
	if !c.Foreground {
		return c.detach(ctx, p)
	}
	if len(c.Inherit) > 0 {
		options.Ready = func(lifecycle.Started) {} // whoever started the first binary may no longer listen
	}
	if !c.Announce {
		return daemon.Run(ctx, p, options)
	}
	announced := false
	options.Ready = func(started lifecycle.Started) {
		announced = true
		lifecycle.Announce(started, nil)
	}
	if err = daemon.Run(ctx, p, options); announced {
		return err
	}
	lifecycle.Announce(lifecycle.Started{}, err)
	return exitStatus(1)
}

func (c upCmd) detach(ctx context.Context, p project.Project) error {
	started, err := lifecycle.Ensure(ctx, p, lifecycle.Mode{TurnFree: c.TurnFree, Unattended: c.Unattended, Failpoints: c.Failpoints}.Flags()...)
	if err != nil {
		return err
	}
	if c.TurnFree && started.Coordination != config.TurnFree {
		return fmt.Errorf("the hub is already running in advisory mode (pid %d); to switch, run `ahub kill` and then `ahub up --turn-free`", started.PID)
	}
	if c.Unattended && !started.Unattended {
		return fmt.Errorf("the hub is already running and asks for approvals (pid %d); to switch, run `ahub kill` and then `ahub up --unattended`", started.PID)
	}
	if c.Failpoints && !started.Failpoints {
		return fmt.Errorf("the hub is already running without failpoints (pid %d); to turn them on, run `ahub kill` and then `ahub up --failpoints`", started.PID)
	}
	if c.Failpoints && started.Already && os.Getenv("GO_FAILPOINTS") != "" {
		warn("GO_FAILPOINTS is read only when the hub starts; arm the running one with `ahub fault set`")
	}
	if settings, _, err := p.LoadConfig(); err == nil && settings.Coordination == config.TurnFree && started.Coordination != config.TurnFree {
		warn("the config says turn-free, but the running hub is advisory; to switch, run `ahub restart`")
	}
	started.Warnings = append(started.Warnings, p.UnusedSettings()...)
	printStarted(p.Root, started)
	return nil
}

func printStarted(root string, started lifecycle.Started) {
	for _, warning := range started.Warnings {
		warn(warning)
	}
	if started.Unattended {
		warn("the hub is unattended: the agents that it runs edit files and run commands without asking")
	}
	state := "is up"
	if started.Already {
		state = "is already running"
	}
	if started.Coordination == config.TurnFree {
		state += " in turn-free mode"
	}
	fmt.Printf("The hub %s for %s (pid %d).\n", state, envelope.Printable(root), started.PID)
	if started.Failpoints {
		fmt.Println("Failpoints are on; `ahub fault list` shows them.")
	}
	if started.Crashed {
		fmt.Println("Its last run crashed. Nothing that it acknowledged is lost; `ahub status` names any delivery that needs review.")
	}
}

type killCmd struct{}

func (killCmd) Help() string {
	return `Ends the headless peers, then the hub. Queued mail and tasks stay stored, and agents in
terminals attach again after the next 'ahub up'.

Example:
  ahub kill`
}

func (killCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("kill")
	if err != nil {
		return err
	}
	wasRunning, err := lifecycle.Stop(ctx, p)
	switch {
	case err != nil:
	case wasRunning:
		fmt.Println("The hub has stopped.")
	default:
		fmt.Println("The hub is not running.")
	}
	return err
}
