// Package board is the actor that creates tasks and chooses who works on them.
package board

import (
	"fmt"
	"maps"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// MaxLiveTasks bounds the tasks that are neither approved nor cancelled.
const MaxLiveTasks = 10_000

// Actor is the board.
type Actor struct {
	newTask func(record.Task) engine.Actor
	board   record.Board
	peers   map[envelope.PeerID]msg.Presence
	live    map[envelope.TaskID]record.Task
}

// Stored is the part of the store that the board is built from.
type Stored struct {
	Board *record.Board
	Peers []*record.Peer
	Live  []*record.Task
}

// New returns the board. newTask makes the actor of a proposed task.
func New(stored Stored, newTask func(record.Task) engine.Actor) *Actor {
	a := &Actor{
		newTask: newTask, board: *stored.Board,
		peers: map[envelope.PeerID]msg.Presence{}, live: map[envelope.TaskID]record.Task{},
	}
	for _, peer := range stored.Peers {
		a.peers[peer.ID] = msg.PresenceOf(peer)
	}
	for _, task := range stored.Live {
		a.live[task.ID] = *task
	}
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Request:
		if refusal := a.serve(s, m); refusal != nil {
			s.Refuse(m.Call, refusal)
		}
	case msg.Presence:
		a.peers[m.Peer] = m
	case msg.TaskChanged:
		a.track(s, m.Task)
	case msg.FindOwner:
		s.Send(msg.Task(m.Task.ID), msg.OwnerFound{FindOwner: m, Placement: a.place(&m.Task, a.nextOwner(&m.Task))})
	case msg.FindReviewer:
		s.Send(msg.Task(m.Task.ID), msg.ReviewerFound{Cause: m.Cause, Reviewer: a.reviewer(&m.Task, m.Task.Owner)})
	case msg.AskDuties:
		s.Send(msg.Peer(m.Peer), msg.Duties{Call: m.Call, Lines: a.duties(m.Peer)})
	}
}

func (a *Actor) serve(s *engine.Step, r msg.Request) *control.Error {
	command, refusal := normalize(r.Command)
	if refusal != nil {
		return refusal
	}
	switch command := command.(type) {
	case control.Propose:
		return a.propose(s, msg.Cause{Call: r.Call, By: r.Caller.Peer}, command)
	case control.TaskCommand:
		id := command.Target()
		if id < 1 || id > a.board.LastTask {
			return control.UnknownTask(id)
		}
		if _, live := a.live[id]; !live {
			return control.Refusef("task #%d is already approved or cancelled, which is final; propose a new task for more work", id)
		}
		r.Command = command
		s.Send(msg.Task(id), r)
		return nil
	default:
		return control.Errorf(control.CodeMalformed, "the board has no op %s", command.Op())
	}
}

func (a *Actor) propose(s *engine.Step, cause msg.Cause, proposal control.Propose) *control.Error {
	if len(a.live) >= MaxLiveTasks {
		return control.Refusef("the board has %d unfinished tasks, which is its limit; finish or cancel some", MaxLiveTasks)
	}
	task := record.Task{
		ID: a.board.LastTask + 1, Title: proposal.Title, Detail: proposal.Detail, Class: proposal.Class,
		State: record.Proposed, Refs: proposal.Refs, Plan: proposal.Plan, Created: s.Now(),
	}
	owner := proposal.Owner
	if owner == "" {
		owner = a.nextOwner(&task)
	} else if refusal := a.checkOwner(owner); refusal != nil {
		return refusal
	}
	a.board.LastTask = task.ID
	s.Put(a.board)
	s.Spawn(msg.Task(task.ID), a.newTask(task))
	s.Send(msg.Task(task.ID), msg.Opened{Cause: cause, Placement: a.place(&task, owner)})
	return nil
}

func (a *Actor) track(s *engine.Step, task record.Task) {
	switch task.State {
	case record.Approved:
		a.board.Approved++
	case record.Cancelled:
		a.board.Cancelled++
	default:
		a.live[task.ID] = task
		return
	}
	delete(a.live, task.ID)
	s.Put(a.board)
}

// duties lists the tasks that wait for a peer, oldest first.
func (a *Actor) duties(peer envelope.PeerID) (lines []string) {
	const maxLines, maxTitleChars = 10, 100
	var mine []record.Task
	for _, id := range slices.Sorted(maps.Keys(a.live)) {
		if task := a.live[id]; task.State.Open() && task.Owner == peer || task.State == record.InReview && task.Reviewer == peer {
			mine = append(mine, task)
		}
	}
	for i, task := range mine {
		if i == maxLines {
			return append(lines, fmt.Sprintf("…and %d more; see hub_task_list.", len(mine)-i))
		}
		duty := "You own"
		if task.State == record.InReview {
			duty = "You review"
		}
		lines = append(lines, fmt.Sprintf("%s task #%d (%s): %q", duty, task.ID, task.State, envelope.Clip(task.Title, maxTitleChars)))
	}
	return lines
}
