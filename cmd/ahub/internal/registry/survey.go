package registry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// answerLimit keeps a suspended hub from holding up the news of the others.
const answerLimit = 3 * time.Second

var errSilent = fmt.Errorf("the hub did not answer within %s, and may be suspended", answerLimit)

// State is how a project's hub is.
type State string

// The states of a project.
const (
	Running     State = "running"
	Stopped     State = "stopped"
	Missing     State = "missing" // its root is gone
	Silent      State = "silent"
	Unreachable State = "unreachable" // its hub refuses this program, or its socket cannot be used
)

// Report is a project as it is now.
type Report struct {
	ID      ID              `json:"id"`
	Root    string          `json:"root"`
	State   State           `json:"state"`
	Problem string          `json:"problem,omitzero"` // why it is silent or unreachable
	Status  *control.Status `json:"status,omitzero"`  // if it is running
}

// Attached counts the peers that are not offline.
func (r Report) Attached() (n int) {
	if r.Status == nil {
		return 0
	}
	for _, peer := range r.Status.Peers {
		if peer.State != record.Offline {
			n++
		}
	}
	return n
}

// Survey asks the hubs of all projects at once.
func Survey(ctx context.Context) ([]Report, error) {
	entries, err := List()
	reports := make([]Report, len(entries))
	var asking sync.WaitGroup
	for i, entry := range entries {
		asking.Go(func() { reports[i] = Probe(ctx, entry.Project()) })
	}
	asking.Wait()
	return reports, errors.Join(err, ctx.Err())
}

// Probe finds out how the hub of p is.
func Probe(ctx context.Context, p project.Project) Report {
	report := Report{ID: IDOf(p), Root: p.Root}
	status, err := Ask(ctx, p, control.GetStatus{})
	_, rootErr := os.Stat(p.Root)
	switch {
	case err == nil:
		report.State, report.Status = Running, &status
	case errors.Is(rootErr, fs.ErrNotExist):
		report.State = Missing
	case errors.Is(err, client.ErrNoHub):
		report.State = Stopped
	case errors.Is(err, errSilent):
		report.State, report.Problem = Silent, err.Error()
	default:
		report.State, report.Problem = Unreachable, err.Error()
	}
	return report
}

// Ask gives the hub of p one command as the console, and waits only briefly.
func Ask[R control.Result](ctx context.Context, p project.Project, command control.For[R]) (R, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, errSilent)
	defer cancel()
	hub, err := client.Dial(ctx, p.Root, control.Hello{Role: control.RoleConsole})
	if err != nil {
		var none R
		return none, err
	}
	defer hub.Close()
	return client.Do(ctx, hub, command)
}
