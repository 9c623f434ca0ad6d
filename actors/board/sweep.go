package board

import (
	"fmt"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	// strandedWait is how long a task without an owner is kept for a peer with nothing else to do.
	// Without it, the first peer to attach would get them all.
	strandedWait = time.Minute
	// sweepBytes bounds the tasks that one round of a sweep moves, by their size.
	sweepBytes = 32 << 10
	// An absence is counted in ticks, which sleep and downtime do not add to.
	ticksPerRelease = 10
)

// sweeper is the state of what the board does by itself: unblocking, placing and releasing tasks.
type sweeper struct {
	planned  bool
	round    uint64
	spent    int  // of sweepBytes, in that round
	waiting  bool // an overdue Sweep is on its way
	overdue  bool
	ticking  bool
	absences map[envelope.PeerID]int
}

func (a *Actor) notePresence(s *engine.Step, now msg.Presence) {
	was := a.peers[now.Peer]
	a.peers[now.Peer] = now
	a.followPath(s, was, now)
	if now.State == record.Busy && was.State != record.Busy {
		a.stages.busySince[now.Peer] = s.Now()
	}
	if now.State != record.Offline {
		delete(a.sweeper.absences, now.Peer)
	}
	if now.State != record.Busy || was.State != record.Idle || now.Verified != was.Verified {
		a.planSweep(s)
	}
}

// planSweep has the board look around once this round's changes have all come in.
func (a *Actor) planSweep(s *engine.Step) {
	if !a.sweeper.planned && len(a.live) > 0 {
		a.sweeper.planned = true
		s.WhenQuiet(msg.Sweep{})
	}
}

// sweep makes one move. The task's answer brings the board back here for the next.
func (a *Actor) sweep(s *engine.Step, m msg.Sweep) {
	w := &a.sweeper
	if m.Overdue {
		w.waiting, w.overdue = false, true
	}
	if w.planned = false; w.round != s.Round() {
		w.round, w.spent = s.Round(), 0
	}
	if len(a.cohorts.verifying) > 0 { // its end brings the board back here
		return
	}
	if w.spent > sweepBytes {
		w.planned = true
		s.After(0, msg.Sweep{})
		return
	}
	anyFree, stranded := a.anyFree(), false
	for _, c := range a.live {
		moved := false
		switch {
		case c.Blocked:
			if moved = !c.Triaging && len(a.waitsFor(&c.Task)) == 0; moved {
				a.unblock(s, c)
			}
		case c.Triaging:
		case !c.State.Open():
			moved = a.handOffReview(s, c)
		case c.Owner == "":
			stranded = stranded || !c.PII
			moved = (anyFree || w.overdue || c.due || c.PII) && a.offerStranded(s, c)
		case a.pauseOf(c.Owner) != nil:
			moved = a.handOff(s, c)
		case w.absences[c.Owner] > ticksPerRelease:
			moved = a.release(s, c)
		}
		if moved {
			w.spent += 2048 + len(c.Detail) + 2*len(strings.Join(c.Prompts, "")) + 100*(len(c.Refs.Paths)+len(planTexts(c.Plan)))
			a.planSweep(s)
			return
		}
	}
	if w.overdue = false; stranded && !w.waiting {
		w.waiting = true
		s.After(strandedWait, msg.Sweep{Overdue: true})
	}
	a.planAbsenceTick(s)
}

func (a *Actor) anyFree() bool {
	for id, peer := range a.peers {
		if peer.State == record.Idle && a.load[id] == 0 {
			return true
		}
	}
	return false
}

func (a *Actor) unblock(s *engine.Step, c *card) {
	ready := c.Task
	ready.Blocked = false
	s.Send(msg.Task(c.ID), msg.Unblocked{})
	if !a.offer(s, &ready, msg.Move{}, wish{}) {
		s.Noticef("TASK", "task #%d is ready, and waits for a peer that can take it", c.ID)
	}
}

func (a *Actor) offerStranded(s *engine.Step, c *card) bool {
	anyPeer := a.sweeper.overdue || c.due || c.PII
	c.due = false
	return c.State == record.Proposed && a.offer(s, &c.Task, msg.Move{}, wish{freeOnly: !anyPeer})
}

func (a *Actor) release(s *engine.Step, c *card) bool {
	note := fmt.Sprintf("%s had it and has been offline for over %v; it may have left work behind", c.Owner, a.releaseAfter())
	return !a.peers[c.Owner].Paused && a.offer(s, &c.Task, msg.Move{Event: record.TaskReleased, Note: note}, wish{former: c.Owner})
}

// offer moves a task in the hub's own name, if somebody can take it.
func (a *Actor) offer(s *engine.Step, task *record.Task, move msg.Move, w wish) bool {
	placement := a.route(s, task, w).Placement
	if move.By = envelope.Hub; placement.Owner != "" {
		s.Send(msg.Task(task.ID), msg.OwnerFound{Move: move, Placement: placement})
	}
	return placement.Owner != ""
}

func (a *Actor) releaseAfter() time.Duration {
	return time.Duration(a.Config.Tasks.ReleaseAfterMin * float64(time.Minute))
}

// absentOwners returns the unpaused, offline owners of open tasks, if any other peer is attached.
func (a *Actor) absentOwners() (absent []envelope.PeerID) {
	attached := false
	for id, peer := range a.peers {
		if attached = attached || peer.State != record.Offline; peer.State == record.Offline && !peer.Paused && a.load[id] > 0 {
			absent = append(absent, id)
		}
	}
	if !attached {
		return nil
	}
	return absent
}

func (a *Actor) planAbsenceTick(s *engine.Step) {
	if !a.sweeper.ticking && a.releaseAfter() > 0 && len(a.absentOwners()) > 0 {
		a.sweeper.ticking = true
		s.After(max(time.Millisecond, a.releaseAfter()/ticksPerRelease), msg.AbsenceTick{})
	}
}

func (a *Actor) countAbsences(s *engine.Step) {
	a.sweeper.ticking = false
	for _, owner := range a.absentOwners() {
		a.sweeper.absences[owner]++
	}
	a.planSweep(s)
}
