package sim

import (
	"maps"
	"slices"
	"strconv"

	"ahub/actors/msg"
	"ahub/protocol/envelope"
)

// files is every file of the simulated project; few, so that agents meet in them.
var files = []string{"src/a.go", "src/b.go", "src/c.go", "docs/d.md"}

// claims is what tasks and plans name.
var claims = append([]string{"src", "src/*.go", "docs"}, files...)

// tree is the work tree. It remembers who really made each change, which the hub can only infer.
type tree struct {
	versions  map[string]int // each file's content is the number of the write that made it
	writes    []write
	snapshots []treeSnapshot
}

type write struct {
	path string
	by   envelope.PeerID
	// watched says that the hub had a turn of the writer on record, and so could know better
	// than to take this for another's.
	watched bool
}

type treeSnapshot struct {
	versions map[string]int
	writes   int
}

func (t *tree) write(w write) {
	t.writes = append(t.writes, w)
	t.versions[w.path] = len(t.writes)
}

func (t *tree) stored(id string) treeSnapshot { return t.snapshots[must(strconv.Atoi(id))] }

func differing(a, b map[string]int) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(files)), func(path string) bool { return a[path] == b[path] })
}

func (t *tree) snapshot(job msg.Snapshot) msg.Snapshotted {
	t.snapshots = append(t.snapshots, treeSnapshot{versions: maps.Clone(t.versions), writes: len(t.writes)})
	result := msg.Snapshotted{Job: job, ID: strconv.Itoa(len(t.snapshots) - 1), Ms: 1}
	if job.Since != "" {
		result.Changed = differing(t.stored(job.Since).versions, t.versions)
	}
	return result
}

// restore also returns the writes that it took back.
func (t *tree) restore(job msg.Restore) (result msg.Restored, undone []write) {
	before, after := t.stored(job.Before), t.stored(job.After)
	result = msg.Restored{Job: job, Files: differing(before.versions, after.versions)}
	for _, path := range result.Files {
		if t.versions[path] != after.versions[path] {
			result.ChangedSince = append(result.ChangedSince, path)
		}
	}
	if !job.Apply || len(result.ChangedSince) > 0 {
		return result, nil
	}
	for _, w := range t.writes[before.writes:after.writes] {
		if slices.Contains(result.Files, w.path) {
			undone = append(undone, w)
		}
	}
	for _, path := range result.Files {
		t.write(write{path: path, by: envelope.User})
		t.versions[path] = before.versions[path]
	}
	return result, undone
}
