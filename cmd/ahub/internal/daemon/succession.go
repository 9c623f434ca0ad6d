package daemon

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ahub/actors/engine"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
)

// hookGrace lets the hooks that were accepted last be answered. They cannot ask again.
const hookGrace = 50 * time.Millisecond

// succession is how the process becomes the next binary. That inherits the lock and the listening
// socket, so no second hub can start between the two, and a client that connects meanwhile only waits.
type succession struct {
	mode        lifecycle.Mode
	claimed     atomic.Bool
	binary      atomic.Pointer[string] // set once the hub is quiet
	armed       []control.Failpoint    // those of the upgrade itself
	descriptors []int
}

// begin reports whether the hub stops for an upgrade. If so, the socket stays and no longer accepts.
func (s *succession) begin(d *daemon, server *server) bool {
	if s.binary.Load() == nil {
		return false
	}
	lock, lockErr := duplicate(d.lock)
	socket, socketErr := duplicate(server.listener)
	if err := errors.Join(lockErr, socketErr); err != nil {
		report(err)
		return false
	}
	s.descriptors = []int{lock, socket}
	s.armed = slices.DeleteFunc(d.armedFailpoints(), func(point control.Failpoint) bool {
		return !slices.Contains(engine.UpgradeFailpoints, engine.Failpoint(point.Name))
	})
	server.listener.SetUnlinkOnClose(false)
	_ = server.listener.Close()
	time.Sleep(hookGrace)
	return true
}

func duplicate(file syscall.Conn) (copied int, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { copied, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 3) })
	return copied, errors.Join(closed, err)
}

// become returns only if the next binary cannot be run.
func (s *succession) become(p project.Project) error {
	var terms []string
	for _, point := range s.armed {
		terms = append(terms, point.Name+"="+point.Term)
	}
	failpoints := strings.Join(terms, ";")
	faults, err := armFailpoints(&failpoints)
	if err == nil {
		err = faults.Hit(engine.FailStopped)
	}
	for _, fd := range s.descriptors {
		_, cleared := unix.FcntlInt(uintptr(fd), unix.F_SETFD, 0)
		err = errors.Join(err, cleared)
	}
	binary := *s.binary.Load()
	if err == nil {
		args := append([]string{binary, "up", "--foreground", "--project=" + p.Root, fmt.Sprintf("--inherit=%d,%d", s.descriptors[0], s.descriptors[1])}, s.mode.Flags()...)
		env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GO_FAILPOINTS=") })
		if failpoints != "" {
			env = append(env, "GO_FAILPOINTS="+failpoints)
		}
		err = syscall.Exec(binary, args, env)
	}
	return fmt.Errorf("the hub goes on, since it cannot become %s: %w", binary, err)
}

// legacy is what the earlier binary left open, if there was one.
type legacy struct{ lock, socket *os.File }

// inherit must come before any child is started, which would keep the lock.
func inherit(p project.Project, descriptors []int) legacy {
	if len(descriptors) != 2 {
		return legacy{}
	}
	syscall.CloseOnExec(descriptors[0])
	syscall.CloseOnExec(descriptors[1])
	return legacy{os.NewFile(uintptr(descriptors[0]), p.StateFile(lifecycle.LockFile)), os.NewFile(uintptr(descriptors[1]), socketName)}
}

func (l legacy) hold(p project.Project) (*os.File, error) {
	if l.lock != nil {
		return l.lock, nil
	}
	if err := p.MakeStateDir(); err != nil {
		return nil, err
	}
	return lifecycle.Lock(p)
}
