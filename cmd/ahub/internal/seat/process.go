package seat

import (
	"errors"
	"slices"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

// startSlackMs allows for two programs working out different boot times.
const startSlackMs = 2000

// Process is one process for good: a pid that is used again has another start time.
type Process struct {
	PID       int32 `json:"pid"`
	StartedMs int64 `json:"startedMs"`
}

// Identify returns the process that has a pid now.
func Identify(pid int32) Process {
	started, _ := (&process.Process{Pid: pid}).CreateTime()
	return Process{PID: pid, StartedMs: started}
}

// Runs is false only if the process has provably ended.
func (p Process) Runs() bool {
	if p.PID <= 0 || errors.Is(syscall.Kill(int(p.PID), 0), syscall.ESRCH) {
		return false
	}
	now := Identify(p.PID).StartedMs
	if now != 0 && p.StartedMs != 0 && max(now-p.StartedMs, p.StartedMs-now) > startSlackMs {
		return false
	}
	status, _ := (&process.Process{Pid: p.PID}).Status()
	return !slices.Contains(status, process.Zombie)
}

// Confirm returns the process as this program identifies it, and whether it provably still runs.
func (p Process) Confirm() (Process, bool) {
	now := Identify(p.PID)
	return now, p.StartedMs != 0 && now.StartedMs != 0 && p.Runs()
}

// Gone reports whether every process of the tree has ended.
func (e End) Gone() bool { return !slices.ContainsFunc(e.Tree, Process.Runs) }
