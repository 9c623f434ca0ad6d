package backup

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"ahub/actors/engine"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/persistence/store"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Staged is a backup that has been unpacked and read, beside the state that it is to replace.
// The caller holds the hub's lock.
type Staged struct {
	Holdings control.Inventory
	// Paused is the peers with queued mail, which they may have had since the backup.
	Paused  []envelope.PeerID
	project project.Project
	dir     string
}

// Stage changes nothing of the project's state. Call Discard afterwards.
func Stage(p project.Project, path string) (*Staged, error) {
	s := &Staged{project: p, dir: p.StateFile("restoring")}
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return s, fmt.Errorf("%s is cut off, or is no file that `ahub backup` wrote", path)
	} else if err != nil {
		return s, err
	}
	defer archive.Close()
	s.Discard()
	staged, err := store.Open(filepath.Join(s.dir, "store"))
	if err != nil {
		return s, err
	}
	if err = readRecords(archive, staged); err == nil {
		err = s.adjust(staged)
	}
	if err := errors.Join(err, staged.Close(), s.readEvents(archive)); err != nil {
		return s, fmt.Errorf("%s cannot be restored, and nothing has changed: %w", path, err)
	}
	return s, nil
}

// Discard removes what is still staged.
func (s *Staged) Discard() { _ = os.RemoveAll(s.dir) }

func readRecords(archive fs.FS, into engine.Store) error {
	file, err := archive.Open(recordsEntry)
	if err != nil {
		return err
	}
	defer file.Close()
	var batch []engine.Write
	weight, lines := 0, bufio.NewScanner(file)
	for lines.Buffer(nil, 2*engine.MaxCommitBytes); lines.Scan(); {
		var read line
		if codec.Unmarshal(lines.Bytes(), &read) != nil {
			return errors.New("it is damaged; take another backup")
		}
		write := []engine.Write{{Key: read.Key, Value: read.Value}}
		if weight += engine.Weigh(write); weight > engine.MaxCommitBytes {
			if err := into.Commit(batch); err != nil {
				return err
			}
			batch, weight = nil, engine.Weigh(write)
		}
		batch = append(batch, write...)
	}
	return errors.Join(lines.Err(), into.Commit(batch))
}

// adjust reads the staged store as a hub would, and makes it safe to go back in time to it.
func (s *Staged) adjust(staged engine.Store) error {
	var changed []record.Record
	err := staged.View(func(r engine.Reader) error {
		meta, err := engine.Get[record.Meta](r, record.MetaKey)
		if err == nil {
			err = record.CheckFormat(meta.Format)
		}
		if err != nil {
			return err
		}
		meta.Stopped, meta.Run = true, max(meta.Run, s.lastRun()) // a run's number is in the names of its turns
		s.Holdings, err = view.Inventory(r, false)
		rows, rowsErr := engine.All[record.Row](r, record.OpenRowPrefix)
		changed = append(changed, meta)
		return errors.Join(err, rowsErr, engine.Each(r, record.PeerPrefix, engine.Ascending, func(peer *record.Peer) bool {
			if !peer.Paused && slices.ContainsFunc(rows, func(row *record.Row) bool { return row.Peer == peer.ID && row.State == record.Queued && row.Load() > 0 }) {
				peer.Paused, s.Paused, changed = true, append(s.Paused, peer.ID), append(changed, peer)
			}
			return true
		}))
	})
	for _, stored := range changed {
		value, encodeErr := codec.Marshal(stored)
		err = errors.Join(err, encodeErr, staged.Commit([]engine.Write{{Key: stored.Key(), Value: value}}))
	}
	return err
}

// lastRun goes by the log, since the present store may be the very thing that is broken.
func (s *Staged) lastRun() (run int) {
	log, _ := os.ReadFile(s.project.LogFile()) // without one, no number has been seen
	for _, start := range regexp.MustCompile(`(?m)^\S+ START .*, run (\d+)$`).FindAllSubmatch(log, -1) {
		number, _ := strconv.Atoi(string(start[1]))
		run = max(run, number)
	}
	return run
}

func (s *Staged) readEvents(archive fs.FS) error {
	names, err := fs.Glob(archive, eventFiles)
	for _, name := range names {
		in, err := archive.Open(name)
		if err != nil {
			return err
		}
		out, err := os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY|os.O_CREATE, 0o600)
		if err == nil {
			_, err = io.Copy(out, in)
			err = errors.Join(err, out.Close())
		}
		if err := errors.Join(err, in.Close()); err != nil {
			return err
		}
	}
	return err
}

// Install moves the present store and events aside, and returns where to, or "" if there were none.
func (s *Staged) Install() (aside string, err error) {
	state := s.project.StateFile("")
	if len(parts(state)) > 0 {
		if aside, err = os.MkdirTemp(state, "replaced-"+time.Now().UTC().Format("20060102T150405-")); err != nil {
			return "", err
		}
	}
	if err := errors.Join(move(state, aside), lifecycle.EndUpgrade(s.project)); err != nil {
		return aside, err
	}
	return aside, move(s.dir, state)
}

func parts(dir string) []string {
	events, _ := fs.Glob(os.DirFS(dir), eventFiles) // the patterns are well formed
	stores, _ := fs.Glob(os.DirFS(dir), "store")
	return append(events, stores...)
}

func move(from, to string) (err error) {
	for _, name := range parts(from) {
		err = errors.Join(err, os.Rename(filepath.Join(from, name), filepath.Join(to, name)))
	}
	return err
}
