package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// verdictLimit bounds how long a change that shows in neither a file nor the revision, as of the ignore rules, goes unseen.
const verdictLimit = time.Minute

// verdicts is what git has said of some paths. Asking again would have it read the whole index.
type verdicts struct {
	revision revision
	since    time.Time
	byPath   map[string]verdict
}

type verdict struct {
	identity identity // zero if the path is absent
	dirty    []string
}

// Dirty returns the uncommitted files, sorted: all of them, or at least those at or below the given
// paths. It asks git only about directories, and about files that have changed since it last did.
func (t *Tree) Dirty(ctx context.Context, paths ...string) (dirty []string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	now, last := time.Now(), t.verdicts.Load()
	next := &verdicts{revision: t.revision(), since: last.since, byPath: make(map[string]verdict, len(paths))}
	if next.revision != last.revision || now.Sub(last.since) > verdictLimit {
		last, next.since = &verdicts{}, now
	}
	var unknown []string
	for _, path := range paths {
		if !filepath.IsLocal(path) {
			continue
		}
		id, telling := t.identify(path, now)
		known, judged := last.byPath[path]
		if !telling || !judged || known.identity != id {
			known, unknown = verdict{identity: id}, append(unknown, path)
		}
		if dirty = append(dirty, known.dirty...); telling {
			next.byPath[path] = known
		}
	}
	if len(unknown) > 0 {
		found, err := t.status(ctx, call{args: pathspecs(unknown)})
		if err != nil {
			return nil, err
		}
		next.fillIn(unknown, found.dirty)
		dirty = append(dirty, found.dirty...)
	}
	t.verdicts.Store(next)
	slices.Sort(dirty)
	return slices.Compact(dirty), nil
}

// identify also reports whether any later change at or below path would change the identity.
func (t *Tree) identify(path string, now time.Time) (id identity, telling bool) {
	info, err := os.Lstat(filepath.Join(t.dir, path))
	if err != nil {
		return id, errors.Is(err, fs.ErrNotExist)
	}
	id = identityOf(info)
	return id, !info.IsDir() && id.settledAt(now)
}

func (v *verdicts) fillIn(paths, dirty []string) {
	for _, path := range paths {
		if kept, telling := v.byPath[path]; telling {
			clean := filepath.Clean(path)
			for _, file := range dirty {
				if _, inside := below(clean, file); inside || file == clean {
					kept.dirty = append(kept.dirty, file)
				}
			}
			v.byPath[path] = kept
		}
	}
}
