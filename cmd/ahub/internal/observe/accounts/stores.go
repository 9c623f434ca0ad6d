package accounts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/observation/usage"
)

// childSlack is how long a subagent is taken to work on after its parent's last record.
const childSlack = 24 * time.Hour

// Store is the home of a client, with the sessions of every project in it.
type Store struct {
	Vendor usage.Vendor
	Home   string // as the person wrote it
	real   string
}

// layout returns the directory that a home must have, and the pattern of its sessions.
func layout(vendor usage.Vendor) (dir, pattern string) {
	if vendor == usage.Codex {
		return "sessions", "{sessions,archived_sessions}/**/rollout-*.jsonl"
	}
	return "projects", "projects/*/*.jsonl"
}

// OpenStore fails for a directory that is no home of the vendor's client.
func OpenStore(vendor usage.Vendor, home string) (Store, error) {
	dir, _ := layout(vendor)
	absolute, err := filepath.Abs(home)
	if info, missing := os.Stat(filepath.Join(absolute, dir)); err != nil || missing != nil || !info.IsDir() {
		return Store{}, fmt.Errorf("--%s-home has no directory %q in it; name the client's home, such as ~/.%[1]s", vendor, dir)
	}
	return Store{Vendor: vendor, Home: home, real: project.RealPath(absolute)}, nil
}

func (s Store) holds(file string) bool { return strings.HasPrefix(project.RealPath(file), s.real+"/") }

func (l *ledger) readPeers(ctx context.Context) {
	sessions, _ := transcript.OfProject(l.Project) // Observe has seen to the damaged records
	for _, session := range sessions {
		if session.Kind != l.kind() || ctx.Err() != nil {
			continue
		}
		switch info, err := os.Stat(session.Path); {
		case errors.Is(err, fs.ErrNotExist):
			// Clients delete their old sessions, and one without a prompt never had a file.
			if launch := session.Seat; session.Written && (max(launch.StartedAt, launch.End.At).Time().After(l.Since) || launch.Launcher.Runs()) {
				l.fellShort(usage.PartialScan)
			}
		case err != nil || l.mayMatter(info):
			l.readFamily(session.Log, session.Seat.Peer)
		}
	}
}

func (l *ledger) mayMatter(file fs.FileInfo) bool {
	return file.ModTime().After(l.Since.Add(-childSlack))
}

func (l *ledger) readStores(ctx context.Context) {
	type file struct {
		path    string
		changed time.Time
	}
	var files []file
	for _, store := range l.Stores {
		if store.Vendor != l.vendor {
			continue
		}
		l.configured = true
		_, pattern := layout(l.vendor)
		err := doublestar.GlobWalk(os.DirFS(store.real), pattern, func(name string, entry fs.DirEntry) error {
			info, err := entry.Info()
			if err == nil && l.mayMatter(info) {
				files = append(files, file{filepath.Join(store.real, name), info.ModTime()})
			}
			return errors.Join(err, ctx.Err())
		}, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
		if err != nil {
			l.fellShort(usage.PartialScan)
		}
	}
	slices.SortStableFunc(files, func(a, b file) int { return b.changed.Compare(a.changed) })
	if len(files) > usage.MaxSessions {
		files = files[:usage.MaxSessions]
		l.fellShort(usage.Oversize)
	}
	for _, f := range files {
		if l.inFile[f.path] == "" && ctx.Err() == nil {
			l.readFamily(transcript.Open(l.kind(), f.path), "")
		}
	}
}
