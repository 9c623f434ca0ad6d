// Package backup puts a hub's store and events into a zip file, and back.
package backup

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"ahub/actors/engine"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const (
	recordsEntry = "store.jsonl"
	eventFiles   = "events*.jsonl"
)

// line is a record of the store.
type line struct {
	Key   string    `json:"key"`
	Value codec.Raw `json:"value"`
}

// Write archives one moment of the store, while the hub may go on. The file appears whole or not at all.
func Write(p project.Project, store engine.Store, path string) (holdings control.Inventory, err error) {
	if _, err := os.Lstat(path); err == nil {
		return holdings, fmt.Errorf("%s exists; name a new file", path)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return holdings, fmt.Errorf("write %s: %w", path, err)
	}
	defer file.Cleanup() //nolint:errcheck // it does nothing after a success
	archive := zip.NewWriter(file)
	err = store.View(func(r engine.Reader) (err error) {
		holdings, err = view.Inventory(r, false)
		return errors.Join(err, writeRecords(archive, r))
	})
	if err := errors.Join(err, writeEvents(archive, os.DirFS(p.StateFile(""))), archive.Close()); err != nil {
		return holdings, err
	}
	return holdings, file.CloseAtomicallyReplace()
}

func create(archive *zip.Writer, name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
	header.SetMode(0o600)
	return archive.CreateHeader(header)
}

func writeRecords(archive *zip.Writer, r engine.Reader) error {
	out, err := create(archive, recordsEntry)
	if err != nil {
		return err
	}
	damage := r.Scan("", engine.Ascending, func(key string, value []byte) bool {
		if key == record.EventsKey { // the event file has these lines
			return true
		}
		var encoded []byte
		if encoded, err = codec.Marshal(line{key, value}); err == nil {
			_, err = out.Write(append(encoded, '\n'))
		}
		return err == nil
	})
	return errors.Join(damage, err)
}

func writeEvents(archive *zip.Writer, state fs.FS) error {
	names, err := fs.Glob(state, eventFiles)
	for _, name := range names {
		lines, err := fs.ReadFile(state, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // it has just been rotated away
		}
		var out io.Writer
		if err == nil {
			out, err = create(archive, name)
		}
		if err == nil {
			_, err = out.Write(lines[:bytes.LastIndexByte(lines, '\n')+1])
		}
		if err != nil {
			return err
		}
	}
	return err
}
