package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	// envRunner marks the detached copy of a `--headless` launcher.
	envRunner = "AGENTHUB_RUNNER"
	// inheritedFD is where a child finds the first of exec.Cmd.ExtraFiles.
	inheritedFD = 3

	readyLimit   = 90 * time.Second
	orphanLimit  = 10 * time.Minute
	logTailBytes = 2000
)

var errStopped = errors.New("stopped by the hub")

// readiness is what a runner tells the launcher that started it.
type readiness struct {
	Peer     envelope.PeerID `json:"peer,omitzero"`
	Warnings []string        `json:"warnings,omitempty"`
	Error    string          `json:"error,omitzero"`
}

// detach runs this command line again as a runner, and waits for its word.
func detach(ctx context.Context, revived envelope.PeerID) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	heard, told, err := os.Pipe()
	if err != nil {
		return err
	}
	defer heard.Close()
	runner := &exec.Cmd{
		Path: binary, Args: os.Args, Env: append(os.Environ(), envRunner+"=1", envRevived+"="+string(revived)),
		ExtraFiles: []*os.File{told}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = runner.Start()
	_ = told.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = runner.Process.Signal(syscall.SIGTERM) })()
	line, _ := io.ReadAll(heard)
	var said readiness
	if codec.Unmarshal(line, &said) != nil {
		return fmt.Errorf("the background launcher died before the agent was ready: %w", runner.Wait())
	}
	if said.Error != "" {
		return errors.New(said.Error)
	}
	for _, warning := range said.Warnings {
		warn(warning)
	}
	fmt.Printf("%s is attached and runs in the background; end it with `ahub stop %[1]s`\n", said.Peer)
	return nil
}

// inheritedStarter returns the pipe to the launcher that started this process, if it is a runner.
func inheritedStarter() (*os.File, bool) {
	if os.Getenv(envRunner) == "" {
		return nil, false
	}
	_ = os.Unsetenv(envRunner)
	return inherit("starter"), true
}

func inherit(name string) *os.File {
	syscall.CloseOnExec(inheritedFD)
	return os.NewFile(inheritedFD, name)
}

func runHeadless(ctx context.Context, starter *os.File, p project.Project, flags Flags, agent Agent, revived envelope.PeerID) error {
	var once sync.Once
	tell := func(said readiness) {
		once.Do(func() {
			if line, err := codec.Marshal(said); err == nil {
				_, _ = starter.Write(line) // if it has gone, nobody is left to tell
			}
			_ = starter.Close()
		})
	}
	session, err := attachRunner(ctx, p, flags, agent, revived)
	if err != nil {
		tell(readiness{Error: err.Error()})
		return err
	}
	log := session.LogFile()
	if err = logTo(log); err == nil {
		err = supervise(ctx, session, agent, func(warnings []string) {
			tell(readiness{Peer: session.Hub.Peer(), Warnings: slices.Concat(session.warnings, warnings, session.startRecord())})
		})
	}
	session.endRecord(errors.Is(err, errStopped) || ctx.Err() != nil)
	session.close()
	tell(readiness{Error: fmt.Sprintf("%s did not start: %v%s", agent.Kind, err, tailOf(log))})
	return fmt.Errorf("%s ended: %w", session.Hub.Peer(), err)
}

// supervise runs the agent and returns why it ended, which is never nil.
func supervise(ctx context.Context, session *Session, agent Agent, ready func(warnings []string)) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	slow := time.AfterFunc(readyLimit, func() { end(fmt.Errorf("it was not ready after %s", readyLimit)) })
	session.ready = func(warnings []string) {
		if slow.Stop() {
			session.wasReady.Store(true)
			ready(warnings)
		}
	}
	go func() {
		_, err := client.Await(ctx, session.Hub, control.AwaitStop{})
		if err == nil {
			err = errStopped
		}
		end(err)
	}()
	go func() { end(awaitAbsence(ctx, session.Hub, orphanLimit)) }()

	err := runOrStartOver(session.capturingFirst(ctx), session, agent)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		return errors.New("it exited")
	default:
		return err
	}
}

// awaitAbsence returns once the hub has been gone for limit: nobody could stop the agent then.
func awaitAbsence(ctx context.Context, hub *client.Client, limit time.Duration) error {
	for {
		connected, changed := hub.Link()
		var expired <-chan time.Time
		if !connected {
			expired = time.After(limit)
		}
		select {
		case <-changed:
		case <-expired:
			return fmt.Errorf("there has been no hub for %s", limit)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// logTo makes a fresh private file this process's standard output and error.
func logTo(path string) error {
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	return errors.Join(unix.Dup2(int(log.Fd()), unix.Stdout), unix.Dup2(int(log.Fd()), unix.Stderr))
}

// tailOf returns the agent's last words, on lines of their own.
func tailOf(path string) string {
	log, _ := os.ReadFile(path)
	tail := strings.TrimSpace(string(log[max(0, len(log)-logTailBytes):]))
	if tail == "" {
		return ""
	}
	return "\n" + tail
}
