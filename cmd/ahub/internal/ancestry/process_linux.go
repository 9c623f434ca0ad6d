package ancestry

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// The places of fields in /proc/PID/stat, counted from the one after the name.
	parentField  = 1
	startedField = 19
	tick         = 10 * time.Millisecond
)

func peerPID(socket int) (int, error) {
	credentials, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Pid), nil
}

// read takes parent and start from one reading, so that both are of the same process.
func read(pid int) (process, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return process{}, err
	}
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // the name may hold anything
	if len(fields) <= startedField {
		return process{}, fmt.Errorf("the status of process %d is cut short", pid)
	}
	p := process{identity: identity{PID: pid}}
	_, err = fmt.Sscan(string(fields[parentField])+" "+string(fields[startedField]), &p.parent, &p.Started)
	return p, err
}

const steadyClock = true

func clock() moment {
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) // left at zero, it refuses everybody
	return moment(sinceBoot.Nano() / tick.Nanoseconds())
}
