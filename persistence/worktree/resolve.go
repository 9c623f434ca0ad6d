package worktree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

func (o *Observer) absolute(actual string) string { return o.dir + "/" + actual }

// lstat returns nil for a path that cannot be reached.
func (o *Observer) lstat(actual string) fs.FileInfo {
	info, _ := os.Lstat(o.absolute(actual))
	return info
}

func (o *Observer) permits(name string) bool {
	return filepath.IsLocal(name) && !strings.ContainsRune(name, 0) &&
		!strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") && !o.deny.Denies(name)
}

// resolver finds real paths. It remembers directories, so it serves one job only.
type resolver struct {
	*Observer
	dirs map[string]string // the real path of each, or empty if it is off limits
}

func (o *Observer) newResolver() resolver {
	return resolver{Observer: o, dirs: map[string]string{".": "."}}
}

// resolve follows the links in all but the last element of name. It fails if name, or what it leads
// to, is outside the project, git's own or denied.
func (r resolver) resolve(name string) (actual string, ok bool) {
	if name = path.Clean(name); !r.permits(name) {
		return "", false
	}
	given := path.Dir(name)
	dir := r.realDir(given)
	if dir == given {
		return name, true
	}
	actual = path.Join(dir, path.Base(name))
	return actual, dir != "" && r.permits(actual)
}

func (r resolver) realDir(name string) string {
	actual, known := r.dirs[name]
	if known {
		return actual
	}
	if parent := r.realDir(path.Dir(name)); parent != "" {
		actual = path.Join(parent, path.Base(name))
		if info := r.lstat(actual); info != nil && info.Mode()&fs.ModeSymlink != 0 {
			actual = r.follow(actual)
		}
	}
	r.dirs[name] = actual
	return actual
}

func (r resolver) follow(link string) string {
	target, err := filepath.EvalSymlinks(r.absolute(link))
	if err == nil {
		target, err = filepath.Rel(r.dir, target)
	}
	if err != nil || !r.permits(target) {
		return ""
	}
	return target
}
