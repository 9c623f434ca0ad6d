package worktree

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"time"
)

// Obstacles returns the files that keep changes from being taken back, since they are no longer
// as the later snapshot has them. It fails if anything else does.
func (t *Tree) Obstacles(ctx context.Context, changes []Change) ([]string, error) {
	return t.restore(ctx, changes, false)
}

// Restore takes all of changes back, or none if there are Obstacles or an error.
func (t *Tree) Restore(ctx context.Context, changes []Change) (obstacles []string, err error) {
	return t.restore(ctx, changes, true)
}

func (t *Tree) restore(ctx context.Context, changes []Change, apply bool) ([]string, error) {
	if at := slices.IndexFunc(changes, func(c Change) bool { return c.before.unkept() || c.after.unkept() }); at >= 0 {
		return nil, fmt.Errorf("no copy of %s was kept: it is over %d MiB or unreadable, or too much was uncommitted; restore the files by hand",
			changes[at].Path, MaxFileBytes>>20)
	}
	d, err := t.openDisk()
	if err != nil {
		return nil, err
	}
	defer d.Close()
	r := &restoration{tree: t, disk: d, changes: changes, scratch: path.Join(stateDir, "undo-"+time.Now().UTC().Format("20060102T150405-")+rand.Text())}
	if obstacles := r.obstacles(); len(obstacles) > 0 {
		return obstacles, nil
	}
	if !apply {
		return nil, r.eachEarlier(ctx, func(int, io.Reader) error { return nil })
	}
	if err := d.MkdirAll(r.scratch, 0o700); err != nil {
		return nil, err
	}
	var obstacles []string
	if err = r.eachEarlier(ctx, r.stage); err == nil {
		if obstacles = r.obstacles(); len(obstacles) == 0 {
			obstacles, err = r.swap()
		}
	}
	if err != nil || len(obstacles) > 0 {
		if stuck := r.rollBack(); stuck != nil {
			return nil, fmt.Errorf("it stopped halfway (%w); the files that it had taken away are in %s", errors.Join(err, stuck), r.scratch)
		}
		_ = d.RemoveAll(r.scratch)
		return obstacles, err
	}
	// The later files stay: one that was renamed from an ignored or denied path has no other copy.
	_ = d.Remove(r.scratch)
	return nil, nil
}

// restoration changes the work tree by renames alone, each of which can be taken back.
type restoration struct {
	tree    *Tree
	disk    *disk
	changes []Change
	scratch string
	moves   []move
}

type move struct{ from, to string }

func (r *restoration) staged(i int) string { return path.Join(r.scratch, strconv.Itoa(i)) }

func (r *restoration) obstacles() (names []string) {
	clear(r.disk.realDirs)
	leaving := map[string]bool{}
	for _, c := range r.changes {
		leaving[c.Path] = c.after.kind != absent
	}
	for _, c := range r.changes {
		if !r.holds(c.Path, c.after) || c.after.kind == absent && !r.hasRoom(c.Path, leaving) {
			names = append(names, c.Path)
		}
	}
	return names
}

func (r *restoration) holds(name string, want version) bool {
	v, err := r.disk.look(name)
	if err != nil || v.kind == absent {
		return err == nil && want.kind == absent
	}
	sum := r.tree.objectHash("blob", v.stamp.size)
	return v.kind == want.kind && r.disk.copyContent(sum, name, v) == nil && hex.EncodeToString(sum.Sum(nil)) == want.blob
}

// hasRoom reports whether a file can be made at name once those that are leaving have gone.
func (r *restoration) hasRoom(name string, leaving map[string]bool) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if leaving[dir] {
			return true
		}
		if _, err := r.disk.Lstat(dir); err == nil && !r.disk.isDir(dir) {
			return false
		}
	}
	if _, err := r.disk.Lstat(name); err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return fs.WalkDir(r.disk.FS(), name, func(below string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !leaving[below] {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// eachEarlier visits the content that each change replaced.
func (r *restoration) eachEarlier(ctx context.Context, visit func(change int, content io.Reader) error) error {
	var ids []string
	var owners []int
	for i, c := range r.changes {
		if c.before.kind != absent {
			ids, owners = append(ids, c.before.blob), append(owners, i)
		}
	}
	return r.tree.readObjects(ctx, ids, func(i int, content *io.LimitedReader) error { return visit(owners[i], content) })
}

func (r *restoration) stage(i int, content io.Reader) error {
	c := r.changes[i]
	if c.before.kind == symlink {
		target, err := io.ReadAll(content)
		return errors.Join(err, r.disk.Symlink(string(target), r.staged(i)))
	}
	fresh := map[kind]fs.FileMode{regular: 0o666, executable: 0o777}[c.before.kind]
	file, err := r.disk.OpenFile(r.staged(i), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fresh)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if perm := c.earlierPerm(); perm != 0 {
		err = errors.Join(err, file.Chmod(perm))
	}
	return errors.Join(err, file.Close())
}

// earlierPerm returns zero if the umask must decide. A commit knows only whether a file is executable.
func (c Change) earlierPerm() fs.FileMode {
	switch perm := c.after.perm; {
	case c.before.perm != 0 || c.after.kind == symlink:
		return c.before.perm
	case c.before.kind == c.after.kind:
		return perm
	case c.before.kind == executable:
		return perm | perm&0o444>>2
	default:
		return perm &^ 0o111
	}
}

// swap takes the later files away and puts the earlier ones in. Each is checked once more when it
// is out of other writers' reach.
func (r *restoration) swap() (obstacles []string, err error) {
	for _, c := range r.changes {
		if c.after.kind == absent {
			continue
		}
		aside := path.Join(r.scratch, "later", c.Path)
		if err := r.move(c.Path, aside); err != nil {
			return nil, err
		}
		if !r.holds(aside, c.after) {
			return []string{c.Path}, nil
		}
	}
	for i, c := range r.changes {
		if c.before.kind != absent {
			if err := r.move(r.staged(i), c.Path); err != nil {
				return nil, err
			}
		}
	}
	for _, c := range r.changes {
		clear(r.disk.realDirs)
		for dir := path.Dir(c.Path); c.before.kind == absent && dir != "." && r.disk.isDir(dir) && r.disk.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	return nil, nil
}

func (r *restoration) move(from, to string) error {
	err := r.rename(from, to)
	if err == nil {
		r.moves = append(r.moves, move{from, to})
	}
	return err
}

// rename replaces nothing but empty directories.
func (r *restoration) rename(from, to string) error {
	if err := r.disk.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	if err := r.removeEmpty(to); err != nil {
		return err
	}
	return r.disk.Rename(from, to)
}

func (r *restoration) removeEmpty(name string) error {
	info, err := r.disk.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is in the way", name)
	}
	entries, err := fs.ReadDir(r.disk.FS(), name)
	for _, entry := range entries {
		err = errors.Join(err, r.removeEmpty(path.Join(name, entry.Name())))
	}
	if err != nil {
		return err
	}
	return r.disk.Remove(name)
}

func (r *restoration) rollBack() (err error) {
	for _, done := range slices.Backward(r.moves) {
		err = errors.Join(err, r.rename(done.to, done.from))
	}
	return err
}
