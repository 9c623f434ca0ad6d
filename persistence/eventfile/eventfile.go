// Package eventfile appends to events.jsonl and hub.log, which rotate by size.
package eventfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"gopkg.in/natefinch/lumberjack.v2"
)

// A file is set aside as <name>-<time>.<extension> at this size, and this many of those are kept.
const (
	rotateAtMiB = 64
	keptFiles   = 8
)

// File is an append-only file of lines, for concurrent use.
type File struct{ rotating lumberjack.Logger }

// New returns the file at path, which is created by the first Append.
func New(path string) *File {
	return &File{rotating: lumberjack.Logger{Filename: path, MaxSize: rotateAtMiB, MaxBackups: keptFiles}}
}

// Append adds whole lines with one write. They never straddle a rotation.
func (f *File) Append(lines []byte) error {
	_, err := f.rotating.Write(lines)
	return err
}

// Complete makes the file end with lines, whose Append a crash may have prevented or cut short.
func (f *File) Complete(lines []byte) error {
	end, err := readEnd(f.rotating.Filename, len(lines)+1)
	if err != nil {
		return err
	}
	// Try each line start in the file's end as the place where lines began, earliest first.
	for written := end; ; {
		if bytes.HasPrefix(lines, written) {
			return f.Append(lines[len(written):])
		}
		var whole bool
		if _, written, whole = bytes.Cut(written, []byte("\n")); !whole {
			return f.Append(append([]byte("\n"), lines...)) // the torn line is not ours; keep it apart
		}
	}
}

func readEnd(path string, size int) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-int64(size)), int64(size)))
}

// Close releases the file.
func (f *File) Close() error { return f.rotating.Close() }
