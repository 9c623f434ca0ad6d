package seat

import (
	"os"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	termGrace = 3 * time.Second
	// killGrace bounds the wait for a process that cannot be killed, such as another user's.
	killGrace = 2 * time.Second
	// TerminateLimit is the longest that Terminate takes.
	TerminateLimit = termGrace + killGrace
	treePoll       = 20 * time.Millisecond
)

// Terminate asks the processes that find returns to end, and kills those that do not. It calls find
// again, with those that it knows of, until there are none.
func Terminate(find func(known map[Process]bool) []Process) {
	process.EnableBootTimeCache(true) // or start times drift between readings
	known := map[Process]bool{}
	for began := time.Now(); time.Since(began) < TerminateLimit; time.Sleep(treePoll) {
		living := find(known)
		if len(living) == 0 {
			return
		}
		for _, m := range living {
			if time.Since(began) >= termGrace {
				send(m, syscall.SIGKILL)
			} else if !known[m] {
				send(m, syscall.SIGTERM)
				send(m, syscall.SIGCONT)
			}
			known[m] = true
		}
	}
}

// send takes a handle first and then checks whose it is. On Linux the handle pins the process.
func send(m Process, signal syscall.Signal) {
	handle, err := os.FindProcess(int(m.PID))
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it only closes a descriptor
	if Identify(m.PID) == m {
		_ = handle.Signal(signal)
	}
}
