package board

import (
	"slices"

	"ahub/actors/engine"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// maxObservations is how many of a peer's newest tasks of one class a prediction rests on.
const maxObservations = 50

// stages is how long tasks have taken. It is never stored: another run may have other clients,
// hooks or models, whose times do not compare.
type stages struct {
	observed  map[standingKey][]*attempt // oldest first
	busySince map[envelope.PeerID]envelope.Millis
}

func newStages() stages {
	return stages{observed: map[standingKey][]*attempt{}, busySince: map[envelope.PeerID]envelope.Millis{}}
}

// attempt is a task in the hands of a peer that it was handed out to.
type attempt struct {
	observation
	standingKey
	handed      envelope.Millis
	accept      *record.HistoryEntry // the first
	acceptRound uint64
	ended       bool // it has had a done or a failure, and is among the observed
}

// note takes in one event of a task's history.
func (st *stages) note(s *engine.Step, c *card, entry record.HistoryEntry) {
	if at := c.attempt; at != nil {
		switch entry.Event {
		case record.TaskAccepted:
			if at.accept == nil {
				at.accept, at.acceptRound = &entry, s.Round()
			}
		case record.TaskChecking, record.TaskDone:
			st.done(s, c, entry.By)
		case record.TaskCheckFailed, record.TaskChangesRequested, record.TaskEscalated, record.TaskReleased,
			record.TaskDeclined, record.TaskIntegrationUnresolved:
			if st.end(at); at.failure == "" {
				at.failure = entry.Event
			}
		}
	}
	switch entry.Event {
	case record.TaskAssigned, record.TaskReassigned, record.TaskEscalated, record.TaskReleased, record.TaskUnassigned:
		// Who claims a task has found its bearings before the hub could time that.
		if c.attempt = nil; c.Owner != "" && c.Owner != entry.By {
			c.attempt = &attempt{observation: observation{task: c.ID}, standingKey: standingKey{c.Owner, c.Class}, handed: entry.At}
		}
	}
}

// done ends the work stage at the first done call, since checks and integration are not work.
func (st *stages) done(s *engine.Step, c *card, by envelope.PeerID) {
	at := c.attempt
	if at == nil || at.ended {
		return
	}
	st.end(at)
	// An accept of this very round was recorded by the done, and says nothing of when work began.
	if at.accept != nil && at.acceptRound != s.Round() && at.accept.By == at.peer && by == at.peer {
		at.orientation, at.work = at.accept.At.Sub(at.handed), s.Now().Sub(at.accept.At)
		at.measured = at.orientation >= 0 && at.work >= 0 // or else the clock was set back
	}
}

func (st *stages) end(at *attempt) {
	if at.ended {
		return
	}
	at.ended = true
	observed := st.observed[at.standingKey]
	st.observed[at.standingKey] = append(slices.Delete(observed, 0, max(0, len(observed)+1-maxObservations)), at)
}

// predict gathers what is known now of the owners of two overlapping tasks.
func (a *Actor) predict(c, other *card, ownLoad int) event.Split {
	own, theirs := a.contender(c, c.ID), a.contender(other, c.ID)
	own.otherWork, theirs.otherWork = ownLoad, a.load[other.Owner]
	if other.State == record.Proposed { // once it is started, it is no longer a unit to be shared out
		theirs.otherWork--
	}
	own.taking = c.State == record.InProgress || c.attempt != nil && a.stages.busySince[c.Owner] >= c.attempt.handed
	return predictSplit(own, theirs)
}

func (a *Actor) contender(c *card, without envelope.TaskID) contender {
	found := contender{peer: c.Owner, task: c.ID, class: c.Class, state: a.peers[c.Owner].State}
	for _, at := range a.stages.observed[standingKey{c.Owner, c.Class}] {
		if at.task != without {
			found.history = append(found.history, at.observation)
		}
	}
	return found
}

// recordSplit writes the prediction for a task and the oldest that it overlaps.
func (a *Actor) recordSplit(s *engine.Step, c *card, meetings []meeting) {
	if len(meetings) > 0 {
		s.Emit(a.predict(c, meetings[0].other, a.load[c.Owner]-1))
	}
}

// explainSplit returns the prediction's trace for a task, with routed as its owner if it has none.
func (a *Actor) explainSplit(c card, routed envelope.PeerID) []string {
	ownLoad := a.load[c.Owner] - 1
	if c.Owner == "" {
		c.Owner, ownLoad = routed, a.load[routed]
	}
	meetings := a.meetings(&c)
	if c.Owner == "" || !c.State.Open() || len(meetings) == 0 {
		return nil
	}
	trace := []string{"split prediction, which never changes routing:"}
	for _, line := range a.predict(&c, meetings[0].other, ownLoad).Trace {
		trace = append(trace, "  "+line)
	}
	return trace
}
