package local

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"ahub/cmd/ahub/internal/sandbox"
)

var (
	gitReads   = []string{"status", "diff", "log", "show", "ls-files", "blame", "rev-parse"}
	gitChanges = []string{"add", "apply", "branch", "checkout", "cherry-pick", "commit", "merge", "mv", "reset", "restore", "revert", "rm", "stash", "switch", "tag"}
	// gitCheckouts are the changes that bring files to the state of a commit.
	gitCheckouts = []string{"checkout", "cherry-pick", "merge", "reset", "restore", "revert", "stash", "switch"}
	gitBarred    = []string{"--no-index", "--output", "--ext-diff", "--textconv", "--unsafe-paths"}
	// gitLine runs no hook, and reads no config that a command can write: either could run a program unasked while .git is writable.
	gitLine = []string{
		"env", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"git", "--no-pager", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
	}
)

type gitArgs struct {
	Args []string `json:"args"`
}

func (b *toolbox) git(given gitArgs) (action, error) {
	args, access, payload := given.Args, sandbox.ReadOnly, ""
	switch {
	case len(args) > 0 && slices.Contains(gitChanges, args[0]):
		access, payload = sandbox.Git, "git "+shellescape.QuoteCommand(args)
		if slices.Contains(gitCheckouts, args[0]) {
			access = sandbox.Checkout
		}
	case len(args) == 0 || !slices.Contains(gitReads, args[0]):
		return action{}, fmt.Errorf("args must start with one of %v", slices.Concat(gitReads, gitChanges))
	}
	if utf8.RuneCountInString(strings.Join(args, " ")) > maxCommandChars {
		return action{}, fmt.Errorf("args may have %d characters in all", maxCommandChars)
	}
	for i, arg := range args {
		isMessage := access >= sandbox.Git && (strings.HasPrefix(arg, "--message=") || i > 0 && slices.Contains([]string{"-m", "-am", "--message"}, args[i-1]))
		if err := b.checkGitArg(arg); err != nil && (!isMessage || !slices.Contains([]string{"commit", "merge", "stash", "tag"}, args[0])) {
			return action{}, err
		}
	}
	return action{payload: payload, run: func(ctx context.Context) (outcome, error) {
		output, status, err := b.execute(ctx, access, defaultTimeoutS, slices.Concat(gitLine, args)...)
		return commandOutcome(b.withoutDeniedDiffs(output), status), err
	}}, nil
}

// checkGitArg looks at each part that could be a path, as in HEAD:path and --option=path.
func (b *toolbox) checkGitArg(arg string) error {
	option, _, _ := strings.Cut(arg, "=")
	// Git takes the start of an option for the whole.
	if len(option) > len("--") && option != "--text" && slices.ContainsFunc(gitBarred, func(barred string) bool { return strings.HasPrefix(barred, option) }) {
		return fmt.Errorf("%s is not allowed", option)
	}
	for part := range strings.FieldsFuncSeq(arg, func(r rune) bool { return r == ':' || r == '=' }) {
		if strings.HasPrefix(part, "/") || slices.Contains(strings.Split(part, "/"), "..") {
			return fmt.Errorf("%s is not allowed; give paths from the project's root, without \"..\"", arg)
		}
		if b.guard.denies(path.Clean(part)) {
			return fmt.Errorf("%s is on the denylist", part)
		}
	}
	return nil
}

// withoutDeniedDiffs drops the hunks of denied files, which git takes from its own store if they are tracked.
func (b *toolbox) withoutDeniedDiffs(output string) string {
	var kept strings.Builder
	denied := false
	for line := range strings.Lines(output) {
		switch {
		case strings.HasPrefix(line, "diff --"):
			denied = b.guard.deny.Denies(line) || slices.ContainsFunc(strings.Fields(strings.ReplaceAll(line, `"`, "")), b.guard.deny.Denies)
			if denied {
				line += "(this file is on the denylist)\n"
			}
		case strings.HasPrefix(line, "commit "):
			denied = false
		case denied:
			continue
		}
		kept.WriteString(line)
	}
	return kept.String()
}
