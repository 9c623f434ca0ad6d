package launch

import (
	"os"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"ahub/cmd/ahub/internal/seat"
)

const (
	termGrace = 3 * time.Second
	// killGrace bounds the wait for a process that cannot be killed, such as another user's.
	killGrace = 2 * time.Second
	treePoll  = 20 * time.Millisecond
)

// endDescendants asks every process below this one to end, and kills those that do not.
func endDescendants() {
	process.EnableBootTimeCache(true) // or start times drift between readings
	known := map[seat.Process]bool{}
	for began := time.Now(); time.Since(began) < termGrace+killGrace; time.Sleep(treePoll) {
		living := descendants(known)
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

// descendants returns the processes below this one, in its session if it leads one,
// in known, or below any of those.
func descendants(known map[seat.Process]bool) []seat.Process {
	all, _ := process.Processes()
	self := int32(os.Getpid())
	children := map[int32][]seat.Process{}
	for _, p := range all {
		parent, err := p.Ppid()
		if err != nil || p.Pid == self {
			continue
		}
		m := seat.Identify(p.Pid)
		if session, _ := unix.Getsid(int(p.Pid)); known[m] || session == int(self) {
			parent = self
		}
		children[parent] = append(children[parent], m)
	}
	found := children[self]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

// send takes a handle first and then checks whose it is. On Linux the handle pins the process.
func send(m seat.Process, signal syscall.Signal) {
	handle, err := os.FindProcess(int(m.PID))
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it only closes a descriptor
	if seat.Identify(m.PID) == m {
		_ = handle.Signal(signal)
	}
}
