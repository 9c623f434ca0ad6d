package ancestry

import (
	"time"

	"golang.org/x/sys/unix"
)

func peerPID(socket int) (int, error) {
	return unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
}

func read(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	return process{identity{PID: pid, Started: moment(info.Proc.P_starttime.Nano())}, int(info.Eproc.Ppid)}, nil
}

// Processes are dated by the wall clock, so a child may seem older than its parent.
const steadyClock = false

func clock() moment { return moment(time.Now().UnixNano()) }
