package replay

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"ahub/scenarios/cooperbench/git"
)

// checkout is a work tree of our own. It serves one play after another, since a large one takes
// longer to make than to play in.
type checkout struct {
	git.Repo
	of git.Repo // the person's clone, whose objects it borrows
}

func (c *checkout) borrow(ctx context.Context, clone git.Repo) error {
	if c.of.Dir == clone.Dir {
		return nil
	}
	c.of = git.Repo{}
	if err := os.RemoveAll(c.Dir); err != nil {
		return err
	}
	err := clone.Run(ctx, []string{"clone", "--quiet", "--shared", "--no-checkout", "--template=", clone.Dir, c.Dir})
	if err == nil {
		c.of = clone
	}
	return err
}

// reset leaves base in the work tree and nothing else, not even a hub's state.
func (c *checkout) reset(ctx context.Context, clone git.Repo, base string) error {
	if err := c.borrow(ctx, clone); err != nil {
		return err
	}
	return c.Run(ctx, []string{"checkout", "--quiet", "--force", "--detach", base}, []string{"clean", "--quiet", "-ffdx"})
}

// files reads and writes below a root, which no path of a patch and no link can leave.
type files struct{ *os.Root }

func (f files) read(path string) (text string, exists bool, err error) {
	content, err := f.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return string(content), err == nil, err
}

func (f files) write(path, text string) error {
	return errors.Join(f.MkdirAll(filepath.Dir(path), 0o755), f.WriteFile(path, []byte(text), 0o644))
}
