package worktree

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
)

// ErrPruned says that git has collected what a snapshot needs.
var ErrPruned = errors.New("git has pruned its snapshot, as `git gc` does after two weeks")

func (t *Tree) objectHash(kind string, size int64) hash.Hash {
	sum := t.newHash()
	_, _ = fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

func (t *Tree) objectID(kind string, content []byte) string {
	sum := t.objectHash(kind, int64(len(content)))
	_, _ = sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

// blobWriter stores blobs as they are, through one process that starts with the first of them.
type blobWriter struct {
	tree  *Tree
	input *io.PipeWriter
	ended chan error
}

// write returns the blob's id, and stores it unless that is the one known to be there. A failure shows in close.
func (w *blobWriter) write(ctx context.Context, content []byte, known string) string {
	id := w.tree.objectID("blob", content)
	if id == known {
		return id
	}
	if w.input == nil {
		var stream *io.PipeReader
		stream, w.input = io.Pipe()
		w.ended = make(chan error, 1)
		go func() {
			defer stream.Close()
			w.ended <- w.tree.run(ctx, call{config: []string{"pack.compression=1"}, args: []string{"fast-import", "--quiet", "--depth=0"}, stdin: stream})
		}()
	}
	_, _ = fmt.Fprintf(w.input, "blob\ndata %d\n", len(content))
	_, _ = w.input.Write(content)
	return id
}

func (w *blobWriter) close() error {
	if w.input == nil {
		return nil
	}
	_ = w.input.Close()
	return <-w.ended
}

// readObjects gives visit each object in turn, until that returns an error.
func (t *Tree) readObjects(ctx context.Context, ids []string, visit func(i int, content *io.LimitedReader) error) error {
	if len(ids) == 0 {
		return nil
	}
	stream, output := io.Pipe()
	defer stream.Close()
	go func() {
		output.CloseWithError(t.run(ctx, call{args: []string{"cat-file", "--batch", "--buffer"}, stdin: lines(ids), stdout: output}))
	}()
	in := bufio.NewReader(stream)
	for i := range ids {
		header, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		var id, kind string
		content := &io.LimitedReader{R: in}
		if _, err := fmt.Sscan(header, &id, &kind, &content.N); err != nil {
			return ErrPruned
		}
		if err := visit(i, content); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, in, content.N+1); err != nil {
			return err
		}
	}
	return nil
}

func lines(items []string) io.Reader { return strings.NewReader(strings.Join(items, "\n") + "\n") }
