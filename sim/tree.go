package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"ahub/actors/change"
	"ahub/actors/msg"
	"ahub/actors/overlap"
	"ahub/protocol/envelope"
)

// files is every file of the simulated project, sorted; few, so that agents meet in them.
var files = []string{"docs/d.md", "src/a.go", "src/b.go", "src/c.go"}

// claims is what tasks and plans name.
var claims = append([]string{"src", "src/*.go", "docs"}, files...)

// content is the text of every file. An empty one is absent.
type content map[string]string

// tree is a work tree. It remembers who really made each change, which the hub can only infer.
type tree struct {
	dir       string
	head      content
	states    []content // before each write, and last as it is now
	writes    []write
	snapshots []int // indexes into states
}

type write struct {
	known          map[string]bool // the lines that the writer of a whole text had seen
	path           string
	by             envelope.PeerID
	added, removed []string
	whole          string // the text, if it was written whole
	// unwitting is those of removed that the writer had never seen.
	unwitting []string
	// watched says that the hub had a turn of the writer on record, and so could know better
	// than to take this for another's.
	watched bool
}

func (w write) adds(line string) bool {
	return slices.Contains(w.added, line) || strings.Contains(w.whole, line)
}

func (w write) removes(line string) bool {
	return slices.Contains(w.removed, line) || w.whole != "" && !strings.Contains(w.whole, line)
}

func newTree(dir string) tree {
	head := content{}
	for n, path := range files {
		for line := range 6 {
			head[path] += fmt.Sprintf("base %d.%d;\n", n, line)
		}
	}
	return tree{dir: dir, head: head, states: []content{head}}
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func (t *tree) now() content { return t.states[len(t.states)-1] }

// write makes text the content of w.path, and fills in what that adds and removes.
func (t *tree) write(w write, text string) *write {
	was, is := linesOf(t.now()[w.path]), linesOf(text)
	w.added, w.removed = without(is, was), without(was, is)
	// No snapshot of its writer's turn need show a write that puts a file back.
	w.watched = w.watched && !slices.ContainsFunc(t.states, func(earlier content) bool { return earlier[w.path] == text })
	next := maps.Clone(t.now())
	next[w.path] = text
	t.states, t.writes = append(t.states, next), append(t.writes, w)
	return &t.writes[len(t.writes)-1]
}

// differing returns the files whose text differs. No file that a has is missing from the later b.
func differing(a, b content) (paths []string) {
	for path, text := range b {
		if a[path] != text {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (t *tree) stored(id string) int { return t.snapshots[must(strconv.Atoi(id))] }

func (t *tree) snapshot(job msg.Snapshot) msg.Snapshotted {
	t.snapshots = append(t.snapshots, len(t.writes))
	result := msg.Snapshotted{Job: job, ID: strconv.Itoa(len(t.snapshots) - 1), Ms: 1}
	if job.Since != "" {
		result.Changed = differing(t.states[t.stored(job.Since)], t.now())
	}
	return result
}

// restore also returns the writes that it took back.
func (t *tree) restore(job msg.Restore) (result msg.Restored, undone []write) {
	before, after := t.stored(job.Before), t.stored(job.After)
	result = msg.Restored{Job: job, Files: differing(t.states[before], t.states[after])}
	result.ChangedSince = without(result.Files, without(result.Files, differing(t.states[after], t.now())))
	if !job.Apply || len(result.ChangedSince) > 0 {
		return result, nil
	}
	for _, w := range t.writes[before:after] {
		// A line that came and went within the turn is not taken back.
		if slices.Contains(result.Files, w.path) && len(without(w.added, linesOf(t.now()[w.path]))) < len(w.added) {
			undone = append(undone, w)
		}
	}
	for _, path := range result.Files {
		w := t.write(write{path: path, by: envelope.User}, t.states[before][path])
		w.unwitting = w.removed
	}
	return result, undone
}

func (t *tree) observe(job msg.Observe) msg.Observed {
	result := msg.Observed{ID: job.ID}
	var seen []string
	for _, path := range job.Paths {
		if path != "." && strings.Contains(path, ".") && !strings.Contains(path, "*") {
			seen = append(seen, path)
			continue
		}
		listing := msg.Listing{Path: path}
		for _, dirty := range differing(t.head, t.now()) {
			if meets := overlap.Meet(path, dirty); meets && len(listing.Files) < msg.MaxListed {
				listing.Files = append(listing.Files, dirty)
			} else if meets {
				listing.Rest += xxhash.Sum64String(dirty + t.now()[dirty])
			}
		}
		result.Listings, seen = append(result.Listings, listing), append(seen, listing.Files...)
	}
	slices.Sort(seen)
	for _, path := range slices.Compact(seen) {
		state := msg.FileState{Path: path}
		if text := t.now()[path]; strings.Contains(text, "\x00") {
			state.Kind, state.Hash = msg.Opaque, xxhash.Sum64String(text)
		} else if text != "" {
			state.Kind, state.Hash, state.Text = msg.Text, xxhash.Sum64String(text), text
		}
		result.Files = append(result.Files, state)
	}
	return result
}

func (t *tree) reinstate(job msg.Reinstate) msg.Message {
	text, clean := change.Replay(t.now()[job.Case.Path], job.Case.Hunks, job.Case.Lines)
	if !clean {
		return job.Failed("the lines do not apply cleanly")
	}
	w := t.write(write{path: job.Case.Path, by: envelope.User}, text)
	w.unwitting = w.removed
	return msg.Reinstated{Job: job}
}
