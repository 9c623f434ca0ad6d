package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"ahub/protocol/envelope"
)

const (
	gitLimit = 10 * time.Second
	// maxPathspecs is how many paths go on one command line. Past it, git is asked about all.
	maxPathspecs = 100
)

var errSlow = fmt.Errorf("it took more than %v", gitLimit)

// gitOptions keep git from writing the index, running the repository's programs and fetching.
var gitOptions = []string{
	"--no-optional-locks", "--literal-pathspecs",
	"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "protocol.allow=never",
}

// call is one run of git.
type call struct {
	config []string // as NAME=value
	args   []string
	stdin  io.Reader
	stdout io.Writer
}

func (t *Tree) run(ctx context.Context, c call) error {
	ctx, cancel := context.WithTimeoutCause(ctx, gitLimit, errSlow)
	defer cancel()
	args := slices.Clone(gitOptions)
	for _, setting := range c.config {
		args = append(args, "-c", setting)
	}
	var complaint bytes.Buffer
	git := exec.CommandContext(ctx, "git", append(args, c.args...)...)
	git.Dir, git.Stdin, git.Stdout, git.Stderr, git.WaitDelay = t.dir, c.stdin, c.stdout, &complaint, time.Second
	git.Env = slices.DeleteFunc(git.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	err := git.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case complaint.Len() > 0:
		err = errors.New(envelope.Clip(envelope.OneLine(complaint.String()), 200))
	}
	return fmt.Errorf("git %s: %w", c.args[0], err)
}

func (t *Tree) output(ctx context.Context, c call) (string, error) {
	var out strings.Builder
	c.stdout = &out
	err := t.run(ctx, c)
	return out.String(), err
}

func (t *Tree) git(ctx context.Context, args ...string) (string, error) {
	return t.output(ctx, call{args: args})
}

// records yields the parts of output that each end in a NUL.
func records(output string) iter.Seq[string] {
	return strings.FieldsFuncSeq(output, func(r rune) bool { return r == 0 })
}

// pathspecs returns the last arguments of a command that is to cover at least paths.
func pathspecs(paths []string) []string {
	if len(paths) == 0 || len(paths) > maxPathspecs {
		paths = []string{"."}
	}
	return append([]string{"--"}, paths...)
}
