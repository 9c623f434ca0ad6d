// Package git runs the git program with none of the person's settings, so that a result is the same on any machine.
package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Repo is a directory to run git in.
type Repo struct {
	Dir string
	Env []string // such as GIT_INDEX_FILE
}

// The fixed identity and date make a commit's id depend on its content alone.
var fixed = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "LC_ALL=C",
	"GIT_AUTHOR_NAME=cooperbench", "GIT_AUTHOR_EMAIL=cooperbench@localhost", "GIT_AUTHOR_DATE=2000-01-01T00:00:00Z",
	"GIT_COMMITTER_NAME=cooperbench", "GIT_COMMITTER_EMAIL=cooperbench@localhost", "GIT_COMMITTER_DATE=2000-01-01T00:00:00Z",
}

// Command returns git with args, not yet started.
func (r Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = r.Dir, append(append([]string{"PATH=" + os.Getenv("PATH")}, fixed...), r.Env...)
	return cmd
}

// Output returns what git prints, also when it fails.
func (r Repo) Output(ctx context.Context, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := r.Command(ctx, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(stdout), err
}

// Run runs commands in order, until one fails.
func (r Repo) Run(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := r.Output(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// WithIndex returns the repository with an index of its own, which holds revision. Call done to remove that.
func (r Repo) WithIndex(ctx context.Context, revision string) (indexed Repo, done func(), err error) {
	dir, err := os.MkdirTemp("", "cooperbench-index-")
	if err != nil {
		return r, func() {}, err
	}
	indexed = Repo{Dir: r.Dir, Env: append([]string{"GIT_INDEX_FILE=" + dir + "/index"}, r.Env...)}
	return indexed, func() { _ = os.RemoveAll(dir) }, indexed.Run(ctx, []string{"read-tree", revision})
}
