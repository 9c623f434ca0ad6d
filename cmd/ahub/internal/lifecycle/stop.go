package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
)

const shutdownLimit = 15 * time.Second

// Stop shuts the project's hub down and waits until it has gone. It reports whether there was one.
func Stop(ctx context.Context, p project.Project) (wasRunning bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, shutdownLimit)
	defer cancel()
	held, err := os.Open(p.StateFile(LockFile))
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer held.Close()
	// A hub that is still starting has the lock but no socket yet, so it is asked until it hears.
	for asked := false; syscall.Flock(int(held.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil; wasRunning = true {
		if !asked {
			err := client.Shutdown(ctx, p.Root)
			if control.CodeOf(err) == control.CodeForbidden || errors.Is(err, client.ErrUnreachable) {
				return true, err
			}
			asked = err == nil
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return true, fmt.Errorf("the hub has not stopped; its pid is in %s, and ending that process loses nothing", held.Name())
		}
	}
	return wasRunning, nil
}
