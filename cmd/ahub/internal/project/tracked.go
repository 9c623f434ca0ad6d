package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/envelope"
)

const gitLimit = 10 * time.Second

// foreign says why a config file may have come with the project, and what to do about that.
// It returns "" only if git confirms that the file is untracked.
func (p Project) foreign(name string) string {
	file := p.ConfigFile(name)
	if resolved, err := filepath.EvalSymlinks(file); err != nil || resolved != file {
		return "the file is reached through a symbolic link; replace the link with a copy that git does not track"
	}
	// The second question is for a config directory that is a repository of its own.
	for _, question := range [][2]string{{p.Root, ":(icase)" + locate.ConfigDir}, {p.ConfigFile(""), "."}} {
		dir := question[0]
		tracked, err := trackedIn(dir, question[1])
		if err != nil {
			return fmt.Sprintf("git cannot confirm that the file is untracked (%v); make the project a git repository with `git init`", err)
		}
		// Files are compared, not names, since a file system may take two spellings for one.
		if !slices.ContainsFunc(tracked, func(entry string) bool {
			entry = filepath.Join(dir, entry)
			return sameFile(entry, file) || sameFile(entry, p.ConfigFile(""))
		}) {
			continue
		}
		local := path.Join(locate.ConfigDir, LocalConfig)
		if name == LocalConfig {
			return fmt.Sprintf("git tracks the file; if you trust it, run `git rm --cached %s`", local)
		}
		return "git tracks the file; if you trust it, move the block to " + local
	}
	return ""
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func trackedIn(dir, pathspec string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", pathspec)
	// Under a git hook, GIT_DIR and GIT_INDEX_FILE would point at another index.
	git.Dir, git.Env = dir, slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
	out, err := git.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(envelope.Clip(envelope.OneLine(string(failed.Stderr)), 200))
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}
