package launch

import (
	"os"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const (
	termGrace = 3 * time.Second
	// killGrace bounds the wait for a process that cannot be killed, such as another user's.
	killGrace = 2 * time.Second
	treePoll  = 20 * time.Millisecond
)

// member is one process for good: a pid that is used again has another start time.
type member struct {
	pid     int32
	started int64
}

// endDescendants asks every process below this one to end, and kills those that do not.
func endDescendants() {
	process.EnableBootTimeCache(true) // or start times drift between readings
	known := map[member]bool{}
	for began := time.Now(); time.Since(began) < termGrace+killGrace; time.Sleep(treePoll) {
		living := descendants(known)
		if len(living) == 0 {
			return
		}
		for _, m := range living {
			if time.Since(began) >= termGrace {
				m.signal(syscall.SIGKILL)
			} else if !known[m] {
				m.signal(syscall.SIGTERM)
				m.signal(syscall.SIGCONT)
			}
			known[m] = true
		}
	}
}

// descendants returns the processes below this one, in its session if it leads one,
// in known, or below any of those.
func descendants(known map[member]bool) []member {
	all, _ := process.Processes()
	self := int32(os.Getpid())
	children := map[int32][]member{}
	for _, p := range all {
		parent, err := p.Ppid()
		if err != nil || p.Pid == self {
			continue
		}
		m := identify(p)
		if session, _ := unix.Getsid(int(p.Pid)); known[m] || session == int(self) {
			parent = self
		}
		children[parent] = append(children[parent], m)
	}
	found := children[self]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func identify(p *process.Process) member {
	started, _ := p.CreateTime()
	return member{pid: p.Pid, started: started}
}

// signal takes a handle first and then checks whose it is. On Linux the handle pins the process.
func (m member) signal(signal syscall.Signal) {
	handle, err := os.FindProcess(int(m.pid))
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it only closes a descriptor
	if identify(&process.Process{Pid: m.pid}) == m {
		_ = handle.Signal(signal)
	}
}
