package daemon

import (
	"bytes"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"ahub/actors/hub"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
	"ahub/protocol/routing"
)

const (
	routingInterval = 3 * time.Second
	// timestampGrain is how long after a write another may leave a file's time as it was.
	timestampGrain = 2 * time.Second
)

// routingFile is routing.toml as the hub last saw it.
type routingFile struct {
	policy atomic.Pointer[routing.Policy]

	mu      sync.Mutex  // held until a change is in force, so that no request overtakes it
	settled os.FileInfo // nil if only reading the file can tell whether it has changed
	data    []byte
	fault   string
}

func (f *routingFile) load(p project.Project) (warnings []string, err error) {
	if f.data, err = p.ReadRouting(); err != nil {
		return nil, err
	}
	policy, warnings, err := routing.Parse(project.RoutingPath, f.data)
	f.policy.Store(policy)
	return warnings, err
}

func dependsOnRouting(command control.Command) bool {
	switch command.(type) {
	case control.Propose, control.TaskCommand, control.Remember, control.Explain, control.Dispatch:
		return true
	}
	return false
}

func (d *daemon) watchRouting(ctx context.Context) {
	for ticks := time.Tick(routingInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			d.refreshRouting()
		}
	}
}

// refreshRouting puts a changed file in force, and returns why the file is not, if it is not.
func (d *daemon) refreshRouting() (fault string) {
	f := &d.routing
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(d.project.ConfigFile(project.RoutingFile))
	if err == nil && f.settled != nil && os.SameFile(info, f.settled) && info.Size() == f.settled.Size() && info.ModTime().Equal(f.settled.ModTime()) {
		return f.fault
	}
	data, err := d.project.ReadRouting()
	if f.settled = nil; err == nil && info != nil && time.Since(info.ModTime()) > timestampGrain {
		f.settled = info
	}
	next := *f.policy.Load()
	switch {
	case err != nil:
		next.Unscreened = err.Error()
	case bytes.Equal(data, f.data) && f.fault == "":
		return ""
	default:
		next, err = d.reread(data)
	}
	was := f.fault
	if f.fault = ""; err != nil {
		f.fault = err.Error()
	}
	if f.fault != "" && f.fault != was {
		d.host.logf("ROUTING", "%s (the last good policy stays in force)", f.fault)
	}
	if f.fault == "" || next.Unscreened != f.policy.Load().Unscreened {
		f.policy.Store(&next)
		d.admit(hub.Reroute(&next))
		d.commits.Signal()
	}
	f.data = data
	return f.fault
}

func (d *daemon) reread(data []byte) (routing.Policy, error) {
	last := d.routing.policy.Load()
	policy, warnings, err := routing.Parse(project.RoutingPath, data)
	switch {
	case err != nil:
		return *last.Despite(data, err), err
	case len(data) == 0: // as it is for a moment while an editor saves it, or after a `git stash`
		policy.PII = last.PII
		d.host.logf("ROUTING", "%s is gone or empty; routing is the default, and the PII patterns stay as they were", project.RoutingPath)
	default:
		d.host.logf("ROUTING", "%s has changed, and is in force", project.RoutingPath)
	}
	for _, warning := range warnings {
		d.host.logf("ROUTING", "%s", warning)
	}
	return *policy, nil
}
