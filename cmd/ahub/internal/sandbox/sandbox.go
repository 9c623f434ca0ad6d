// Package sandbox confines a command to a project: by bubblewrap on Linux, by seatbelt on macOS.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ahub/persistence/worktree"
)

// Access is what a command may change, besides its temporary directory.
type Access int

// The levels of access. Only git itself gets to its own directory: it reads its config from
// wherever a new file there points, and no mount keeps a new name out.
const (
	ReadOnly Access = iota
	Files           // the project, without .git and .agenthub
	Git             // .git too, without its hooks and config
)

// Policy is what a project's commands may reach. Its paths are absolute.
type Policy struct {
	Root     string
	Deny     worktree.Denylist
	Readable []string // beyond the system and the toolchains
	Secret   []string // hidden wherever they lie
	Network  bool
}

// Sandbox builds the command lines that apply a Policy.
type Sandbox struct {
	Policy
	confine    func(layout) ([]string, error)
	home, temp string
	gitDir     string // the repository's common directory, if Root is the top of a work tree
	gitHooks   string
	env        []string
}

// Open returns a sandbox that has run a command, or says why this machine has none.
func Open(ctx context.Context, policy Policy) (*Sandbox, error) {
	s := &Sandbox{Policy: policy, confine: bubblewrap}
	if runtime.GOOS == "darwin" {
		s.confine = seatbelt
	}
	temp, err := os.MkdirTemp("", "ahub-local-")
	if err != nil {
		return nil, err
	}
	s.temp, s.home = realPath(temp), realPath(os.Getenv("HOME"))
	s.env = []string{"HOME=" + s.temp, "TMPDIR=" + s.temp, "TERM=dumb", "GIT_EDITOR=true", "GIT_OPTIONAL_LOCKS=0"}
	for _, name := range []string{"PATH", "LANG", "LC_ALL", "TZ"} {
		if value, set := os.LookupEnv(name); set {
			s.env = append(s.env, name+"="+value)
		}
	}
	s.findToolchains()
	s.findGit(ctx)
	if err := s.try(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) try(ctx context.Context) error {
	line, err := s.Command(ReadOnly, "true")
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, line[0], line[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("the sandbox does not start: %w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}

func (s *Sandbox) findToolchains() {
	for _, toolchain := range homeToolchains {
		if dir := realPath(filepath.Join(s.home, toolchain.dir)); dir != "" {
			if s.Readable = append(s.Readable, dir); toolchain.variable != "" {
				s.env = append(s.env, toolchain.variable+"="+dir)
			}
		}
	}
}

// findGit asks from outside what git cannot learn inside, where the user's own config is hidden.
func (s *Sandbox) findGit(ctx context.Context) {
	git := func(args ...string) string {
		answer, _ := exec.CommandContext(ctx, "git", append([]string{"-C", s.Root}, args...)...).Output()
		return strings.TrimSpace(string(answer))
	}
	if realPath(git("rev-parse", "--show-toplevel")) != s.Root {
		return // in a part of a work tree, git would take the rest for deleted
	}
	s.gitDir = realPath(git("rev-parse", "--path-format=absolute", "--git-common-dir"))
	s.gitHooks = git("rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if name, email := git("config", "user.name"), git("config", "user.email"); name != "" && email != "" {
		s.env = append(s.env, "GIT_AUTHOR_NAME="+name, "GIT_COMMITTER_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_EMAIL="+email)
	}
}

// Command returns the command line that runs args confined. Start it at once, in Root: it hides
// the denied files that exist now.
func (s *Sandbox) Command(access Access, args ...string) ([]string, error) {
	planned, err := s.plan(access)
	if err != nil {
		return nil, err
	}
	confinement, err := s.confine(planned)
	// The environment is emptied first, or /proc would show that of bubblewrap's own process.
	return slices.Concat([]string{"/usr/bin/env", "-i"}, s.env, confinement, args), err
}

// Forget empties the temporary directory, which otherwise lasts from one command to the next.
func (s *Sandbox) Forget() error { return errors.Join(s.Close(), os.Mkdir(s.temp, 0o700)) }

// Close removes the temporary directory.
func (s *Sandbox) Close() error {
	_ = filepath.WalkDir(s.temp, func(path string, entry os.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // a module cache, for one, is read-only
		}
		return nil
	})
	return os.RemoveAll(s.temp)
}

// realPath returns "" for a path that leads nowhere.
func realPath(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}
