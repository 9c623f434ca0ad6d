package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"ahub/protocol/control"
)

const (
	maxCachedFiles = 4096
	maxCachedBytes = 64 << 20
	// fineTick is the coarsest tick of a file system whose times have fractions of a second.
	fineTick = 50 * time.Millisecond
)

// Observer reads a project's files for the facts tracker, in git or outside it. Only one of its
// methods may run at a time.
type Observer struct {
	dir  string
	deny Denylist
	tree *Tree // nil outside git

	cache       map[string]cached // by real path
	cachedBytes int
	// plain holds the absent paths below which git had no files, as of revision.
	plain    map[string]bool
	revision revision
}

// NewObserver returns an observer of dir, which is a real path. Outside git, tree is nil.
func NewObserver(dir string, deny Denylist, tree *Tree) *Observer {
	return &Observer{dir: dir, deny: deny, tree: tree, cache: map[string]cached{}, plain: map[string]bool{}}
}

// Content is what a path holds. Its zero value is an absent file.
type Content struct {
	Hash     uint64 // of the bytes, or of the stat data if they were not read
	Readable bool   // it is a regular file of UTF-8 text, and not too large
	Text     string // with LF line endings
	raw      string // with its own
	blob     string // git's id for the bytes, if they were read
}

// identity tells one state of one file from every other, up to a tick of the file system's clock.
type identity struct {
	stamp
	inode uint64
}

func identityOf(info fs.FileInfo) identity {
	return identity{stamp: stampOf(info), inode: info.Sys().(*syscall.Stat_t).Ino}
}

// settledAt reports whether any write after now would change the identity.
func (i identity) settledAt(now time.Time) bool {
	tick := fineTick
	if i.changed%int64(time.Second) == 0 {
		tick = clockTick
	}
	return i.changed < now.Add(-tick).UnixNano()
}

type cached struct {
	identity identity
	content  Content
}

func hashOf(text string) uint64 {
	sum := fnv.New64a()
	_, _ = io.WriteString(sum, text)
	return max(1, sum.Sum64())
}

func unread(info fs.FileInfo) Content { return Content{Hash: hashOf(fmt.Sprint(identityOf(info)))} }

// content returns what is at a real path, of which info is the Lstat, or nil if it is absent.
func (o *Observer) content(actual string, info fs.FileInfo) Content {
	for attempt := 1; ; attempt++ {
		switch {
		case info == nil || info.IsDir():
			return Content{}
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(o.absolute(actual))
			return Content{Hash: hashOf("link " + target), blob: o.blobID([]byte(target))}
		case !info.Mode().IsRegular() || info.Size() > control.MaxFileBytes || attempt > 3:
			return unread(info)
		}
		id := identityOf(info)
		if known := o.cache[actual]; known.identity == id {
			return known.content
		}
		settled := id.settledAt(time.Now())
		data, err := o.read(actual, id)
		if err == nil {
			found := o.classify(data)
			if settled {
				o.remember(actual, cached{identity: id, content: found})
			}
			return found
		}
		if !errors.Is(err, errChanging) && !errors.Is(err, fs.ErrNotExist) {
			return unread(info)
		}
		info = o.lstat(actual)
	}
}

// read returns the bytes of exactly that state of the file. So whatever has taken its place, a link
// included, is never read.
func (o *Observer) read(actual string, id identity) ([]byte, error) {
	root, err := os.OpenRoot(o.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(actual, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unchanged := func() bool {
		info, err := file.Stat()
		return err == nil && identityOf(info) == id
	}
	if !unchanged() {
		return nil, errChanging
	}
	data := make([]byte, id.size)
	if _, err = io.ReadFull(file, data); !unchanged() {
		return nil, errChanging
	}
	return data, err
}

func (o *Observer) classify(data []byte) Content {
	found := Content{blob: o.blobID(data), Readable: bytes.IndexByte(data, 0) < 0 && utf8.Valid(data)}
	if found.Hash = hashOf(found.blob); found.Readable {
		found.raw = string(data)
		found.Text = strings.ReplaceAll(found.raw, "\r\n", "\n")
	}
	return found
}

func (o *Observer) blobID(data []byte) string {
	if o.tree == nil {
		return outsideGit.objectID("blob", data)
	}
	return o.tree.objectID("blob", data)
}

// remember makes room by dropping entries at random, so that a set too large to fit still mostly hits.
func (o *Observer) remember(actual string, entry cached) {
	o.cachedBytes += len(entry.content.Text) - len(o.cache[actual].content.Text)
	o.cache[strings.Clone(actual)] = entry
	for name, other := range o.cache {
		if len(o.cache) <= maxCachedFiles && o.cachedBytes <= maxCachedBytes {
			break
		}
		o.cachedBytes -= len(other.content.Text)
		delete(o.cache, name)
	}
}
