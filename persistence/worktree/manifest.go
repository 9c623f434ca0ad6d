package worktree

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// kind is what a path holds.
type kind byte

const (
	absent     kind = 0 // or a directory, a socket or the like
	regular    kind = 'f'
	executable kind = 'x'
	symlink    kind = 'l'
	hidden     kind = 'h' // ignored, or another repository: nothing is known at or below it
)

// version is a path's state in one snapshot.
type version struct {
	kind  kind
	blob  string      // empty if the content was not kept
	perm  fs.FileMode // zero if the version is a commit's
	stamp stamp       // likewise
}

func (v version) unkept() bool { return v.kind != absent && v.blob == "" }

func (v version) equals(other version) bool {
	if v.unkept() || other.unkept() {
		return v.stamp == other.stamp
	}
	return v.kind == other.kind && v.blob == other.blob
}

// manifest lists the paths for which a snapshot's commit does not speak.
type manifest map[string]version

// A blob's id is written after a "=", so that an empty one is a field too.
const manifestFields = "%d %s %o %d %d %d"

func (m manifest) encode() (encoded []byte) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		v := m[name]
		encoded = fmt.Appendf(encoded, manifestFields+"\t%s\x00", v.kind, "="+v.blob, v.perm, v.stamp.size, v.stamp.modified, v.stamp.changed, name)
	}
	return encoded
}

func decodeManifest(encoded string) (manifest, error) {
	m := manifest{}
	for record := range records(encoded) {
		var v version
		fields, name, _ := strings.Cut(record, "\t")
		if _, err := fmt.Sscanf(fields, manifestFields, &v.kind, &v.blob, &v.perm, &v.stamp.size, &v.stamp.modified, &v.stamp.changed); err != nil {
			return nil, fmt.Errorf("its snapshot is damaged: %w", err)
		}
		v.blob = v.blob[1:]
		m[name] = v
	}
	return m, nil
}

func (m manifest) hides(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if m[name].kind == hidden {
			return true
		}
	}
	return false
}

// snapshot is a commit and what differed from it. Its id is "COMMIT:MANIFEST".
type snapshot struct {
	head  string
	files manifest
}

func (t *Tree) load(ctx context.Context, id string) (snapshot, error) {
	head, blob, _ := strings.Cut(id, ":")
	loaded := snapshot{head: head}
	if last := t.memory.Load(); blob == last.manifest {
		loaded.files = last.files
		return loaded, nil
	}
	err := t.readObjects(ctx, []string{blob}, func(_ int, content *io.LimitedReader) error {
		encoded, err := io.ReadAll(content)
		if err == nil {
			loaded.files, err = decodeManifest(string(encoded))
		}
		return err
	})
	return loaded, err
}
