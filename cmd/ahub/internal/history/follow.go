package history

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

const (
	pollInterval = 100 * time.Millisecond
	backlogBytes = 4 << 10
)

// Follow calls visit with the last few lines of the file at path, and then with each new one
// until ctx ends. It waits for the file to appear, and stays with the name when it rotates.
func Follow(ctx context.Context, path string, visit func(line []byte) error) error {
	for backlog := true; ctx.Err() == nil; backlog = false {
		file, err := os.Open(path)
		if errors.Is(err, os.ErrNotExist) {
			pause(ctx)
			continue
		}
		if err != nil {
			return err
		}
		err = followFile(ctx, file, backlog, visit)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func followFile(ctx context.Context, file *os.File, fromBacklog bool, visit func(line []byte) error) error {
	midLine := false
	if fromBacklog {
		_, err := file.Seek(-backlogBytes, io.SeekEnd) // fails if the file is shorter
		midLine = err == nil
	}
	for ctx.Err() == nil {
		rotated := !isAt(file, file.Name()) // asked first, so that the read below gets its last lines
		err := eachLineIn(file, func(line []byte) error {
			if midLine {
				midLine = false
				return nil
			}
			return visit(line)
		})
		if err != nil || rotated {
			return err
		}
		pause(ctx)
	}
	return nil
}

func pause(ctx context.Context) {
	select {
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
}
