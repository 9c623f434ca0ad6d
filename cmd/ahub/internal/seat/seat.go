// Package seat keeps what only a launcher knows of its run: the files in which its agent records
// its sessions, and how it ended. The records outlast the launcher and need no hub.
package seat

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	// Kept is how many launches a project remembers, apart from older ones that still run.
	Kept = 512
	// KeptVisits is how many changes of session a launch remembers.
	KeptVisits = 256

	dirName = "seats"
)

// Record is one run of a launcher.
type Record struct {
	Peer      envelope.PeerID `json:"peer"`
	Kind      record.PeerKind `json:"kind"`
	Session   string          `json:"session"` // the hub's name for this run
	Dir       string          `json:"dir"`     // where the agent works
	Launcher  Process         `json:"launcher"`
	StartedAt envelope.Millis `json:"startedAt"`
	Visits    []Visit         `json:"visits,omitempty"` // oldest first
	End       End             `json:"end,omitzero"`
}

// Visit says that the agent was in a session for a time. Two overlap, since a launcher learns of a change late.
type Visit struct {
	Path  string          `json:"path"` // of the transcript or rollout
	Since envelope.Millis `json:"since"`
	Until envelope.Millis `json:"until,omitzero"` // when the next was noticed
	// Written says that the launcher has seen the file, which a session without a prompt never gets.
	Written bool `json:"written,omitzero"`
}

// End is how a run ended. A launcher that is killed leaves none.
type End struct {
	At      envelope.Millis `json:"at"`               // when it began to end
	Stopped bool            `json:"stopped,omitzero"` // the hub told it to
	Tree    []Process       `json:"tree,omitempty"`   // all that ran below the launcher then
	// GoneAt is when the launcher found none of Tree left, and LeftAt when it gave up the peer.
	GoneAt envelope.Millis `json:"goneAt,omitzero"`
	LeftAt envelope.Millis `json:"leftAt,omitzero"`
}

// Shelf is the records of a project. It reads a file again only if that has changed.
type Shelf struct {
	dir  string
	read map[string]shelved
}

type shelved struct {
	Record
	file fs.FileInfo
}

// NewShelf returns p's records, unread.
func NewShelf(p project.Project) *Shelf { return &Shelf{dir: p.StateFile(dirName)} }

// Save creates or replaces r's file.
func (s *Shelf) Save(r Record) error {
	data, err := codec.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.Mkdir(s.dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return renameio.WriteFile(s.pathOf(r), data, 0o600)
}

func (s *Shelf) pathOf(r Record) string {
	return filepath.Join(s.dir, fmt.Sprintf("%015d-%d.json", r.StartedAt, r.Launcher.PID))
}

// List returns the records, oldest first. With an error it still returns those that can be read.
func (s *Shelf) List() (records []Record, err error) {
	files, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	known := s.read
	s.read = make(map[string]shelved, len(files))
	for _, file := range files {
		info, gone := file.Info()
		if gone != nil || !info.Mode().IsRegular() || filepath.Ext(file.Name()) != ".json" {
			continue
		}
		entry, cached := known[file.Name()]
		if !cached || entry.file.Size() != info.Size() || !entry.file.ModTime().Equal(info.ModTime()) {
			entry = shelved{file: info}
			path := filepath.Join(s.dir, file.Name())
			if data, _ := os.ReadFile(path); codec.Unmarshal(data, &entry.Record) != nil {
				err = fmt.Errorf("%s is no record of a launch; delete it", path)
				continue
			}
		}
		s.read[file.Name()], records = entry, append(records, entry.Record)
	}
	return records, err
}

// Prune removes the oldest records beyond Kept.
func (s *Shelf) Prune() {
	if files, _ := os.ReadDir(s.dir); len(files) <= Kept {
		return
	}
	records, _ := s.List() // what cannot be read stays
	for _, r := range records[:max(0, len(records)-Kept)] {
		if !r.Launcher.Runs() {
			_ = os.Remove(s.pathOf(r))
		}
	}
}

// Enter notes that the agent has moved to the session in path, and reports whether that is news.
func (r *Record) Enter(path string, at time.Time) bool {
	if path == "" || len(r.Visits) > 0 && r.Visits[len(r.Visits)-1].Path == path {
		return false
	}
	entered := Visit{Path: path, Since: envelope.At(at)}
	for i := range r.Visits {
		earlier := &r.Visits[i]
		if earlier.Until = cmp.Or(earlier.Until, envelope.At(time.Now())); earlier.Path == path {
			entered.Since = max(entered.Since, earlier.Until+1)
		}
	}
	r.Visits = append(r.Visits[max(0, len(r.Visits)+1-KeptVisits):], entered)
	return true
}

// NoteFiles marks the visits whose files exist by now.
func (r *Record) NoteFiles() {
	for i, visit := range r.Visits {
		if !visit.Written {
			_, err := os.Stat(visit.Path)
			r.Visits[i].Written = err == nil
		}
	}
}
