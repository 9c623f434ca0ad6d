package leak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// envGuard holds the guard's pid, so that only its own child takes itself for guarded.
const envGuard = "AHUB_LEAK_GUARD"

const poll = 10 * time.Millisecond

// grace is how long a process that was told to end may take over it.
var grace = 15 * time.Second

// Guard runs this program again as a child, and returns only there. The parent outlasts a panic or
// a timeout of the tests, names and kills whatever they left, and then exits with a failure.
// Call it from TestMain, before any process is started.
func Guard() {
	if os.Getenv(envGuard) == strconv.Itoa(os.Getppid()) {
		return
	}
	if err := supervise(); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func supervise() error {
	self, err := os.Executable()
	if err := errors.Join(err, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP)
	tests := exec.Command(self, os.Args[1:]...) //nolint:noctx // the tests have a timeout of their own
	tests.Env = append(os.Environ(), envGuard+"="+strconv.Itoa(os.Getpid()))
	tests.Stdin, tests.Stdout, tests.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := tests.Start(); err != nil {
		return err
	}
	go func() {
		for received := range signals {
			_ = tests.Process.Signal(received)
		}
	}()
	return errors.Join(reapUntil(tests.Process.Pid), endLeftovers())
}

// reapUntil collects orphans, as init would, until the tests end.
func reapUntil(tests int) error {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err
		case pid != tests:
		case status.Signaled():
			return fmt.Errorf("the tests were ended by a signal: %v", status.Signal())
		case status.ExitStatus() != 0:
			return fmt.Errorf("the tests exited with status %d", status.ExitStatus())
		default:
			return nil
		}
	}
}

// endLeftovers kills only children, whose pids cannot be reused before they are reaped. Their own
// children then become this process's, and are next.
func endLeftovers() error {
	var left []error
	killed := map[int32]bool{}
	for deadline := time.Now().Add(grace); hasChildren(); time.Sleep(poll) {
		if time.Now().Before(deadline) {
			continue
		}
		children, err := (&process.Process{Pid: int32(os.Getpid())}).Children()
		if err != nil {
			return errors.Join(append(left, fmt.Errorf("the tests left processes behind that cannot be listed: %w", err))...)
		}
		for _, child := range children {
			if killed[child.Pid] {
				continue
			}
			killed[child.Pid] = true
			command, _ := child.Cmdline()
			dir, _ := child.Cwd() // a test's directory is named after it
			left = append(left, fmt.Errorf("the tests left process %d behind: %s, in %s", child.Pid, command, dir))
			if err := child.Kill(); err != nil {
				return errors.Join(append(left, err)...)
			}
		}
	}
	return errors.Join(left...)
}

// hasChildren reaps those that have ended, and reports whether any other is left.
func hasChildren() bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}
