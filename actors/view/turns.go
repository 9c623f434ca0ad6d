package view

import (
	"errors"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/overlap"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Turns lists the recent turns.
func Turns(r engine.Reader, ask control.ListTurns) (list control.Turns, err error) {
	peer := ask.Peer.Normal()
	if err := checkPeer(r, peer); err != nil {
		return list, err
	}
	err = engine.Each(r, record.RecentTurnPrefix, engine.Descending, func(t *record.TurnLog) bool {
		if peer != "" && t.Peer != peer {
			return true
		}
		own, uncertain := t.Sort(t.Files)
		turn := control.Turn{
			ID: t.Name, Peer: t.Peer, Tasks: t.Tasks, StartedAt: t.StartedAt, Unknown: t.Unknown, Concurrent: t.Concurrent, Undone: t.Undone(),
			Files: slices.Sorted(slices.Values(append(own, uncertain...))), MoreFiles: t.FileCount - len(t.Files),
		}
		if t.Finished {
			turn.EndedAt = t.EndedAt
		}
		list.Turns = append(list.Turns, turn)
		return len(list.Turns) != ask.Limit
	})
	return list, err
}

// TaskTurns returns the turns that worked on a task and were not undone, oldest first.
func TaskTurns(r engine.Reader, id envelope.TaskID) (turns []*record.TurnLog, err error) {
	task, err := StoredTask(r, id)
	if err != nil {
		return nil, err
	}
	if task.PII {
		return nil, control.Refusef("task #%d holds PII, so its changes are not recorded", id)
	}
	links, err := engine.All[record.TaskTurn](r, record.TaskTurnPrefixOf(id))
	for _, link := range links {
		turn, missing := engine.Get[record.TurnLog](r, record.RecentTurnKey(link.Turn))
		if errors.Is(missing, engine.ErrNotFound) {
			turn, missing = engine.Get[record.TurnLog](r, record.KeptTurnKey(link.Turn))
		}
		if err = errors.Join(err, missing); missing == nil && !turn.Undone() {
			turns = append(turns, turn)
		}
	}
	return turns, errors.Join(err, shareRunning(r, turns))
}

// shareRunning adds to turns what the edit tools of overlapping turns that still run have written so far.
func shareRunning(r engine.Reader, turns []*record.TurnLog) error {
	return engine.Each(r, record.RecentTurnPrefix, engine.Ascending, func(other *record.TurnLog) bool {
		for _, turn := range turns {
			if slices.Contains(turn.Awaiting, other.Name) {
				for _, path := range other.Wrote {
					turn.Shared = append(turn.Shared, record.SharedFile{Path: path, Wrote: true})
				}
			}
		}
		return true
	})
}

// Holding is the files that a task whose work has begun claims or has changed.
type Holding struct {
	Owner           envelope.PeerID
	Task            envelope.TaskID
	Linked          string // its owner's work tree, unless that is the main one
	Claims, Changed []string
}

// Holdings returns what the unfinished tasks hold, the turns that are still running included.
func Holdings(r engine.Reader) ([]Holding, error) {
	changed, linked := map[envelope.TaskID][]string{}, map[envelope.PeerID]string{}
	err := errors.Join(
		engine.Each(r, record.PeerPrefix, engine.Ascending, func(p *record.Peer) bool {
			linked[p.ID] = p.Linked
			return true
		}),
		engine.Each(r, record.FootprintPrefix, engine.Ascending, func(f *record.Footprint) bool {
			changed[f.Task] = f.Touched
			return true
		}),
		engine.Each(r, record.RecentTurnPrefix, engine.Ascending, func(t *record.TurnLog) bool {
			for _, task := range t.Tasks {
				if !t.Finished {
					changed[task] = append(changed[task], t.Wrote...)
				}
			}
			return true
		}),
	)
	var holdings []Holding
	err = errors.Join(err, engine.Each(r, record.LiveTaskPrefix, engine.Ascending, func(t *record.Task) bool {
		held := Holding{Owner: t.Owner, Task: t.ID, Linked: linked[t.Owner], Changed: changed[t.ID]}
		if t.State != record.Proposed {
			held.Claims = t.Paths()
		}
		if t.Owner != "" && !t.PII && len(held.Claims)+len(held.Changed) > 0 {
			holdings = append(holdings, held)
		}
		return true
	}))
	return holdings, err
}

// Uncommitted names the holders of dirty files. A claim counts only for a file that no task is known to have changed.
func Uncommitted(holdings []Holding, dirty []string) (owned []control.Uncommitted) {
	changers := map[string][]envelope.TaskID{}
	for _, held := range holdings {
		for _, path := range held.Changed {
			changers[path] = append(changers[path], held.Task)
		}
	}
	for _, held := range holdings {
		var files []string
		for _, path := range dirty {
			if tasks := changers[path]; slices.Contains(tasks, held.Task) || len(tasks) == 0 && overlap.Claims(held.Claims, path) {
				files = append(files, path)
			}
		}
		if len(files) > 0 {
			owned = append(owned, control.Uncommitted{Owner: held.Owner, Task: held.Task, Files: files})
		}
	}
	return owned
}
