package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
)

// Session is one run of an agent as a peer.
type Session struct {
	Flags
	Project project.Project
	Hub     *client.Client // holds the peer
	Binary  string         // this program, for the agent's hooks and MCP server
	Dir     string         // where the agent works
	// Revived says that this runner replaces one that died, so a first prompt has been given already.
	Revived bool
	// Resumed is the session that the dead runner remembered, for the agent to open. If Run then
	// fails before Ready, it is called once more without.
	Resumed string

	ready    func(warnings []string)
	wasReady atomic.Bool
	warnings []string // of the launcher itself, for Ready to add
	memory   memory
	seat     seatRecord

	mu        sync.Mutex
	processes []*Process
}

// Ready says that the agent is up and can take mail. `--headless` prints the warnings and returns
// on the first call.
func (s *Session) Ready(warnings ...string) { s.ready(warnings) }

// LogFile returns the path for what the agent prints outside a terminal.
func (s *Session) LogFile() string {
	return s.Project.StateFile("peer-" + string(s.Hub.Peer()) + ".log")
}

// LogTail returns the end of LogFile, on lines of its own.
func (s *Session) LogTail() string { return tailOf(s.LogFile()) }

// Identity returns the NAME=value entries by which the agent's hooks, tools and shell act as this peer.
func (s *Session) Identity() []string {
	return []string{
		locate.EnvProject + "=" + s.Project.Root,
		locate.EnvPeer + "=" + string(s.Hub.Peer()),
		locate.EnvSession + "=" + s.Hub.Session(),
	}
}

// Command is a program to run with the launcher's environment and the session's Identity.
type Command struct {
	Args []string // the program, found on PATH, and its arguments
	// Terminal gives it the launcher's terminal. Otherwise it has none, and uses the files below.
	Terminal              bool
	Stdin, Stdout, Stderr *os.File // nil is the null device; a runner's os.Stderr is its log
}

// Start runs command under a keeper, which ends it and all its descendants when told to
// or when this process dies.
func (s *Session) Start(command Command) (*Process, error) {
	process, err := Start(s.Binary, s.Dir, s.Identity(), command)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = append(s.processes, process)
	return process, nil
}

// close takes the peer offline last, so that "offline" means that nothing of it still runs.
func (s *Session) close() {
	s.beginEnd(false)
	s.endProcesses()
	s.leaveSeat()
	s.Hub.Close()
}

func (s *Session) endProcesses() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ending sync.WaitGroup
	for _, process := range s.processes {
		ending.Go(process.End)
	}
	ending.Wait()
}

// ExitStatus is the status of a program that failed; 128 plus the number of a signal that ended it.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func statusOf(status syscall.WaitStatus) error {
	switch {
	case status.Signaled():
		return ExitStatus(128 + int(status.Signal()))
	case status.ExitStatus() != 0:
		return ExitStatus(status.ExitStatus())
	default:
		return nil
	}
}

// Process is a running Command and everything that it starts.
type Process struct {
	lifeline *os.File // the keeper ends the tree when this closes
	done     chan struct{}
	err      error
}

// Start runs command in dir under a keeper, which is the ahub at binary. env adds to this process's own.
func Start(binary, dir string, env []string, command Command) (*Process, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	args := append([]string{binary, "keep", fmt.Sprintf("--terminal=%t", command.Terminal), "--"}, command.Args...)
	keeper := &exec.Cmd{
		Path: binary, Args: args, Dir: dir, Env: append(os.Environ(), env...),
		ExtraFiles: []*os.File{watched}, SysProcAttr: &syscall.SysProcAttr{Setsid: !command.Terminal},
	}
	if command.Terminal {
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	}
	// A nil *os.File in an interface would close the descriptor instead of opening the null device.
	if command.Stdin != nil {
		keeper.Stdin = command.Stdin
	}
	if command.Stdout != nil {
		keeper.Stdout = command.Stdout
	}
	if command.Stderr != nil {
		keeper.Stderr = command.Stderr
	}
	if err := keeper.Start(); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	process := &Process{lifeline: lifeline, done: make(chan struct{})}
	go func() {
		defer close(process.done)
		process.err = keeper.Wait()
		if exit, ok := errors.AsType[*exec.ExitError](process.err); ok {
			process.err = statusOf(exit.Sys().(syscall.WaitStatus))
		}
	}()
	return process, nil
}

// Done closes when the program has exited and, unless it had the terminal, its descendants too.
func (p *Process) Done() <-chan struct{} { return p.done }

// End stops the program and its descendants, by SIGTERM and then SIGKILL, and waits for that.
func (p *Process) End() {
	_ = p.lifeline.Close()
	<-p.done
}

// Wait returns the program's ExitStatus, or nil for zero. If ctx ends first, it calls End.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.done:
	case <-ctx.Done():
	}
	p.End()
	return p.err
}
