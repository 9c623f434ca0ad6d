package peer

import (
	"fmt"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// maxDropsPerRound keeps a long run of stale notices within one commit.
const maxDropsPerRound = 200

// standings is what the tasks have said in one round. In the hand-over phase none of them can
// close or move any more, so the answers still hold at the commit.
type standings struct {
	round   uint64
	asked   int
	known   map[envelope.TaskID]msg.Standing
	dropped int
}

func (st *standings) hear(standing msg.Standing) {
	st.known[standing.Task] = standing
	st.asked--
}

// current reports whether rows hold no stale notice. If it cannot say so yet, it asks the tasks,
// or drops what is stale; the batch is then to be chosen again.
func (a *Actor) current(s *engine.Step, rows []*entry) bool {
	if a.settings.Experiments.StaleNotices == config.DeliverStale {
		return true
	}
	st := &a.standings
	if st.round != s.Round() {
		*st = standings{round: s.Round()}
	}
	for _, e := range rows {
		for _, item := range e.Items {
			a.askStanding(s, item.Condition.Task)
		}
	}
	if st.asked > 0 {
		return false
	}
	before := st.dropped
	for _, e := range rows {
		for i, item := range slices.Backward(slices.Clone(e.Items)) {
			if task := st.known[item.Condition.Task]; item.Condition.Task != 0 && !item.Condition.Holds(a.peer.ID, task.Owner, task.State) {
				st.dropped++
				a.dropStale(s, e, i)
			}
		}
	}
	if st.dropped >= maxDropsPerRound {
		a.catchingUp = true
		s.After(0, msg.CatchUp{})
	}
	return st.dropped == before
}

func (a *Actor) askStanding(s *engine.Step, task envelope.TaskID) {
	st := &a.standings
	if _, asked := st.known[task]; task == 0 || asked {
		return
	}
	if st.known == nil {
		st.known = map[envelope.TaskID]msg.Standing{}
	}
	st.known[task] = msg.Standing{}
	st.asked++
	s.Send(msg.Task(task), msg.AskStanding{Peer: a.peer.ID, Task: task})
}

// dropStale discards one item of e, in a row of its own if e has others.
func (a *Actor) dropStale(s *engine.Step, e *entry, at int) {
	item, message := e.Items[at], e.messages[at]
	if len(e.Items) > 1 {
		if e.State == record.Queued {
			a.dequeue(e)
		}
		e.Items, e.messages = slices.Delete(e.Items, at, at+1), slices.Delete(e.messages, at, at+1)
		if a.save(s, e); e.State == record.Queued {
			a.requeued(e)
		}
		e = a.queuedEntry(item, message)
		a.requeued(e)
	}
	reason := record.StaleReason + fmt.Sprintf("task #%d is no longer open for %s", item.Condition.Task, a.peer.ID)
	a.settle(s, e, record.Discarded, reason)
	s.Mark(msg.MarkStaleDropped)
	s.Logf("STALE", "%s from %s: %s", message.ID, message.From, reason)
	s.Emit(event.Stale{ID: message.ID, From: message.From, Peer: a.peer.ID, Task: item.Condition.Task})
}
