package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"ahub/cmd/ahub/internal/locate"
	"ahub/persistence/worktree"
)

const maxFileBytes = 5 << 20

// guard decides which files the worker's own process touches. Every access then goes through
// root, which no link leads out of, even one that appears after the check.
type guard struct {
	root   *os.Root
	deny   worktree.Denylist
	secret []string // the endpoint's key files
}

// readable returns the real path of name, relative to the project. The file need not exist.
func (g guard) readable(name string) (string, error) {
	if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return "", errors.New("path must name a file, with no control characters")
	}
	given := g.relative(name)
	if !filepath.IsLocal(given) {
		return "", fmt.Errorf("%s is outside the project", name)
	}
	actual, err := g.resolve(given)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s leads through a link to nowhere", name)
	case !filepath.IsLocal(actual):
		return "", fmt.Errorf("%s leads outside the project", name)
	case g.denies(given) || g.denies(actual) || g.isSecret(actual):
		return "", fmt.Errorf("%s is on the denylist", name)
	}
	return actual, nil
}

// writable is readable for a file that is to change.
func (g guard) writable(name string) (string, error) {
	actual, err := g.readable(name)
	if err != nil {
		return "", err
	}
	for segment := range strings.SplitSeq(strings.ToLower(g.relative(name)+"/"+actual), "/") {
		if segment == ".git" || segment == locate.ConfigDir {
			return "", fmt.Errorf("%s is in %s, which is not writable", name, segment)
		}
	}
	return actual, nil
}

// unmoved checks after an approval that name is still the file that the person was shown.
func (g guard) unmoved(name, approved string) error {
	actual, err := g.writable(name)
	if err == nil && actual != approved {
		return fmt.Errorf("%s has come to lead to %s since it was approved", name, actual)
	}
	return err
}

func (g guard) denies(name string) bool { return g.deny.DeniesIn(g.root.Name(), name) }

func (g guard) relative(name string) string {
	if inside, err := filepath.Rel(g.root.Name(), name); err == nil {
		return inside
	}
	return filepath.Clean(name)
}

// resolve follows the links in as much of name as exists.
func (g guard) resolve(name string) (string, error) {
	path := filepath.Join(g.root.Name(), name)
	if _, err := os.Lstat(path); err != nil && name != "." {
		dir, err := g.resolve(filepath.Dir(name))
		return filepath.Join(dir, filepath.Base(name)), err
	}
	path, err := filepath.EvalSymlinks(path)
	return g.relative(path), err
}

func (g guard) isSecret(actual string) bool {
	info, err := g.root.Stat(actual)
	return err == nil && slices.ContainsFunc(g.secret, func(path string) bool {
		secret, err := os.Stat(path)
		return err == nil && os.SameFile(info, secret)
	})
}

// open refuses all but a regular file, and does not hang on a pipe.
func (g guard) open(actual string, flag int) (*os.File, error) {
	file, err := g.root.OpenFile(actual, flag|syscall.O_NONBLOCK, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", actual)
	}
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a regular file", actual), file.Close())
	}
	return file, nil
}

func (g guard) load(actual string) (string, error) {
	file, err := g.open(actual, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case len(content) > maxFileBytes:
		return "", fmt.Errorf("%s has more than %d MiB; use bash for it", actual, maxFileBytes>>20)
	case slices.Contains(content, 0):
		return "", fmt.Errorf("%s is not text", actual)
	}
	return string(content), err
}

func (g guard) store(actual, content string) error {
	if err := g.root.MkdirAll(filepath.Dir(actual), 0o777); err != nil {
		return err
	}
	file, err := g.open(actual, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
