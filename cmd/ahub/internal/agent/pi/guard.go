package pi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"ahub/persistence/worktree"
)

// guard finds the file that a tool means, and keeps tools from those on the denylist.
type guard struct {
	root, dir string
	denylist  worktree.Denylist
}

// resolve returns a real, absolute path that Pi takes as it is. Only with mayBeNew need it not exist.
func (g guard) resolve(given string, mayBeNew bool) (string, error) {
	path := strings.TrimPrefix(given, "@") // Pi's own shorthands
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.dir, path)
	}
	path = filepath.Clean(path)
	actual, err := realPath(path, mayBeNew)
	switch {
	case g.denies(path) || err == nil && g.denies(actual):
		return "", fmt.Errorf("%s is on the hub's denylist, as it may hold secrets", given)
	case err != nil:
		return "", fmt.Errorf("cannot use %s: %w", given, err)
	case strings.ContainsFunc(actual, func(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }):
		return "", fmt.Errorf("%s has an unusual space in its path, for which this tool would open another file; use bash", given)
	}
	return actual, nil
}

// realPath follows every link. It fails on one that dangles, since a write would go through it.
func realPath(path string, mayBeNew bool) (string, error) {
	if _, err := os.Lstat(path); !mayBeNew || !errors.Is(err, fs.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}
	parent, err := realPath(filepath.Dir(path), true)
	return filepath.Join(parent, filepath.Base(path)), err
}

func (g guard) inProject(path string) bool { return strings.HasPrefix(path, g.root+"/") }

func (g guard) denies(path string) bool {
	return g.denylist.Denies(strings.TrimPrefix(path, g.root+"/"))
}
