package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const quietPoll = 50 * time.Millisecond

// upgrade answers with the plan, after which the hub stops if a binary was named.
func (c *connection) upgrade(ctx context.Context, n uint64, request control.Upgrade) {
	d := c.daemon
	var err error
	if request.Binary != "" {
		err = d.fallQuiet(ctx, request)
	}
	plan := control.UpgradePlan{PID: os.Getpid(), Run: d.run, Version: build.Version(), Build: build.ID(), StoreFormat: record.Format}
	if err != nil {
		c.refuse(n, control.Refusef("%v", err))
		return
	}
	inventory, _ := d.inventory(false) // the next hub names any damage
	plan.Awaited, plan.Holdings = d.unquiet(), inventory.String()
	if c.reply(n, plan); request.Binary != "" {
		d.next.binary.Store(&request.Binary)
		d.shutdown()
	}
}

// fallQuiet leaves the hub as it was if it fails.
func (d *daemon) fallQuiet(ctx context.Context, request control.Upgrade) (err error) {
	if !d.next.claimed.CompareAndSwap(false, true) {
		return errors.New("another restart or upgrade is under way; wait for it, or interrupt it")
	}
	defer func() {
		if err != nil {
			d.admit(hub.Drain(false))
			d.host.logf("UPGRADE", "given up: %v", errors.Join(err, lifecycle.EndUpgrade(d.project)))
			d.next.claimed.Store(false)
		}
	}()
	if err := (lifecycle.Upgrade{Mode: d.next.mode}).Save(d.project); err != nil {
		return err
	}
	d.host.logf("UPGRADE", "no turn starts until %s has taken over", request.Binary)
	limit := time.After(time.Duration(request.WaitMs) * time.Millisecond)
	for {
		d.admit(hub.Drain(true))
		if err := errors.Join(d.engine.Drain(), d.faults.Hit(engine.FailDraining)); err != nil {
			return err
		}
		awaited := d.unquiet()
		if len(awaited) == 0 {
			return CheckSettings(d.project) // they may have changed during the wait
		}
		select {
		case <-time.After(quietPoll):
		case <-ctx.Done():
			return errors.New("the command was interrupted, or the hub was stopped")
		case <-limit:
			if request.Now {
				return CheckSettings(d.project)
			}
			return fmt.Errorf("the hub goes on as it was, since it still waited for %s; try again with a longer --wait, or with --now", strings.Join(awaited, ", "))
		}
	}
}

func (d *daemon) unquiet() (awaited []string) {
	_ = d.store.View(func(r engine.Reader) (err error) { // what cannot be read is not waited for
		awaited, err = view.Unquiet(r)
		return err
	})
	return awaited
}

func (d *daemon) inventory(withSettled bool) (inventory control.Inventory, err error) {
	err = d.store.View(func(r engine.Reader) (err error) {
		inventory, err = view.Inventory(r, withSettled)
		return err
	})
	return inventory, err
}

// leaveLegacy records what the stopped hub holds, for the next to verify.
func (d *daemon) leaveLegacy() error {
	left, err := d.inventory(false)
	if err != nil {
		return err
	}
	return lifecycle.Upgrade{Mode: d.next.mode, Left: &left}.Save(d.project)
}

// checkLegacy verifies an unfinished upgrade before this hub writes anything.
func (d *daemon) checkLegacy() (*lifecycle.Upgrade, error) {
	upgrade, err := lifecycle.UnfinishedUpgrade(d.project)
	if upgrade == nil {
		return nil, err
	}
	if err := errors.Join(d.faults.Hit(engine.FailStarting), d.verify(upgrade)); err != nil || upgrade.Left == nil {
		return upgrade, err
	}
	d.host.logf("UPGRADE", "verified %s", upgrade.Left)
	upgrade.Left = new(upgrade.Left.Lasting())
	return upgrade, upgrade.Save(d.project)
}

// acceptLegacy verifies it again once the actors have started, and before any client is served.
func (d *daemon) acceptLegacy(upgrade *lifecycle.Upgrade) error {
	if upgrade == nil {
		return nil
	}
	if err := errors.Join(d.verify(upgrade), d.faults.Hit(engine.FailVerified)); err != nil {
		return err
	}
	return lifecycle.EndUpgrade(d.project)
}

func (d *daemon) verify(upgrade *lifecycle.Upgrade) error {
	if upgrade.Left == nil {
		return nil // the old hub crashed first, so this is a start as after any crash
	}
	found, err := d.inventory(true)
	if missing := upgrade.Left.Missing(found); err == nil && len(missing) > 0 {
		err = fmt.Errorf("%d things that the last hub held are missing or changed, such as %s", len(missing), missing[0])
	}
	if err != nil {
		return fmt.Errorf("the upgrade cannot be verified: %w\nRun `ahub up` with the earlier ahub, or delete %s to go on with this one",
			err, d.project.StateFile(lifecycle.UpgradeFile))
	}
	return nil
}

// CheckSettings returns what would keep a hub from starting with the project's files as they are now.
func CheckSettings(p project.Project) error {
	_, _, configErr := p.LoadConfig()
	_, routingErr := new(routingFile).load(p)
	return errors.Join(configErr, routingErr)
}
