package launch

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps a descendant whose parent has exited below this process.
func adoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
