package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/daemon"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// planLimit tells a suspended hub from a slow one.
const planLimit = 30 * time.Second

// takeOver is the flags and steps that restart and upgrade share.
type takeOver struct {
	DryRun bool          `help:"Only say what would happen."`
	Yes    bool          `help:"Do not ask."`
	Wait   time.Duration `default:"10m" placeholder:"TIME" help:"How long to wait for turns, approvals and checks (${default}). The hub then goes on as it was."`
	Now    bool          `help:"Do not wait for them. A running check is interrupted."`
}

type restartCmd struct{ takeOver }

func (restartCmd) Help() string {
	return `The hub starts no more turns, waits for those that run, and begins afresh with the same flags.
Agents stay attached, and nothing is lost.

Examples:
  ahub restart
  ahub restart --yes --wait 1m`
}

func (c restartCmd) Run(ctx context.Context, g *globals) error { return c.run(ctx, g, "restart") }

type upgradeCmd struct{ takeOver }

func (upgradeCmd) Help() string {
	return `Install the new ahub first, and run this with it. It is a restart in which the hub's process
becomes this binary. If it is interrupted, run it again.

Examples:
  ahub upgrade --dry-run
  ahub upgrade --yes`
}

func (c upgradeCmd) Run(ctx context.Context, g *globals) error { return c.run(ctx, g, "upgrade") }

func (c takeOver) run(ctx context.Context, g *globals, command string) error {
	p, err := g.projectOfPerson(command)
	if err != nil {
		return err
	}
	if err := daemon.CheckSettings(p); err != nil {
		return fmt.Errorf("%w\nThe hub would not start, so nothing has changed", err)
	}
	plan, err := askPlan(ctx, p)
	switch another := plan.Build != build.ID(); {
	case errors.Is(err, client.ErrNoHub):
		return c.resume(ctx, p)
	case err != nil:
		return err
	case command == "restart" && another:
		return fmt.Errorf("the hub runs %s, and this is %s; run `ahub upgrade` to switch", describeBuild(plan), thisBuild())
	case command == "upgrade" && !another:
		fmt.Printf("The hub already runs this build, %s.\n", thisBuild())
		return nil
	case plan.StoreFormat > record.Format:
		return record.CheckFormat(plan.StoreFormat)
	}
	fmt.Printf("The hub (pid %d) runs %s, and holds %s.\n", plan.PID, describeBuild(plan), plan.Holdings)
	if len(plan.Awaited) > 0 && !c.Now {
		fmt.Printf("It will start no turn, and wait up to %v for %s.\n", c.Wait, envelope.Printable(strings.Join(plan.Awaited, ", ")))
	}
	fmt.Printf("It will go on as %s.\n", thisBuild())
	if err := c.consent(ctx); err != nil || c.DryRun {
		return err
	}
	return c.handOver(ctx, p, plan.Run)
}

func (c takeOver) consent(ctx context.Context) error {
	if c.Yes || c.DryRun {
		return nil
	}
	return confirm(ctx, "Go ahead?")
}

func askPlan(ctx context.Context, p project.Project) (control.UpgradePlan, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, planLimit, errors.New("the hub does not answer; it may be suspended (see `ahub doctor`)"))
	defer cancel()
	plan, err := client.Unintroduced(ctx, p.Root, control.Upgrade{})
	if control.CodeOf(err) == control.CodeMalformed {
		err = errors.New("the running hub is too old to hand over; run `ahub kill` and then `ahub up`, which keeps its mail and tasks")
	}
	return plan, err
}

func describeBuild(plan control.UpgradePlan) string {
	return fmt.Sprintf("ahub %s (build %s)", plan.Version, plan.Build)
}

func thisBuild() string {
	return describeBuild(control.UpgradePlan{Version: build.Version(), Build: build.ID()})
}

func (c takeOver) handOver(ctx context.Context, p project.Project, run int) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	request := control.Upgrade{Binary: binary, WaitMs: c.Wait.Milliseconds(), Now: c.Now}
	if c.Now {
		request.WaitMs = 0
	}
	plan, err := client.Unintroduced(ctx, p.Root, request)
	if ctx.Err() != nil {
		return errors.New("interrupted; a hub that was still waiting goes on as it was")
	}
	for ; err == nil && plan.Run == run; time.Sleep(10 * time.Millisecond) { // the old hub may answer once more
		if plan, err = askPlan(ctx, p); errors.Is(err, client.ErrNoHub) && lifecycle.Held(p) {
			plan.Run, err = run, nil // it accepted this connection, and then stopped
		}
	}
	switch {
	case errors.Is(err, client.ErrNoHub):
		warn("the hub ended on the way, so it is started from here")
		c.Yes = true
		return c.resume(ctx, p)
	case err != nil:
		return err
	case plan.Build != build.ID():
		return fmt.Errorf("the hub could not run %s, and goes on as %s; %s says why", binary, describeBuild(plan), p.StateFile("stderr.log"))
	}
	fmt.Printf("The hub runs %s. Its mail, tasks, pauses and budgets are verified.\n", thisBuild())
	return nil
}

// resume is for a hub that is gone. Any start verifies an unfinished upgrade; this one has its flags too.
func (c takeOver) resume(ctx context.Context, p project.Project) error {
	upgrade, err := lifecycle.UnfinishedUpgrade(p)
	if err != nil {
		return err
	}
	state, flags := "The hub is not running", []string(nil)
	if upgrade != nil {
		state, flags = "An upgrade is unfinished", upgrade.Mode.Flags()
	}
	fmt.Printf("%s, so what is left is `%s`.\n", state, strings.Join(append([]string{"ahub up"}, flags...), " "))
	if err := c.consent(ctx); err != nil || c.DryRun {
		return err
	}
	started, err := lifecycle.Ensure(ctx, p, flags...)
	if err == nil {
		printStarted(p.Root, started)
	}
	return err
}
