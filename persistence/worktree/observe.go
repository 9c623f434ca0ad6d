package worktree

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxWalked is how many entries of a directory are looked at outside git.
const maxWalked = 5000

const wildcards = "*?[{"

var outsideGit = &Tree{newHash: sha1.New}

// File is a path, as it was asked for or listed, and what it holds.
type File struct {
	Path string
	Content
}

// Listing is the files below a directory or glob whose bytes differ from HEAD's. Outside git, all do.
type Listing struct {
	Path  string
	Files []string
	Rest  uint64 // a hash of the names and stat data of those that were cut; zero if none were
}

// scope is a path that may stand for many files.
type scope struct {
	name    string
	actual  string
	absent  bool
	base    string // a path without wildcards that takes in all of them
	pattern string // below base; empty unless it is a glob
}

func (s scope) covers(file string) bool {
	if _, inside := below(s.actual, file); inside || s.pattern == "" {
		return inside
	}
	rest, inside := below(s.base, file)
	return inside && (doublestar.MatchUnvalidated(s.pattern, rest) || doublestar.MatchUnvalidated(s.pattern+"/*/**", rest))
}

func below(dir, file string) (rest string, inside bool) {
	if dir == "." {
		return file, true
	}
	return strings.CutPrefix(file, dir+"/")
}

// revision changes whenever git's index or HEAD does, and with them what an absent path stands for.
type revision struct{ index, reflog identity }

func (t *Tree) revision() (now revision) {
	if info, err := os.Stat(t.index); err == nil {
		now.index = identityOf(info)
	}
	if info, err := os.Stat(filepath.Join(filepath.Dir(t.index), "logs", "HEAD")); err == nil {
		now.reflog = identityOf(info)
	}
	return now
}

// observation is one run of Observe.
type observation struct {
	resolver
	files []File
	added map[string]bool
}

// Observe reads the files that paths name, and at most limit of those that each directory or glob
// stands for. It runs git once at most: for a directory, a glob, or a newly absent path, which may
// be a directory that was moved away. If git fails, so does Observe, since an empty listing would
// pass for no change.
func (o *Observer) Observe(ctx context.Context, paths []string, limit int) ([]File, []Listing, error) {
	ob := &observation{resolver: o.newResolver(), files: make([]File, 0, len(paths)), added: make(map[string]bool, len(paths))}
	var scopes []scope
	for _, name := range paths {
		actual, ok := ob.resolve(name)
		if !ok {
			continue
		}
		info := o.lstat(actual)
		if info != nil && info.IsDir() {
			scopes = append(scopes, scope{name: name, actual: actual, base: actual})
			continue
		}
		if ob.add(name, o.content(actual, info)); info == nil {
			scopes = append(scopes, o.absentScope(name, actual))
		}
	}
	if scopes = o.dropPlain(scopes); len(scopes) == 0 {
		return ob.files, nil, nil
	}
	found, err := o.candidates(ctx, scopes)
	if err != nil {
		return nil, nil, err
	}
	var listings []Listing
	for _, s := range scopes {
		if s.absent && s.pattern == "" && !slices.ContainsFunc(found.dirty, s.covers) {
			o.plain[s.actual] = true
		} else {
			listings = append(listings, ob.list(s, found, limit))
		}
	}
	return ob.files, listings, nil
}

func (ob *observation) add(name string, content Content) {
	if !ob.added[name] {
		ob.added[name], ob.files = true, append(ob.files, File{Path: name, Content: content})
	}
}

// absentScope takes for wildcards only those past the part of the path that exists as it is spelled.
func (o *Observer) absentScope(name, actual string) scope {
	s := scope{name: name, actual: actual, absent: true, base: actual}
	for part := actual; strings.ContainsAny(part, wildcards) && o.lstat(part) == nil; part = s.base {
		s.base = path.Dir(part)
		s.pattern, _ = below(s.base, actual)
	}
	if !strings.ContainsAny(s.pattern, wildcards) {
		s.base, s.pattern = actual, ""
	}
	return s
}

// dropPlain leaves out the absent paths that are known to be no directories.
func (o *Observer) dropPlain(scopes []scope) []scope {
	if o.tree != nil && len(scopes) > 0 {
		if now := o.tree.revision(); now != o.revision {
			clear(o.plain)
			o.revision = now
		}
	}
	if len(o.plain) > maxCachedFiles {
		clear(o.plain)
	}
	return slices.DeleteFunc(scopes, func(s scope) bool { return s.absent && s.pattern == "" && o.plain[s.actual] })
}

// candidates returns, sorted, the files that may differ from HEAD's: at least those of scopes.
func (o *Observer) candidates(ctx context.Context, scopes []scope) (found status, err error) {
	bases := make([]string, len(scopes))
	for i, s := range scopes {
		bases[i] = s.base
	}
	if o.tree != nil {
		found, err = o.tree.status(ctx, call{config: []string{"core.trustCtime=true", "core.checkStat=default"}, args: pathspecs(bases)})
	} else {
		for _, base := range bases {
			found.dirty = append(found.dirty, o.walk(base)...)
		}
	}
	slices.Sort(found.dirty)
	found.dirty = slices.Compact(found.dirty)
	return found, err
}

func (o *Observer) walk(base string) (names []string) {
	walked := 0
	_ = fs.WalkDir(os.DirFS(o.dir), base, func(name string, entry fs.DirEntry, _ error) error {
		switch walked++; {
		case entry == nil || walked > maxWalked:
			return fs.SkipAll
		case !entry.IsDir():
			names = append(names, name)
		case !o.permits(name):
			return fs.SkipDir
		}
		return nil
	})
	return names
}

func (ob *observation) list(s scope, found status, limit int) Listing {
	listing := Listing{Path: s.name}
	var rest strings.Builder
	for _, name := range found.dirty {
		if !s.covers(name) || !ob.permits(name) {
			continue
		}
		var info fs.FileInfo
		if dir := path.Dir(name); ob.realDir(dir) == dir { // as git sees it, nothing lies below a link
			info = ob.lstat(name)
		}
		if rest.Len() == 0 {
			content := ob.content(name, info)
			if known := content.blob != "" || content.Hash == 0; known && content.blob == found.committed[name] {
				continue
			}
			if len(listing.Files) < limit {
				name = strings.Clone(name) // or it keeps git's whole output alive
				listing.Files = append(listing.Files, name)
				ob.add(name, content)
				continue
			}
		}
		if rest.WriteString(name + "\x00"); info != nil {
			fmt.Fprint(&rest, identityOf(info))
		}
	}
	if rest.Len() > 0 {
		listing.Rest = hashOf(rest.String())
	}
	return listing
}
