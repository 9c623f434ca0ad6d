package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffedBytes is the size of the largest file whose lines a patch shows.
const maxDiffedBytes = 1 << 20

var (
	modeOfKind = map[kind]string{regular: "100644", executable: "100755", symlink: "120000"}
	errFull    = errors.New("the patch is full")
)

// Patch returns changes in git's format. If that takes more than maxBytes, it is cut after a line.
func (t *Tree) Patch(ctx context.Context, changes []Change, maxBytes int) (patch string, cut bool, err error) {
	var ids []string
	for _, change := range changes {
		for _, v := range []version{change.before, change.after} {
			if v.blob == "" {
				v.blob = t.objectID("tree", nil) // the one empty object that every repository has
			}
			ids = append(ids, v.blob)
		}
	}
	var out strings.Builder
	var sides [2][]byte
	err = t.readObjects(ctx, ids, func(i int, content *io.LimitedReader) (err error) {
		if sides[i%2], err = io.ReadAll(io.LimitReader(content, maxDiffedBytes+1)); err != nil || i%2 == 0 {
			return err
		}
		if writePatch(&out, changes[i/2], sides[0], sides[1]); out.Len() > maxBytes {
			return errFull
		}
		return nil
	})
	if patch = out.String(); errors.Is(err, errFull) {
		return patch[:strings.LastIndexByte(patch[:maxBytes], '\n')+1], true, nil
	}
	return patch, false, err
}

func writePatch(out *strings.Builder, c Change, before, after []byte) {
	from, to := quote("a/"+c.Path), quote("b/"+c.Path)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	switch {
	case c.before.kind == absent:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %s\n", modeOfKind[c.after.kind])
	case c.after.kind == absent:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %s\n", modeOfKind[c.before.kind])
	case c.before.kind != c.after.kind:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", modeOfKind[c.before.kind], modeOfKind[c.after.kind])
	}
	switch {
	case c.before.unkept() || c.after.unkept():
		fmt.Fprintf(out, "Files %s and %s differ; no copy was kept\n", from, to)
	case c.before.blob == c.after.blob:
	case max(len(before), len(after)) > maxDiffedBytes:
		fmt.Fprintf(out, "Files %s and %s differ; they are too large to show\n", from, to)
	case bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0:
		fmt.Fprintf(out, "Binary files %s and %s differ\n", from, to)
	default:
		out.WriteString(udiff.Unified(from, to, string(before), string(after)))
	}
}

// quote keeps a name on one line, and its end plain to see.
func quote(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r == '"' || r == '\\' || !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
