package transcript

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxLineBytes bounds the memory for one record. A longer one is skipped.
const MaxLineBytes = 32 << 20

// Tail reads a file that grows, each line once.
type Tail struct {
	Path   string
	Offset int64 // where the next line starts
	// Unfinished says that the file ended within a line at the last read.
	Unfinished bool
	// Skipped says that a line was longer than MaxLineBytes.
	Skipped bool

	seen fs.FileInfo
}

// ErrRewritten says that a file has shrunk or was replaced. The caller picks a new Offset.
var ErrRewritten = errors.New("the file was rewritten")

// EachLine visits the complete lines that are new. A line is valid only during its visit.
func (t *Tail) EachLine(visit func(line []byte)) error {
	file, info, err := OpenRegular(t.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	before := t.seen
	switch t.seen = info; {
	case info.Size() < t.Offset || before != nil && !os.SameFile(before, info):
		t.seen = nil
		return ErrRewritten
	case info.Size() == t.Offset || before != nil && before.Size() == info.Size():
		return nil
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, t.Offset, info.Size()-t.Offset), 64<<10)
	var line []byte
	for length := int64(0); ; {
		part, err := lines.ReadSlice('\n')
		if length += int64(len(part)); length <= MaxLineBytes {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			t.Unfinished = length > 0
			return nil
		case err != nil:
			t.seen = nil
			return err
		case length > MaxLineBytes:
			t.Skipped = true
		default:
			visit(line)
		}
		t.Offset, line, length = t.Offset+length, line[:0], 0
	}
}

// OpenRegular opens a path that a client named, which must not be able to block its reader.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, nil, os.ErrInvalid
	}
	return file, info, nil
}

// ReadSmall returns at most the first 64 KiB of such a file, and nothing if it cannot be read.
func ReadSmall(path string) []byte {
	file, _, err := OpenRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return data
}
