package worktree

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// What one snapshot copies at most. Other files are recorded by size and time: a change to one is
// listed, but cannot be shown or undone.
const (
	MaxFileBytes   = 16 << 20
	maxCopiedBytes = 128 << 20
	maxCopiedFiles = 5000
)

const (
	// clockTick is the coarsest that a file system keeps times.
	clockTick = 2 * time.Second
	// memoryLimit is well short of the age at which git prunes a blob.
	memoryLimit = 24 * time.Hour
)

// memory is the latest snapshot, which spares the next from reading the same files again.
type memory struct {
	manifest string
	files    manifest
	takenAt  time.Time
	since    time.Time // when a snapshot last read every file
}

// recall returns what is known of a file that has the same stamp as then.
func (m *memory) recall(name string, now version) (version, bool) {
	then := m.files[name]
	return then, then.stamp == now.stamp && then.stamp.changed < m.takenAt.Add(-clockTick).UnixNano()
}

// Snapshot records the tracked and unignored files, and returns an id for the other methods.
// If since names an earlier snapshot, its files are recorded even if they are ignored by now.
func (t *Tree) Snapshot(ctx context.Context, since string) (string, error) {
	began := time.Now()
	recalled := make(chan *memory, 1)
	go func() { recalled <- t.soundMemory(ctx) }()
	// The user's settings may make git overlook changes.
	found, err := t.status(ctx, call{
		config: []string{"core.fileMode=true", "core.trustCtime=true", "core.checkStat=default"},
		args:   []string{"--ignored=matching", "--", "."},
	})
	if err != nil {
		return "", err
	}
	d, err := t.openDisk()
	if err != nil {
		return "", err
	}
	defer d.Close()
	surveyed, err := t.surveyIndex(ctx, d, found.dirty)
	if err != nil {
		return "", err
	}
	names := slices.Concat(found.dirty, surveyed.suspects)
	if since != "" {
		earlier, err := t.load(ctx, since)
		if err != nil {
			return "", err
		}
		for name, v := range earlier.files {
			if v.kind != hidden && v.kind != absent && !t.deny.Denies(name) {
				names = append(names, name)
			}
		}
	}

	last, blobs := <-recalled, &blobWriter{tree: t}
	next := &memory{files: record(ctx, d, names, last, blobs), takenAt: began, since: last.since}
	for _, name := range slices.Concat(found.hidden, surveyed.submodules) {
		if next.files[name].kind == absent {
			next.files[name] = version{kind: hidden}
		}
	}
	next.manifest = blobs.write(ctx, next.files.encode(), last.manifest)
	if err := blobs.close(); err != nil {
		return "", err
	}
	t.memory.Store(next)
	return found.head + ":" + next.manifest, nil
}

// soundMemory returns an empty memory if git may have pruned the blobs of the last one.
func (t *Tree) soundMemory(ctx context.Context) *memory {
	if last := t.memory.Load(); time.Since(last.since) < memoryLimit {
		ids := []string{last.manifest}
		for _, v := range last.files {
			if v.blob != "" {
				ids = append(ids, v.blob)
			}
		}
		out, err := t.output(ctx, call{args: []string{"cat-file", "--buffer", "--batch-check=found"}, stdin: lines(ids)})
		if err == nil && !strings.Contains(out, "missing") {
			return last
		}
	}
	return &memory{since: time.Now()}
}

// record returns the versions of names, and stores the content that is new.
func record(ctx context.Context, d *disk, names []string, last *memory, blobs *blobWriter) manifest {
	files := manifest{}
	var unread []string
	for _, name := range names {
		if _, seen := files[name]; seen {
			continue
		}
		v, err := d.look(name)
		if known, same := last.recall(name, v); err != nil {
			v = version{kind: hidden}
		} else if same && v.kind != absent {
			v = known
		} else if v.kind != absent {
			unread = append(unread, name)
		}
		files[name] = v
	}
	// The newest go first, as they are the likeliest to change again.
	slices.SortFunc(unread, func(a, b string) int { return cmp.Compare(files[b].stamp.changed, files[a].stamp.changed) })
	room := int64(maxCopiedBytes)
	var content bytes.Buffer
	for _, name := range unread[:min(len(unread), maxCopiedFiles)] {
		v, kept := readSettled(d, name, min(room, MaxFileBytes), &content)
		if kept {
			v.blob = blobs.write(ctx, content.Bytes(), last.files[name].blob)
			room -= v.stamp.size
		}
		files[name] = v
	}
	return files
}

// readSettled reads a file that somebody may be writing, replacing or deleting.
func readSettled(d *disk, name string, limit int64, content *bytes.Buffer) (v version, kept bool) {
	for range 3 {
		var err error
		if v, err = d.look(name); err != nil {
			return version{kind: hidden}, false
		}
		if v.kind == absent || v.stamp.size > limit {
			break
		}
		if content.Reset(); d.copyContent(content, name, v) == nil {
			return v, true
		}
	}
	return v, false
}
