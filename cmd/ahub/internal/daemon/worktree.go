package daemon

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/jobs"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// startJobs reports whether the project is one that snapshots can be taken of.
func (d *daemon) startJobs(ctx context.Context, settings config.Config) (snapshots bool) {
	d.host.jobs = jobs.New(d.project.Root, settings.Local.Deny, func(owner msg.Address, job msg.Job, result msg.Message) {
		d.admitting.Lock() // a job may end before d.engine is set
		running := d.engine
		d.admitting.Unlock()
		if running != nil {
			d.admit(running.JobResult(owner, job, result))
		}
	})
	err := d.host.jobs.InGit(ctx)
	switch d.inGit = err == nil; {
	case err != nil:
		d.unrecorded = "the project was not in a git work tree when the hub started"
		d.host.logf("SNAPSHOT", "turns are not recorded, so there is no undo or task diff: %v", err)
	case !settings.Snapshots.Enabled:
		d.unrecorded = "snapshots.enabled is false"
	}
	return d.inGit
}

func (c *connection) taskDiff(ctx context.Context, n uint64, ask control.TaskDiff) {
	diff, err := c.daemon.taskDiff(ctx, c.caller, ask)
	if refusal, refused := errors.AsType[*control.Error](err); refused {
		c.refuse(n, refusal)
	} else if err != nil {
		c.refuse(n, control.Errorf(control.CodeStorage, "the store cannot be read: %v", err))
	} else {
		c.reply(n, diff)
	}
	c.daemon.trimmer.touch()
}

func (d *daemon) taskDiff(ctx context.Context, caller msg.Caller, ask control.TaskDiff) (control.Diff, error) {
	var turns []*record.TurnLog
	err := d.store.View(func(r engine.Reader) (err error) {
		turns, err = view.TaskTurns(r, ask.Task)
		return err
	})
	if err != nil {
		return control.Diff{}, err
	}
	if len(turns) == 0 && d.unrecorded != "" {
		return control.Diff{}, control.Refusef("turns are not recorded, since %s; read the task's files instead", d.unrecorded)
	}
	diff := d.host.jobs.Diff(ctx, turns, ask.MaxBytes)
	if caller.Role == control.RoleConsole {
		return diff, nil
	}
	d.refreshRouting()
	return view.ScreenDiff(diff, d.routing.policy.Load())
}

// uncommitted names the owners of dirty files, or none if git cannot say which those are.
func (d *daemon) uncommitted(ctx context.Context, caller msg.Caller) []control.Uncommitted {
	var holdings []view.Holding
	err := d.store.View(func(r engine.Reader) (err error) {
		holdings, err = view.Holdings(r)
		return err
	})
	if err != nil || len(holdings) == 0 || !d.inGit {
		return nil
	}
	byTree := map[string][]view.Holding{}
	for _, held := range holdings {
		byTree[held.Linked] = append(byTree[held.Linked], held)
	}
	var owned []control.Uncommitted
	for _, linked := range slices.Sorted(maps.Keys(byTree)) {
		owned = append(owned, d.uncommittedIn(ctx, caller, linked, byTree[linked])...)
	}
	return owned
}

func (d *daemon) uncommittedIn(ctx context.Context, caller msg.Caller, linked string, holdings []view.Holding) []control.Uncommitted {
	var dirty []string
	tree, err := d.host.jobs.Tree(ctx, linked)
	if err == nil {
		dirty, err = tree.Dirty(ctx, heldPaths(holdings)...)
	}
	if err != nil {
		d.host.logf("SNAPSHOT", "status cannot name the uncommitted files: %v", err)
		return nil
	}
	if caller.Role != control.RoleConsole {
		dirty = d.routing.policy.Load().Harmless(dirty)
	}
	return view.Uncommitted(holdings, dirty)
}

// heldPaths returns files and directories that take in all that is held.
func heldPaths(holdings []view.Holding) (paths []string) {
	for _, held := range holdings {
		paths = append(paths, held.Changed...)
		for _, claim := range held.Claims {
			if wild := strings.IndexAny(claim, "*?[{"); wild >= 0 {
				claim = path.Dir(claim[:wild])
			}
			paths = append(paths, claim)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
