package turns

import (
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/record"
)

// A snapshot shows the whole tree, so what changed during two overlapping turns shows in both.
// A file counts as a turn's own if its edit tool reported it, or if no overlapping turn saw it change.

func meet(turn, other *record.TurnLog) {
	turn.Awaiting = append(slices.Clip(turn.Awaiting), other.Name)
	if !slices.Contains(turn.Concurrent, other.Peer) {
		turn.Concurrent = append(slices.Clip(turn.Concurrent), other.Peer)
	}
}

// share tells turn what changed during a finished one that overlapped it.
func share(turn, finished *record.TurnLog) {
	turn.Awaiting = slices.DeleteFunc(slices.Clone(turn.Awaiting), func(name string) bool { return name == finished.Name })
	turn.Blind = turn.Blind || finished.Unknown != "" || finished.FileCount > len(finished.Files)
	// A file that it wrote and put back shows in no snapshot of its own, and may in another turn's.
	shareFiles(turn, slices.Concat(finished.Files, finished.Wrote), func(path string) bool { return slices.Contains(finished.Wrote, path) })
}

func shareFiles(turn *record.TurnLog, paths []string, wrote func(string) bool) {
	shared, room := slices.Clone(turn.Shared), listBytes
	for _, path := range paths {
		at := slices.IndexFunc(shared, func(file record.SharedFile) bool { return file.Path == path })
		if at >= 0 {
			shared[at].Wrote = shared[at].Wrote || wrote(path)
		} else if !turn.Finished || slices.Contains(turn.Files, path) {
			shared = append(shared, record.SharedFile{Path: path, Wrote: wrote(path)})
		}
	}
	for _, file := range shared {
		room -= len(file.Path) + 24
	}
	if room < 0 {
		turn.Blind = true
		return
	}
	turn.Shared = shared
}

// attribute tells the board what has become certain now that a turn has finished.
func (a *Actor) attribute(s *engine.Step, turn *record.TurnLog) {
	var met []*record.TurnLog
	for _, other := range a.log {
		if slices.Contains(other.Awaiting, turn.Name) {
			share(other, turn)
			s.Put(other)
			if other.Finished {
				met = append(met, other)
			}
		}
	}
	for _, other := range met {
		if len(other.Awaiting) == 0 {
			credit(s, other)
		}
	}
	credit(s, turn)
	for _, other := range met {
		if files := contested(other, turn); len(files) > 0 {
			s.Send(msg.Board, msg.Collided{Turns: [2]record.TurnLog{*other, *turn}, Files: files})
		}
	}
}

func credit(s *engine.Step, turn *record.TurnLog) {
	if own, _ := turn.Sort(turn.Files); len(own) > 0 && !turn.Undone() {
		s.Send(msg.Board, msg.Touched{Turn: *turn, Files: own})
	}
}

// contested returns the files that both turns wrote, or that changed during both with no word from anybody.
func contested(a, b *record.TurnLog) (files []string) {
	_, unsureA := a.Sort(a.Files)
	_, unsureB := b.Sort(b.Files)
	for _, path := range a.Files {
		bothWrote := slices.Contains(a.Wrote, path) && slices.Contains(b.Wrote, path) && slices.Contains(b.Files, path)
		if bothWrote || slices.Contains(unsureA, path) && slices.Contains(unsureB, path) {
			files = append(files, path)
		}
	}
	return files
}
