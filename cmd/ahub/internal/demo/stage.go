// Package demo shows a real hub at work with two scripted agents, in a repository that it makes
// and removes.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/daemon"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
)

// timeLimit is generous: an unpaced run takes about three seconds.
const timeLimit = 25 * time.Second

// stage is the temporary repository, its hub and the console's link to it.
type stage struct {
	*narrator
	home    string // holds the repository and the agents' transcripts
	project project.Project
	binary  string
	hub     *client.Client
}

// Options is how the demo is played.
type Options struct {
	Pace time.Duration // the rest before each scene
	// ShowDashboard, if set, is given a link before the first scene. The hub then stays until ctx ends.
	ShowDashboard func(context.Context, control.UIAccess) error
}

// Run plays the demo on out. It fails if the hub did not do what the narration says.
func Run(ctx context.Context, out io.Writer, options Options) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := time.AfterFunc(timeLimit, func() { cancel(context.DeadlineExceeded) })
	defer limit.Stop()
	s := &stage{narrator: &narrator{out: out, pace: options.Pace}}
	if s.binary, err = os.Executable(); err != nil {
		return err
	}
	if s.home, err = os.MkdirTemp("", "ahub-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.home)) }()
	if err := s.makeRepository(ctx); err != nil {
		return err
	}
	stopHub, err := s.startHub(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopHub()) }()
	if s.hub, err = client.Dial(ctx, s.project.Root, control.Hello{Role: control.RoleConsole}); err != nil {
		return err
	}
	defer s.hub.Close()
	a, b := &agent{name: "agent-a", stage: s}, &agent{name: "agent-b", stage: s}
	defer a.leave()
	defer b.leave()
	if options.ShowDashboard == nil {
		return perform(ctx, s, a, b)
	}
	access, err := client.Do(ctx, s.hub, control.OpenUI{Page: true})
	if err == nil {
		err = options.ShowDashboard(ctx, access)
	}
	if err == nil {
		err = perform(ctx, s, a, b)
	}
	if limit.Stop(); err == nil {
		s.print("\nThe dashboard stays open until you press Ctrl-C. For a new link:\n\n   ahub ui --project " + shellescape.Quote(s.project.Root) + "\n")
		<-ctx.Done()
	}
	return err
}

func (s *stage) makeRepository(ctx context.Context) error {
	home, err := filepath.EvalSymlinks(s.home)
	if err != nil {
		return err
	}
	s.project.Root = filepath.Join(home, "repository")
	if err := os.Mkdir(s.project.Root, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(s.scriptPath(), []byte(original), 0o600); err != nil {
		return err
	}
	if _, err := output(s.command(ctx, "git", "init", "--quiet")); err != nil {
		return fmt.Errorf("the demo needs git: %w", err)
	}
	_, err = output(s.command(ctx, "git", "add", script)) // enough for a diff; a commit would need an identity
	return err
}

// startHub runs the hub inside this process, so that it cannot outlive the demo.
func (s *stage) startHub(ctx context.Context) (stop func() error, err error) {
	serving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- daemon.Run(serving, s.project, daemon.Options{TurnFree: true, Ready: func(lifecycle.Started) { close(ready) }})
	}()
	select {
	case <-ready:
		return func() error { cancel(); return <-ended }, nil
	case err := <-ended:
		cancel()
		return nil, fmt.Errorf("start the demo's hub: %w", err)
	}
}

func (s *stage) scriptPath() string { return filepath.Join(s.project.Root, script) }

// command passes on none of the person's settings, which could lead git or ahub to a real project.
func (s *stage) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = s.project.Root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w %s", cmd, err, &stderr)
	}
	return string(stdout), nil
}
