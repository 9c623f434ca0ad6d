// Package lifecycle starts and stops the process of a hub, and keeps a project to one of them.
package lifecycle

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
)

// LockFile is in the state directory.
const LockFile = locate.LockName

// Lock makes this process the project's only hub until it ends. The kernel frees the lock
// whichever way that happens, so a crash leaves nothing to clean up.
func Lock(p project.Project) (*os.File, error) {
	file, err := os.OpenFile(p.StateFile(LockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrRunning
		}
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	// The pid is for a person to read; nothing is signalled on its word.
	_ = file.Truncate(0)
	_, _ = fmt.Fprintln(file, os.Getpid())
	return file, nil
}

// Held reports whether some process is the project's hub now.
func Held(p project.Project) bool { return locate.Held(p.Root) }
