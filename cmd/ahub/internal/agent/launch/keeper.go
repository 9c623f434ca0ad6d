package launch

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

// Keeper is the hidden command that stands between a launcher and an agent. As a process of its
// own it outlives a launcher that is killed, and has no descendants but the agent's.
type Keeper struct {
	Terminal bool     `help:"The program shares this process's terminal."`
	Args     []string `arg:""                                             help:"The program and its arguments."`
}

// Keep runs the program and returns its ExitStatus.
func (k *Keeper) Keep() error {
	lifeline := inherit("lifeline")
	shrugOff(os.Interrupt, syscall.SIGQUIT, syscall.SIGTSTP)
	ctx, end := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer end()
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		end()
	}()

	if err := adoptOrphans(); err != nil {
		return err
	}
	runtime.LockOSThread()                          // the signal on a parent's death follows the thread that forked
	agent := exec.Command(k.Args[0], k.Args[1:]...) //nolint:noctx // endDescendants ends it
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	agent.SysProcAttr = diesWithParent()
	if err := agent.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go k.reap(agent.Process.Pid, exited)

	select {
	case err := <-exited:
		// What a person left running from their own session stays, as it would without ahub.
		if !k.Terminal || ctx.Err() != nil {
			endDescendants()
		}
		return err
	case <-ctx.Done():
		endDescendants()
		return <-exited
	}
}

// reap collects every child, adopted ones too, and reports the end of the agent.
func (k *Keeper) reap(agent int, exited chan<- error) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid != agent:
		case status.Exited() || status.Signaled():
			exited <- statusOf(status)
			agent = 0
		case k.Terminal:
			// An agent that reads Ctrl-Z itself may suspend only itself, and the shell watches the launcher.
			_ = syscall.Kill(0, syscall.SIGTSTP)
		}
	}
}
