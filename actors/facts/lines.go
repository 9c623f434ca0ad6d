package facts

import (
	"maps"
	"slices"

	"ahub/actors/change"
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/actors/overlap"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	maxOwnedFiles = 256
	maxOwnLines   = 400
	// The lines and the hunks of one task in one file have this much room each.
	ownBytes = 24 << 10
	// linesRoomBytes is what one round may store of them.
	linesRoomBytes = 192 << 10
)

// taskOf returns the task that a peer's edit of path is for: of its open tasks, one in progress
// that names the file, or the nearest to that. It is zero if the peer has none.
func (a *Actor) taskOf(peer envelope.PeerID, path string) (best envelope.TaskID) {
	bestRank := -1
	for id, task := range a.tasks {
		if task.Owner != peer {
			continue
		}
		rank := 0
		if task.State.Open() {
			rank = 1
		}
		if task.State == record.InProgress {
			rank += 2
		}
		if rank > 0 && overlap.Claims(task.Paths, path) {
			rank += 4
		}
		if rank > bestRank || rank == bestRank && id > best {
			best, bestRank = id, rank
		}
	}
	return best
}

// own records the lines that a verified edit added.
func (a *Actor) own(s *engine.Step, peer envelope.PeerID, f *file, t *transition, room *int) {
	task := a.taskOf(peer, f.path)
	if task == 0 || a.Policy.Sensitive(f.path) {
		return
	}
	s.Send(msg.Board, msg.Edited{Task: task, Paths: []string{f.path}})
	at := slices.IndexFunc(a.alarm.lines[f.spot], func(o *record.OwnLines) bool { return o.Task == task })
	if at < 0 && len(a.alarm.lines) >= maxOwnedFiles && a.alarm.lines[f.spot] == nil || *room < 0 {
		return
	}
	owned := &record.OwnLines{Task: task, Owner: peer, Linked: f.linked, Path: f.path}
	if at >= 0 {
		owned = a.alarm.lines[f.spot][at]
	}
	before, added := change.Squeeze(t.before.text), 0
	for _, hunk := range change.Diff(t.before.text, t.after.text) {
		for _, line := range change.Telling(hunk.New) {
			// A line that was there before cannot be told from the one that was.
			if takes(owned, line) && !before.Has(line) && !a.Policy.Sensitive(line) {
				owned.Lines, added = append(owned.Lines, line), added+1
			}
		}
		if text := change.Format([]record.Hunk{hunk}); hunkBytes(owned.Hunks)+len(text) < ownBytes && !a.Policy.Sensitive(text) {
			owned.Hunks = append(owned.Hunks, hunk)
		}
	}
	if at < 0 && added == 0 {
		return
	}
	if *room -= weigh(owned); at < 0 {
		a.alarm.lines[f.spot] = append(a.alarm.lines[f.spot], owned)
	}
	s.Put(owned)
	for _, later := range f.transitions { // it may have been overwritten before its tool reported
		if later.seq > t.seq && later.after != nil {
			a.suspect(f, later)
		}
	}
}

// linesOf returns what is watched for a task in a file, if anything.
func (a *Actor) linesOf(task envelope.TaskID, file spot) *record.OwnLines {
	if at := slices.IndexFunc(a.alarm.lines[file], func(o *record.OwnLines) bool { return o.Task == task }); at >= 0 {
		return a.alarm.lines[file][at]
	}
	return nil
}

// takes reports whether owned lacks line, and has room for it.
func takes(owned *record.OwnLines, line string) bool {
	return len(owned.Lines) < maxOwnLines && !slices.Contains(owned.Lines, line) && sizeOf(owned.Lines)+len(line) < ownBytes
}

func sizeOf(lines []string) (size int) {
	for _, line := range lines {
		size += len(line) + 4
	}
	return size
}

func hunkBytes(hunks []record.Hunk) (size int) {
	for _, h := range hunks {
		size += 64 + sizeOf(h.Before) + sizeOf(h.Old) + sizeOf(h.New) + sizeOf(h.After)
	}
	return size
}

func weigh(owned *record.OwnLines) int { return 512 + sizeOf(owned.Lines) + hunkBytes(owned.Hunks) }

// disown stops watching some of a task's lines in a file.
func (a *Actor) disown(s *engine.Step, owned *record.OwnLines, gone []string) {
	if owned.Lines = slices.DeleteFunc(slices.Clone(owned.Lines), func(line string) bool { return slices.Contains(gone, line) }); len(owned.Lines) > 0 {
		s.Put(owned)
		return
	}
	s.Delete(owned.Key())
	rest := slices.DeleteFunc(a.alarm.lines[spotOf(owned)], func(other *record.OwnLines) bool { return other == owned })
	if a.alarm.lines[spotOf(owned)] = rest; len(rest) == 0 {
		delete(a.alarm.lines, spotOf(owned))
	}
}

// guarded reports whether a task's lines still matter: it is its writer's and unfinished, or in a live cohort.
func (a *Actor) guarded(owned *record.OwnLines) bool {
	for _, cohort := range a.cohorts {
		if member := cohort.Member(owned.Task); member != nil && member.Owner == owned.Owner {
			return true
		}
	}
	return a.tasks[owned.Task].Owner == owned.Owner
}

func (a *Actor) releaseLines(s *engine.Step) {
	for _, at := range slices.SortedFunc(maps.Keys(a.alarm.lines), spot.compare) {
		for _, owned := range slices.Clone(a.alarm.lines[at]) {
			if a.private || !a.guarded(owned) {
				a.disown(s, owned, owned.Lines)
			}
		}
	}
}

func (a *Actor) forgetLines(s *engine.Step) {
	a.alarm.suspicions = nil
	a.releaseLines(s)
}
