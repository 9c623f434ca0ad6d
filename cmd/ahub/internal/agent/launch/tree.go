package launch

import (
	"os"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"ahub/cmd/ahub/internal/seat"
)

// endDescendants ends every process below this one.
func endDescendants() { seat.Terminate(descendants) }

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
