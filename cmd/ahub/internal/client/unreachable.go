package client

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"ahub/cmd/ahub/internal/locate"
)

// ErrUnreachable means that a hub serves the project on a socket that this process cannot use.
var ErrUnreachable = errors.New("a hub is running for this project, but its socket cannot be reached from here, as from a container")

// whyNoSocket explains a failure to connect to the hub of root.
func whyNoSocket(root string, failure error) error {
	lock := filepath.Join(root, locate.StateDir, locate.LockName)
	switch {
	case errors.Is(failure, syscall.ECONNREFUSED):
		return ErrNoHub
	case !errors.Is(failure, os.ErrNotExist):
		return fmt.Errorf("cannot reach the hub: %w", failure)
	case serves(root, lock):
		return fmt.Errorf("%w (%w); run ahub where that hub runs, or end it there: its pid is in %s", ErrUnreachable, failure, lock)
	default:
		return ErrNoHub
	}
}

// serves reports whether the link to the socket was made by a hub that still holds the lock.
// A hub writes to the lock as it starts, so an older link is one that a crash has left.
func serves(root, lock string) bool {
	linked, err := os.Lstat(filepath.Join(root, locate.SocketLink))
	if err != nil || !locate.Held(root) {
		return false
	}
	locked, err := os.Stat(lock)
	return err == nil && !linked.ModTime().Before(locked.ModTime())
}
