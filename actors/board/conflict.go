package board

import (
	"fmt"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	maxTouched = 500
	// maxRememberedConflicts bounds memory. Past it, a conflict may be announced a second time.
	maxRememberedConflicts = 50_000
)

// conflictKey is one peer changing one file of another's task.
type conflictKey struct {
	peer envelope.PeerID
	task envelope.TaskID
	path string
}

// fresh returns those of paths that have not been announced for this peer and task.
func (a *Actor) fresh(peer envelope.PeerID, task envelope.TaskID, paths []string) (fresh []string) {
	if len(a.conflicts) > maxRememberedConflicts {
		clear(a.conflicts)
	}
	for _, path := range paths {
		if key := (conflictKey{peer, task, path}); !a.conflicts[key] {
			a.conflicts[key] = true
			fresh = append(fresh, path)
		}
	}
	return fresh
}

// workedOn returns the live tasks of a turn that its peer still owns.
func (a *Actor) workedOn(turn *record.TurnLog) (cards []*card) {
	for _, id := range turn.Tasks {
		if c := a.card(id); c != nil && c.Owner == turn.Peer && !c.PII {
			cards = append(cards, c)
		}
	}
	return cards
}

func (a *Actor) touched(s *engine.Step, m msg.Touched) {
	turn, changed := &m.Turn, map[string]bool{}
	for _, path := range m.Files {
		changed[path] = true
	}
	announced := 0
	for _, other := range a.live {
		if other.Owner == "" || other.Owner == turn.Peer || a.apart(other.Owner, turn.Peer) || other.PII || announced == maxNamedTasks {
			continue
		}
		shared := slices.DeleteFunc(slices.Clone(other.footprint.Touched), func(path string) bool { return !changed[path] })
		if shared = a.fresh(turn.Peer, other.ID, shared); len(shared) > 0 {
			announced++
			a.announceConflict(s, turn, other, shared)
		}
	}
	// A turn that works on many tasks at once says little about each, and must fit a commit.
	cards := a.workedOn(turn)
	for _, c := range cards[max(0, len(cards)-4):] {
		touched := append(slices.DeleteFunc(slices.Clone(c.footprint.Touched), func(path string) bool { return changed[path] }), m.Files...)
		c.footprint.Touched = touched[max(0, len(touched)-maxTouched):]
		s.Put(&c.footprint)
	}
}

func (a *Actor) announceConflict(s *engine.Step, turn *record.TurnLog, other *card, shared []string) {
	paths := a.Policy.Harmless(shared)
	files, meanwhile := meeting{paths: paths}.shared(), ""
	if len(turn.Concurrent) > 0 {
		meanwhile = " Working at the same time: " + envelope.JoinPeers(turn.Concurrent) + "."
	}
	conflict := event.Conflict{Peer: turn.Peer, Other: other.ID, Owner: other.Owner, Paths: paths, Concurrent: turn.Concurrent}
	if len(turn.Tasks) > 0 {
		conflict.Task = turn.Tasks[len(turn.Tasks)-1]
	}
	s.Mark(msg.MarkEditConflict)
	s.Emit(conflict)
	s.Noticef("CONFLICT", "%s changed %s, which task #%d (%s) had changed.%s", turn.Peer, files, other.ID, other.Owner, meanwhile)
	a.warn(s, other.Owner, other.ID, fmt.Sprintf("Edit conflict: %s changed files that your task #%d had changed: %s.%s\n"+
		"Check that your changes are still there.", turn.Peer, other.ID, files, meanwhile)+a.silentPlan(other.ID, conflict.Task))
	a.warn(s, turn.Peer, conflict.Task, fmt.Sprintf("Edit conflict: your turn changed files that task #%d (owner %s) had changed: %s.%s\n"+
		"Check that you kept their changes.", other.ID, other.Owner, files, meanwhile)+a.silentPlan(conflict.Task, other.ID))
}

// silentPlan returns a line with the plan of a task that shares a silent cohort with the reader's.
func (a *Actor) silentPlan(readers, of envelope.TaskID) string {
	if c := a.card(of); c != nil && a.cohorts.silent(readers, of) && !c.Plan.Empty() {
		return fmt.Sprintf("\nThe plan of task #%d: %s", of, a.member(c).Work.Plan)
	}
	return ""
}

// collided announces files that either of two turns may have changed. It blames neither, and
// spends no turn of a peer that had no task at the time.
func (a *Actor) collided(s *engine.Step, m msg.Collided) {
	var tasks [2]envelope.TaskID
	for i := range m.Turns {
		if cards := a.workedOn(&m.Turns[i]); len(cards) > 0 {
			tasks[i] = cards[len(cards)-1].ID
		}
	}
	first, second := m.Turns[0].Peer, m.Turns[1].Peer
	shared := a.fresh(second, tasks[0], a.fresh(first, tasks[1], m.Files))
	if len(shared) == 0 {
		return
	}
	paths := a.Policy.Harmless(shared)
	text := fmt.Sprintf("%s changed while %s and %s were both at work; either or both may have done it",
		meeting{paths: paths}.shared(), first, second)
	s.Mark(msg.MarkConcurrentEdit)
	s.Emit(event.Conflict{Peer: first, Task: tasks[0], Other: tasks[1], Owner: second, Paths: paths, Concurrent: []envelope.PeerID{second}})
	s.Noticef("CONFLICT", "%s", text)
	for i, task := range tasks {
		if task != 0 {
			a.warn(s, m.Turns[i].Peer, task, "Possible edit conflict: "+text+".\nIf you changed any of these, check that your changes are still there.")
		}
	}
}

// warn sends a conflict notice. Where facts show the same changes, it is not worth a turn.
func (a *Actor) warn(s *engine.Step, to envelope.PeerID, task envelope.TaskID, body string) {
	if a.cohorts.silences(to, task) {
		body += "\n" + keepSilent
	}
	s.Send(msg.Bus, msg.Notify{
		To: to, Kind: envelope.KindTask, Priority: envelope.Status, Body: body, Task: task,
		Passive:   a.turnFree() && !a.cohorts.private && a.peers[to].Verified,
		Condition: record.Condition{Task: task, InReview: task != 0},
	})
}
