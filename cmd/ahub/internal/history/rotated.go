// Package history reads the files that a hub appends to and rotates. It needs no running hub.
package history

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// EachLine calls visit with every line, and its line feed, of the file at path and of those that
// it was rotated into, oldest first. A last line that is still being written is left out.
func EachLine(path string, visit func(line []byte) error) error {
	// Opened before the listing, the live file is read once even if it rotates meanwhile.
	live, err := os.Open(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	defer live.Close()
	older, err := rotations(path)
	if err != nil {
		return err
	}
	for _, name := range older {
		if live != nil && isAt(live, name) {
			break
		}
		if err := eachLineOf(name, visit); err != nil {
			return err
		}
	}
	if live == nil {
		return nil
	}
	return eachLineIn(live, visit)
}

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

func eachLineOf(path string, visit func(line []byte) error) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil // pruned since the listing
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return eachLineIn(file, visit)
}

// eachLineIn leaves file at the end of its last whole line.
func eachLineIn(file *os.File, visit func(line []byte) error) error {
	lines := bufio.NewReaderSize(file, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			_, err = file.Seek(-int64(len(line)), io.SeekCurrent)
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
