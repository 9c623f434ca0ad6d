package worktree

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
)

// Change is a file that differs between two snapshots. A rename is two changes.
type Change struct {
	Path          string
	before, after version
}

// Paths returns the files of changes.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Changes compares two snapshots, in the order of paths. It leaves out a file that either of them
// knows nothing about, so one that stops being ignored does not pass for new.
func (t *Tree) Changes(ctx context.Context, beforeID, afterID string) ([]Change, error) {
	if beforeID == afterID {
		return nil, nil
	}
	before, err := t.load(ctx, beforeID)
	if err != nil {
		return nil, err
	}
	after, err := t.load(ctx, afterID)
	if err != nil {
		return nil, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.files)), maps.Keys(after.files))
	if before.head != after.head {
		out, err := t.git(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", before.head, after.head)
		if err != nil {
			return nil, t.blame(ctx, err, before.head, after.head)
		}
		names = slices.AppendSeq(names, records(out))
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return t.deny.Denies(name) || before.files[name].kind == hidden || after.files[name].kind == hidden
	})
	was, err := t.versions(ctx, before, names)
	if err != nil {
		return nil, err
	}
	is, err := t.versions(ctx, after, names)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, name := range names {
		if a, b := was[name], is[name]; a.kind != hidden && b.kind != hidden && !a.equals(b) {
			changes = append(changes, Change{Path: name, before: a, after: b})
		}
	}
	return changes, nil
}

var kindOfMode = map[string]kind{"100644": regular, "100755": executable, "120000": symlink, "160000": hidden}

// versions returns the state of at least names in a snapshot.
func (t *Tree) versions(ctx context.Context, s snapshot, names []string) (manifest, error) {
	found := manifest{}
	var unlisted []string
	for _, name := range names {
		v, listed := s.files[name]
		if !listed {
			if unlisted = append(unlisted, name); s.files.hides(name) {
				v.kind = hidden // unless the commit has it
			}
		}
		found[name] = v
	}
	if len(unlisted) == 0 {
		return found, nil
	}
	out, err := t.git(ctx, append([]string{"ls-tree", "-r", "-z", s.head}, pathspecs(unlisted)...)...)
	if err != nil {
		return nil, t.blame(ctx, err, s.head)
	}
	for record := range records(out) {
		about, name, _ := strings.Cut(record, "\t")
		if _, wanted := slices.BinarySearch(unlisted, name); wanted {
			fields := strings.Fields(about) // mode, type and id
			found[name] = version{kind: kindOfMode[fields[0]], blob: fields[2]}
		}
	}
	return found, nil
}

// blame returns ErrPruned in place of failure if one of the commits is gone.
func (t *Tree) blame(ctx context.Context, failure error, commits ...string) error {
	if err := t.readObjects(ctx, commits, func(int, *io.LimitedReader) error { return nil }); err != nil {
		return err
	}
	return failure
}
