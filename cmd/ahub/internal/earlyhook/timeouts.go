package earlyhook

import (
	"os"
	"syscall"

	"ahub/cmd/ahub/internal/locate"
)

// TimeoutsFile is below a project's root. It has a line "UNIX_MS PEER" for each hook that gave up on
// a silent hub, which cannot record that itself.
const TimeoutsFile = locate.StateDir + "/hook-timeouts"

// maxTimeoutsBytes is the size at which the file starts afresh.
const maxTimeoutsBytes = 64 << 10

func nowMs() int64 {
	var now syscall.Timeval
	_ = syscall.Gettimeofday(&now)
	return now.Nano() / 1e6
}

// noteTimeout records a hook that got no answer, unless it failed at once, as when there is no hub.
func noteTimeout(root string, askedMs int64) {
	if nowMs()-askedMs < deadlineMs*9/10 { // the system's timer may be a tick short
		return
	}
	file, err := os.OpenFile(root+"/"+TimeoutsFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxTimeoutsBytes {
		_ = file.Truncate(0)
	}
	_, _ = file.WriteString(digits(askedMs) + " " + os.Getenv(locate.EnvPeer) + "\n")
}
