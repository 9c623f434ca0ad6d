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
	Checkout        // the denied files too, if git tracks them and they have no changes
)

// Policy is what a project's commands may reach. Its paths are absolute.
type Policy struct {
	Root     string
	Hub      string // the root of the project, which is not Root in a linked worktree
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
	gitIndex   index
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
	return s.Run(ctx, ReadOnly, []string{"true"}, func(line []string) error {
		if output, err := exec.CommandContext(ctx, line[0], line[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("the sandbox does not start: %w: %s", err, strings.TrimSpace(string(output)))
		}
		return nil
	})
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
	s.gitIndex = index{root: s.Root, path: git("rev-parse", "--path-format=absolute", "--git-path", "index")}
	if name, email := git("config", "user.name"), git("config", "user.email"); name != "" && email != "" {
		s.env = append(s.env, "GIT_AUTHOR_NAME="+name, "GIT_COMMITTER_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_EMAIL="+email)
	}
}

// Run gives run the command line that confines args. It must start that at once, in Root, since it
// hides the denied files that exist now, and return when the command has ended.
func (s *Sandbox) Run(ctx context.Context, access Access, args []string, run func(line []string) error) error {
	l, v := s.plan(access), view{Sandbox: s}
	defer v.close()
	if s.gitDir != "" {
		// A broken repository need not stop a command that cannot change it.
		if err := v.open(ctx, access, &l); err != nil && access >= Git {
			return err
		}
	}
	if len(l.hidden) > maxHidden {
		return fmt.Errorf("the project has %d denied files, and the sandbox can hide %d; deny their directory in local.deny", len(l.hidden), maxHidden)
	}
	if access >= Files {
		l.pinned = s.parents(slices.Concat(l.frozen, l.hidden))
	}
	confinement, err := s.confine(l)
	if err != nil {
		return err
	}
	// The environment is emptied first, or /proc would show that of bubblewrap's own process.
	err = run(slices.Concat([]string{"/usr/bin/env", "-i"}, s.env, l.env, confinement, args))
	return errors.Join(err, v.keep(context.WithoutCancel(ctx)))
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
