package main

import (
	"context"
	"errors"
	"fmt"

	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/registry"
	"ahub/cmd/ahub/internal/seat"
	"ahub/cmd/ahub/internal/setup"
	"ahub/protocol/envelope"
)

type uninstallCmd struct {
	Purge bool `help:"Delete the state too: every message, task, note, turn and log, and any backup kept there."`
}

func (*uninstallCmd) Help() string {
	return `It stops the hub, takes the project off 'ahub projects', and removes what 'ahub init' wrote. Your own text and any settings file that you changed stay. So does the ahub program.

Examples:
  ahub uninstall
  ahub uninstall --purge`
}

func (c *uninstallCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("uninstall")
	if err != nil {
		return err
	}
	if p.Linked != "" {
		if c.Purge {
			return fmt.Errorf("the hub and its state are those of every worktree; to delete them, run this in %s", p.Root)
		}
		defer fmt.Printf("The hub is that of every worktree, and stays. To remove it, run this in %s.\n", envelope.Printable(p.Root))
		return errors.Join(printOutcomes(setup.StripWorkTree(p))...)
	}
	if wasRunning, err := lifecycle.Stop(ctx, p); err != nil {
		return err
	} else if wasRunning {
		fmt.Println("The hub has stopped.")
	}
	// Holding the lock keeps a new hub out of a state that is being deleted.
	if held, err := lifecycle.Lock(p); errors.Is(err, lifecycle.ErrRunning) {
		return err
	} else if err == nil {
		defer held.Close()
	}
	launches, _ := seat.NewShelf(p).List() // only for the warning
	for _, launch := range launches {
		if launch.End.At == 0 && launch.Launcher.Runs() {
			warn(fmt.Sprintf("%s still runs, now without a hub (pid %d); close it yourself", launch.Peer, launch.Launcher.PID))
		}
	}
	outcomes := setup.Uninstall(p, c.Purge)
	if entry, err := registry.Lookup(registry.IDOf(p)); err == nil {
		outcomes = append(outcomes, setup.Outcome{File: "its entry in `ahub projects`", Action: "removed", Problem: entry.Remove()})
	}
	if len(outcomes) == 0 {
		return emit("There is nothing to remove.\n")
	}
	return errors.Join(printOutcomes(outcomes)...)
}
