package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/seat"
	"ahub/protocol/envelope"
)

// envRevived names the peer whose dead runner a launcher replaces.
const envRevived = "AGENTHUB_REVIVED"

// Dead returns the records whose runners are gone, and a warning for each file that cannot be used.
func Dead(p project.Project) (dead []Record, warnings []string) {
	warnings = eachDead(p, func(_ *slot, r Record) { dead = append(dead, r) })
	return dead, warnings
}

// ForgetDead removes the records that Dead would return.
func ForgetDead(p project.Project) {
	eachDead(p, func(s *slot, _ Record) { _ = os.Remove(s.path) })
}

func eachDead(p project.Project, visit func(*slot, Record)) (warnings []string) {
	files, _ := os.ReadDir(p.StateFile("")) // with no state there are no records
	for _, file := range files {
		name, prefixed := strings.CutPrefix(file.Name(), recordPrefix)
		peer, suffixed := strings.CutSuffix(name, recordSuffix)
		if !prefixed || !suffixed {
			continue
		}
		held, err := claimSlot(p, envelope.PeerID(peer))
		if err == nil {
			var found Record
			if found, err = held.read(); err == nil {
				visit(held, found)
			}
			held.release()
		}
		if err != nil && !errors.Is(err, errAlive) && !errors.Is(err, os.ErrNotExist) {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings
}

// Revive runs the recorded launcher again with this process's environment, and returns what it printed.
// The new runner claims the slot before all else, so of several attempts at once only one starts an agent.
func (r Record) Revive(ctx context.Context, p project.Project) (string, error) {
	return runLauncher(ctx, p, r.Dir, r.Args, envRevived+"="+string(r.Peer))
}

// Headless runs `ahub COMMAND --headless`, and returns what it printed.
func Headless(ctx context.Context, p project.Project, command string) (string, error) {
	return runLauncher(ctx, p, p.Root, []string{command, "--headless"})
}

func runLauncher(ctx context.Context, p project.Project, dir string, args []string, env ...string) (string, error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	launcher := exec.CommandContext(ctx, binary, args...)
	launcher.Dir = dir
	launcher.Env = append(append(launcher.Environ(), env...), locate.EnvProject+"="+p.Root)
	// A launcher that is asked to end takes its runner along. One that is killed cannot.
	launcher.Cancel = func() error { return launcher.Process.Signal(syscall.SIGTERM) }
	launcher.WaitDelay = seat.TerminateLimit + time.Second
	output, err := launcher.CombinedOutput()
	said := strings.TrimSpace(string(output))
	if err != nil && said != "" {
		err = errors.New(strings.TrimPrefix(said, "ahub: "))
	}
	return said, err
}

// takeRevived returns the peer that this launcher is to revive, and keeps that from its children.
func takeRevived() envelope.PeerID {
	defer os.Unsetenv(envRevived)
	return envelope.PeerID(os.Getenv(envRevived))
}

// runOrStartOver gives an agent that cannot open its old session a new one. Most agents store
// none until its first turn.
func runOrStartOver(ctx context.Context, session *Session, agent Agent) error {
	err := agent.Run(ctx, session)
	if session.Resumed == "" || session.wasReady.Load() || ctx.Err() != nil {
		return err
	}
	session.endProcesses()
	session.warnings = []string{fmt.Sprintf("%s could not resume session %s, and has a new one: %v", session.Hub.Peer(), session.Resumed, err)}
	session.Resumed = ""
	session.RememberSession("")
	return agent.Run(ctx, session)
}
