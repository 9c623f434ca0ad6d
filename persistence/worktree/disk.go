package worktree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// stamp changes whenever its file does, unless both happen within one tick of the file system's clock.
type stamp struct{ size, modified, changed int64 }

func stampOf(info fs.FileInfo) stamp {
	return stamp{size: info.Size(), modified: info.ModTime().UnixNano(), changed: changeTime(info.Sys().(*syscall.Stat_t))}
}

// disk reads a project's files as git sees them: nothing lies below a symbolic link.
type disk struct {
	*os.Root
	realDirs map[string]bool
}

func (t *Tree) openDisk() (*disk, error) {
	root, err := os.OpenRoot(t.dir)
	return &disk{Root: root, realDirs: map[string]bool{}}, err
}

func (d *disk) isDir(name string) bool {
	is, known := d.realDirs[name]
	if !known {
		info, err := d.Lstat(name)
		is = name == "." || err == nil && info.IsDir() && d.isDir(path.Dir(name))
		d.realDirs[name] = is
	}
	return is
}

// look returns a path's version without its blob.
func (d *disk) look(name string) (version, error) {
	if !d.isDir(path.Dir(name)) {
		return version{}, nil
	}
	info, err := d.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}, nil
	}
	if err != nil {
		return version{}, err
	}
	v := version{kind: regular, perm: info.Mode().Perm(), stamp: stampOf(info)}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		v.kind = symlink
	case !info.Mode().IsRegular():
		return version{}, nil
	case v.perm&0o100 != 0:
		v.kind = executable
	}
	return v, nil
}

var errChanging = errors.New("it changed while it was read")

// copyContent writes exactly the bytes of the version that look returned, or fails.
func (d *disk) copyContent(to io.Writer, name string, v version) error {
	if v.kind == symlink {
		target, err := d.Readlink(name)
		if err == nil {
			_, err = io.Copy(to, strings.NewReader(target))
		}
		return err
	}
	file, err := d.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe may have taken its place
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(to, file, v.stamp.size)
	if info, statErr := file.Stat(); statErr != nil || stampOf(info) != v.stamp {
		return errChanging
	}
	return err
}
