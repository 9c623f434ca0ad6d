package transcript

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/record"
)

// MaxDescendants bounds the files that are followed below one session. The newest are kept.
const MaxDescendants = 1024

const (
	logSuffix  = ".jsonl"
	sideSuffix = logSuffix + ".record"
)

// family is what a Log knows of the files below it.
type family struct {
	subagent     string          // the id in the name of a Claude subagent's file
	spawns       Recent[spawn]   // of a Codex thread
	below        map[string]*Log // by the path of a Claude file, or the id of a Codex thread
	missed       []time.Time     // about when each agent began that the last call of Descendants could not place
	crowdedUntil time.Time       // agents that began before this may have been left out
}

type spawn struct {
	id string
	at time.Time
}

func (l *Log) spawned(id string, at time.Time) { l.spawns.add(spawn{id, at}, MaxDescendants) }

// Descendants reads the files of every agent below a root that has been read, and returns them
// oldest first. Each one's Parent is the root or another of them, unless it is Side. whole is false
// if a file is missing, unreadable or names an unknown parent, or there are too many.
func (l *Log) Descendants() (found []*Log, whole bool) {
	known := l.below
	l.below, l.missed = map[string]*Log{}, nil
	var crowded bool
	if l.Kind == record.KindClaude {
		found, crowded = l.subagents(known)
	} else {
		found, crowded = l.spawnedThreads(known)
	}
	slices.SortStableFunc(found, func(a, b *Log) int { return a.First.Compare(b.First) })
	if l.crowdedUntil = (time.Time{}); crowded && len(found) > 0 {
		l.crowdedUntil = found[0].First
	}
	return found, !crowded && len(l.missed) == 0
}

// MissesChildIn reports whether Descendants could not read or place an agent that began in the span.
func (l *Log) MissesChildIn(span Span) bool { return slices.ContainsFunc(l.missed, span.Holds) }

// CrowdedIn reports whether Descendants may have left out agents of the span for their number.
func (l *Log) CrowdedIn(span Span) bool { return l.crowdedUntil.After(span.From) }

// SubagentFiles returns the files that Claude Code keeps for the subagents and side calls of a session.
func SubagentFiles(transcript string) (paths []string) {
	dir := filepath.Join(strings.TrimSuffix(transcript, logSuffix), "subagents")
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, logSuffix) || strings.HasSuffix(path, sideSuffix) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func (l *Log) subagents(known map[string]*Log) (found []*Log, crowded bool) {
	paths := SubagentFiles(l.Path)
	if crowded = len(paths) > MaxDescendants; crowded {
		paths = newestFiles(paths, MaxDescendants)
	}
	ids := map[string]bool{l.ID: true}
	for _, path := range paths {
		child := known[path]
		if child == nil {
			child = Open(l.Kind, path)
			child.Side = strings.HasSuffix(path, sideSuffix)
			child.subagent, _, _ = strings.Cut(strings.TrimPrefix(filepath.Base(path), "agent-"), ".")
		}
		if l.below[path] = child; child.Parent == "" && !child.Side {
			child.readParent(l.ID)
		}
		if child.Read() != nil {
			l.missed = append(l.missed, l.Last)
		} else if child.ID != "" {
			found, ids[child.ID] = append(found, child), true
		}
	}
	return slices.DeleteFunc(found, func(child *Log) bool {
		orphan := !child.Side && !ids[child.Parent]
		if orphan {
			l.missed = append(l.missed, child.First)
		}
		return orphan
	}), crowded
}

func newestFiles(paths []string, n int) []string {
	changed := map[string]time.Time{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			changed[path] = info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return changed[b].Compare(changed[a]) })
	return paths[:n]
}

// readParent takes a subagent's ancestry from the file beside its transcript.
func (l *Log) readParent(root string) {
	var meta struct {
		Parent string `json:"parentAgentId"`
		Depth  int    `json:"spawnDepth"`
	}
	if codec.Unmarshal(ReadSmall(strings.TrimSuffix(l.Path, logSuffix)+".meta.json"), &meta) == nil {
		l.Parent, l.Depth = cmp.Or(meta.Parent, root), max(0, meta.Depth)
	}
}

func (l *Log) spawnedThreads(known map[string]*Log) (found []*Log, crowded bool) {
	for parents := []*Log{l}; len(parents) > 0; parents = parents[1:] {
		parent := parents[0]
		crowded = crowded || parent.spawns.Cut
		for _, s := range slices.Backward(parent.spawns.Items) {
			if l.below[s.id] != nil || s.id == l.ID {
				continue
			}
			if len(l.below) == MaxDescendants {
				return found, true
			}
			child := known[s.id]
			if child == nil {
				child = Open(l.Kind, s.rolloutBeside(l.Path))
			}
			if child.Read() != nil || child.ID != s.id || child.Parent != parent.ID {
				l.missed = append(l.missed, s.at)
				continue
			}
			l.below[s.id], found, parents = child, append(found, child), append(parents, child)
		}
	}
	return found, crowded
}

// rolloutBeside returns the child's file in the store of another rollout, or "". The store has a
// directory for each day of Codex's own time zone, which may not be ours.
func (s spawn) rolloutBeside(rollout string) string {
	for _, days := range []int{0, -1, 1} {
		dir := filepath.Join(rollout, "../../../..", s.at.AddDate(0, 0, days).Format("2006/01/02"))
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if strings.HasSuffix(file.Name(), "-"+s.id+logSuffix) {
				return filepath.Join(dir, file.Name())
			}
		}
	}
	return ""
}
