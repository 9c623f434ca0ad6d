package ancestry

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
)

// moment is a reading of the clock by which the system dates processes.
type moment int64

// identity is one process for good: a pid that is used again has another start time.
type identity struct {
	PID     int    `json:"pid"`
	Started moment `json:"started"`
}

type process struct {
	identity
	parent int
}

// ancestors lists those of child, nearest first. They end below the hub, whose own children are
// not those of the launcher that happened to start it.
func ancestors(child process) (line []process, err error) {
	for child.parent != 0 && child.parent != os.Getpid() {
		parent, err := read(child.parent)
		if err != nil && isForeign(child.parent) {
			break // /proc may hide other users, such as the one who runs sshd
		}
		if err != nil || steadyClock && parent.Started > child.Started { // a younger one has only inherited the pid
			return nil, fmt.Errorf("its ancestor %d has exited or cannot be read", child.parent)
		}
		line, child = append(line, parent), parent
	}
	return line, nil
}

func isAboveHub(p process) bool {
	hub, err := read(os.Getpid())
	line, _ := ancestors(hub)
	return err == nil && slices.Contains(line, p)
}

// isForeign reports whether the process is another user's, and so no part of this hub.
func isForeign(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.EPERM) }
