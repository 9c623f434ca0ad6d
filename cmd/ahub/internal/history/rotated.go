// Package history reads the files that a hub appends to and rotates. It needs no running hub.
package history

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// maxLineBytes is where a line is cut, so that a damaged file cannot fill the memory.
	maxLineBytes = 4 << 20
	// fileTimeSlack covers file systems whose times are coarse.
	fileTimeSlack = time.Minute
)

// EachLine calls visit with every line, and its line feed, of the file at path and of those that
// it was rotated into, oldest first. A last line that is still being written is left out,
// and so is a rotation that was last written before since. A line is valid only during its visit.
func EachLine(path string, since time.Time, visit func(line []byte) error) error {
	cursor := Cursor{Path: path, Since: since}
	defer cursor.Close()
	return cursor.Advance(visit)
}

// Cursor is EachLine for a reader that comes back for more.
type Cursor struct {
	Path  string
	Since time.Time
	live  *os.File
	begun bool
}

// Advance visits the lines that no earlier call did. It keeps up with one rotation between calls.
func (c *Cursor) Advance(visit func(line []byte) error) error {
	if c.live != nil {
		rotated := !isAt(c.live, c.Path) // asked first, so that the read below gets its last lines
		if err := eachLineIn(c.live, visit); err != nil || !rotated {
			return err
		}
		c.Close()
	}
	// Opened before the listing, the live file is read once even if it rotates meanwhile.
	var err error
	if c.live, err = os.Open(c.Path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := c.begin(visit); err != nil || c.live == nil {
		return err
	}
	return eachLineIn(c.live, visit)
}

// begin reads the rotations, once.
func (c *Cursor) begin(visit func(line []byte) error) error {
	if c.begun {
		return nil
	}
	c.begun = true
	older, err := rotations(c.Path)
	for _, name := range older {
		if err != nil || c.live != nil && isAt(c.live, name) {
			break
		}
		err = eachLineOf(name, c.Since, visit)
	}
	return err
}

// Close lets go of the file.
func (c *Cursor) Close() { _ = c.live.Close() }

// rotations lists the files that lumberjack made of path. Their names sort by time.
func rotations(path string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	extension := filepath.Ext(path)
	prefix := strings.TrimSuffix(filepath.Base(path), extension) + "-"
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), extension) {
			paths = append(paths, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return paths, err
}

// isAt reports whether path names the open file.
func isAt(file *os.File, path string) bool {
	open, errOpen := file.Stat()
	named, errNamed := os.Stat(path)
	return errOpen == nil && errNamed == nil && os.SameFile(open, named)
}

func eachLineOf(path string, since time.Time, visit func(line []byte) error) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil // pruned since the listing
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.ModTime().Add(fileTimeSlack).Before(since) {
		return nil
	}
	return eachLineIn(file, visit)
}

// eachLineIn leaves file at the end of its last whole line.
func eachLineIn(file *os.File, visit func(line []byte) error) error {
	lines := bufio.NewReaderSize(file, 64<<10)
	for {
		line, length, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			_, err = file.Seek(-length, io.SeekCurrent)
			return err
		}
		if err == nil {
			err = visit(line)
		}
		if err != nil {
			return err
		}
	}
}

// readLine returns the next line, and its length before any cut. It copies only a long one.
func readLine(lines *bufio.Reader) (line []byte, length int64, err error) {
	for {
		part, err := lines.ReadSlice('\n')
		length += int64(len(part))
		more := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case !more && line == nil:
			return part, length, err
		case length <= maxLineBytes:
			line = append(line, part...)
		case !more:
			line = append(line, "…\n"...)
		}
		if !more {
			return line, length, err
		}
	}
}
