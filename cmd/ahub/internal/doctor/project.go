package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"ahub/cmd/ahub/internal/endpoint"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/sandbox"
	"ahub/persistence/store"
)

// lowDiskBytes leaves time to act before the store refuses changes.
const lowDiskBytes = 16 * store.ReserveBytes

func settings(_ context.Context, p project.Project) Findings {
	cfg, warnings, err := p.LoadConfig()
	if err == nil && len(cfg.Endpoint.URLs) > 0 {
		_, err = endpoint.New(p, cfg.Endpoint)
	}
	_, routingWarnings, routingErr := p.LoadRouting()
	return slices.Concat(
		parsed("config", append(warnings, p.UnusedSettings()...), err, "correct that, then `ahub restart` if the hub runs"),
		parsed("routing", routingWarnings, routingErr, "correct that; a running hub reads the file again by itself"),
	)
}

func parsed(check string, warnings []string, err error, fix string) (f Findings) {
	if err != nil {
		f.add(check, Fail, err.Error(), fix)
	}
	for _, warning := range warnings {
		f.add(check, Warn, warning, fix)
	}
	return f.orOK(check, "valid")
}

func git(ctx context.Context, p project.Project) (f Findings) {
	said, err := exec.CommandContext(ctx, "git", "-C", p.WorkTree(), "rev-parse", "--git-dir").CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		f.add("git", Warn, "not on PATH, so turns are not recorded", "install git")
	} else if err != nil {
		f.add("git", Warn, "turns are not recorded: "+strings.TrimSpace(string(said)), "do what git says, or make a repository with `git init`")
	}
	return f.orOK("git", "the project is a repository")
}

func sandboxing(ctx context.Context, p project.Project) (f Findings) {
	if err := trySandbox(ctx); err != nil {
		level := Note
		if cfg, _, _ := p.LoadConfig(); len(cfg.Endpoint.URLs) > 0 {
			level = Warn
		}
		f.add("sandbox", level, "the local worker can run no commands: "+err.Error(), "on Linux, install bubblewrap and allow unprivileged user namespaces")
	}
	return f.orOK("sandbox", "it ran a command")
}

func trySandbox(ctx context.Context) error {
	empty, err := os.MkdirTemp("", "ahub-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(empty)
	opened, err := sandbox.Open(ctx, sandbox.Policy{Root: project.RealPath(empty)})
	if err != nil {
		return err
	}
	return opened.Close()
}

func disk(_ context.Context, p project.Project) (f Findings) {
	dir := p.StateFile("")
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		dir = p.Root
	} else if err == nil && info.Mode().Perm()&0o077 != 0 {
		f.add("disk", Warn, "other users can enter "+dir, "chmod 700 "+shellescape.Quote(dir))
	}
	var space unix.Statfs_t
	if err := cmp.Or(unix.Access(dir, unix.W_OK), unix.Statfs(dir, &space)); err != nil {
		f.add("disk", Fail, fmt.Sprintf("%s cannot be written: %v", dir, err), "run ahub as its owner, or make it writable")
		return f
	}
	free := space.Bavail * uint64(space.Bsize)
	text := fmt.Sprintf("%s free; the hub refuses changes below %s", humanize.IBytes(free), humanize.IBytes(store.ReserveBytes))
	switch {
	case free < store.ReserveBytes:
		f.add("disk", Fail, text, "free some space")
	case free < lowDiskBytes:
		f.add("disk", Warn, text, "free some space")
	default:
		f.add("disk", OK, text, "")
	}
	return f
}
