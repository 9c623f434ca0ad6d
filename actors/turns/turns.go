// Package turns is the actor that records what each turn changed in its work tree, tells whose
// change that was, and takes it back on request.
package turns

import (
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	maxTurnTasks = 20
	// listBytes bounds each list of files in a turn's record.
	listBytes = 24 << 10
)

// Actor is the record of turns.
type Actor struct {
	keep    int
	log     []*record.TurnLog // oldest first
	lastSeq uint64
	working map[envelope.PeerID][]envelope.TaskID
	peers   map[envelope.PeerID]*camera
}

// camera is the snapshots that one peer has under way.
type camera struct {
	running   int
	waiting   []msg.Call
	preparing uint64            // the round in which the snapshot for its next turn was asked for, until that comes
	missed    []*record.TurnLog // finished while the snapshot for its next turn was being taken
	prepared  msg.Snapshotted
	round     uint64 // in which prepared came
}

// New returns the actor, which keeps that many turns of each peer.
func New(keep int, recent []*record.TurnLog, live []*record.Task) *Actor {
	a := &Actor{keep: keep, log: recent, working: map[envelope.PeerID][]envelope.TaskID{}, peers: map[envelope.PeerID]*camera{}}
	if len(recent) > 0 {
		a.lastSeq = recent[len(recent)-1].Seq
	}
	for _, task := range live {
		if worker := task.Worker(); worker != "" {
			a.working[worker] = append(a.working[worker], task.ID)
		}
	}
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Started:
		if m.Restart {
			a.restart(s)
		}
	case msg.PrepareTurn:
		c := a.camera(m.Peer)
		c.preparing, c.missed = s.Round(), nil
		a.snapshot(s, msg.Snapshot{Peer: m.Peer, WorkTree: m.WorkTree, Round: s.Round()})
	case msg.TurnOpened:
		a.open(s, m)
	case msg.TurnWrote:
		a.wrote(s, m)
	case msg.TurnClosed:
		a.close(s, m)
	case msg.Snapshotted:
		a.snapshotted(s, m)
	case msg.AwaitSnapshots:
		c := a.camera(m.Peer)
		c.waiting = append(c.waiting, m.Call)
		c.release(s)
	case msg.Working:
		a.work(s, m)
	case msg.Request:
		if refusal := a.undo(s, m.Call, m.Command.(control.Undo)); refusal != nil {
			s.Refuse(m.Call, refusal)
		}
	case msg.Restored:
		a.restored(s, m)
	}
}

func (a *Actor) camera(peer envelope.PeerID) *camera {
	if a.peers[peer] == nil {
		a.peers[peer] = &camera{}
	}
	return a.peers[peer]
}

func (c *camera) release(s *engine.Step) {
	if c.running == 0 {
		for _, call := range c.waiting {
			s.Reply(call, control.Done{})
		}
		c.waiting = nil
	}
}

func (a *Actor) snapshot(s *engine.Step, job msg.Snapshot) {
	a.camera(job.Peer).running++
	s.Start(job)
}

func (a *Actor) named(name string) *record.TurnLog {
	for _, turn := range slices.Backward(a.log) {
		if turn.Name == name {
			return turn
		}
	}
	return nil
}

// unfinished returns the turns of other peers that may yet change a work tree, or be found to have.
func (a *Actor) unfinished(peer envelope.PeerID, workTree string) (turns []*record.TurnLog) {
	for _, turn := range a.log {
		if !turn.Finished && turn.Peer != peer && turn.WorkTree == workTree {
			turns = append(turns, turn)
		}
	}
	return turns
}

func (a *Actor) open(s *engine.Step, m msg.TurnOpened) {
	a.lastSeq++
	turn := &record.TurnLog{Seq: a.lastSeq, Name: m.Name, Peer: m.Peer, WorkTree: m.WorkTree, StartedAt: s.Now()}
	for _, task := range a.working[m.Peer] {
		addTask(s, turn, task)
	}
	for _, other := range a.unfinished(m.Peer, m.WorkTree) {
		meet(turn, other)
		meet(other, turn)
		s.Put(other)
	}
	if c := a.camera(m.Peer); m.Private {
		turn.Unknown = "it was about PII, so it has no snapshots"
	} else if c.round == s.Round() {
		based(turn, c.prepared)
		for _, other := range c.missed {
			share(turn, other) // its last changes may be missing from the snapshot
		}
		c.round, c.missed = 0, nil
	} else {
		a.snapshot(s, msg.Snapshot{Peer: m.Peer, WorkTree: m.WorkTree, Turn: m.Name})
	}
	a.log = append(a.log, turn)
	s.Put(turn)
}

func based(turn *record.TurnLog, start msg.Snapshotted) {
	if turn.Before, turn.SnapshotMs = start.ID, start.Ms; start.ID == "" {
		turn.Unknown = "no snapshot could be taken at its start: " + envelope.Clip(start.Failure, 300)
	}
}

func (a *Actor) work(s *engine.Step, m msg.Working) {
	for peer, tasks := range a.working {
		a.working[peer] = slices.DeleteFunc(tasks, func(id envelope.TaskID) bool { return id == m.Task })
	}
	if m.Owner == "" {
		return
	}
	a.working[m.Owner] = append(a.working[m.Owner], m.Task)
	for _, turn := range a.log {
		if turn.Peer == m.Owner && turn.EndedAt == 0 {
			addTask(s, turn, m.Task)
			s.Put(turn)
		}
	}
}

func addTask(s *engine.Step, turn *record.TurnLog, task envelope.TaskID) {
	if len(turn.Tasks) < maxTurnTasks && !slices.Contains(turn.Tasks, task) {
		turn.Tasks = append(slices.Clip(turn.Tasks), task)
		s.Put(record.TaskTurn{Task: task, Turn: turn.Seq})
	}
}

func (a *Actor) wrote(s *engine.Step, m msg.TurnWrote) {
	turn := a.named(m.Name)
	if turn == nil {
		return
	}
	for _, path := range m.Paths {
		if !slices.Contains(turn.Wrote, path) {
			turn.Wrote = bounded(append(slices.Clip(turn.Wrote), path))
			s.Put(turn)
		}
	}
}

// bounded returns as many of the first paths as a record has room for.
func bounded(paths []string) []string {
	room := listBytes
	for i, path := range paths {
		if room -= len(path) + 4; room < 0 {
			return slices.Clone(paths[:i])
		}
	}
	return paths
}

func (a *Actor) close(s *engine.Step, m msg.TurnClosed) {
	turn := a.named(m.Name)
	if turn == nil || turn.EndedAt != 0 {
		return
	}
	turn.EndedAt, turn.Native, turn.Ending, turn.Tokens = max(s.Now(), turn.StartedAt), m.Native, m.Ending, m.Tokens
	s.Put(turn)
	a.lookBack(s, turn)
}

// lookBack asks what an ended turn changed, once it is known what it started from.
func (a *Actor) lookBack(s *engine.Step, turn *record.TurnLog) {
	switch {
	case turn.EndedAt == 0:
	case turn.Unknown != "":
		a.finish(s, turn)
	case turn.Before != "":
		a.snapshot(s, msg.Snapshot{Peer: turn.Peer, WorkTree: turn.WorkTree, Turn: turn.Name, Since: turn.Before})
	}
}

func (a *Actor) snapshotted(s *engine.Step, m msg.Snapshotted) {
	c := a.camera(m.Job.Peer)
	c.running = max(0, c.running-1) // a reload forgets the count, and not the jobs
	switch turn := a.named(m.Job.Turn); {
	case m.Job.Turn == "":
		if c.preparing == m.Job.Round { // or else a reload has forgotten what it missed
			c.preparing, c.prepared, c.round = 0, m, s.Round()
		}
		if c.preparing == 0 {
			s.Send(msg.Peer(m.Job.Peer), msg.TurnPrepared{})
		}
	case turn == nil || turn.Finished:
	case m.Job.Since == "":
		if turn.Before == "" && turn.Unknown == "" {
			based(turn, m)
			s.Put(turn)
			a.lookBack(s, turn)
		}
	case turn.EndedAt != 0:
		turn.After, turn.Files, turn.FileCount = m.ID, bounded(m.Changed), len(m.Changed)
		if turn.SnapshotMs += m.Ms; m.ID == "" {
			turn.Unknown = "no snapshot could be taken at its end: " + envelope.Clip(m.Failure, 300)
		}
		a.finish(s, turn)
	}
	c.release(s)
}

func (a *Actor) restart(s *engine.Step) {
	for _, turn := range slices.Clone(a.log) {
		if turn.Undo != nil && turn.Undo.Orphan(s.Run()) {
			s.Put(turn)
		}
		if turn.EndedAt == 0 {
			turn.Ending = string(control.EndLost)
		}
		if !turn.Finished {
			turn.Unknown, turn.EndedAt = "the hub stopped before its last snapshot", max(turn.EndedAt, turn.StartedAt, s.Now())
			a.finish(s, turn)
		}
	}
}

// finish records all that there is to know of a turn by itself.
func (a *Actor) finish(s *engine.Step, turn *record.TurnLog) {
	turn.Finished = true
	s.Put(turn)
	for peer, c := range a.peers {
		if c.preparing != 0 && peer != turn.Peer {
			c.missed = append(c.missed, turn)
		}
	}
	end := event.TurnEnd{Peer: turn.Peer, Turn: turn.Name, Ms: int64(turn.EndedAt - turn.StartedAt), Ending: turn.Ending, Tokens: turn.Tokens}
	if turn.Unknown == "" {
		end.Files, end.SnapshotMs = new(turn.FileCount), new(turn.SnapshotMs)
	}
	s.Emit(end)
	a.attribute(s, turn)
	a.prune(s, turn.Peer)
}

// prune sets a peer's oldest turns aside. One that awaits another stays, but not without limit.
func (a *Actor) prune(s *engine.Step, peer envelope.PeerID) {
	newer, pruned := 0, 0
	for i, turn := range slices.Backward(slices.Clone(a.log)) {
		if turn.Peer != peer {
			continue
		}
		if newer++; newer <= a.keep || !turn.Finished || len(turn.Awaiting) > 0 && newer <= a.keep+50 || pruned == 4 {
			continue
		}
		pruned++
		s.Delete(turn.Key())
		if len(turn.Tasks) > 0 {
			s.Put(&record.KeptTurn{TurnLog: *turn})
		}
		a.log = slices.Delete(a.log, i, i+1)
	}
}
