package board

import (
	"fmt"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// maxTenures bounds the tasks that one checkpoint speaks for.
const maxTenures = 200

func (a *Actor) tenures(ask msg.AskTenures) msg.Tenures {
	answer := msg.Tenures{AskTenures: ask, State: a.peers[ask.Peer].State}
	for _, c := range a.live {
		if c.Owner == ask.Peer && c.State.Open() && len(answer.Held) < maxTenures {
			answer.Held = append(answer.Held, c.Tenure())
		}
	}
	return answer
}

func (a *Actor) noteQuota(s *engine.Step, now record.Quota) {
	was := a.pauseOf(now.Peer)
	a.quotas[now.Peer] = now
	switch is := a.pauseOf(now.Peer); {
	case is != nil:
		a.planSweep(s)
	case was != nil:
		a.welcomeBack(s, now.Peer, was.Moved)
	}
}

// pauseOf returns nil unless a peer is paused by its quota.
func (a *Actor) pauseOf(peer envelope.PeerID) *record.QuotaPause {
	if pause := a.quotas[peer].Pause; pause != nil && !pause.Asking {
		return pause
	}
	return nil
}

// welcomeBack starts a turn only for a peer that has work to go on with.
func (a *Actor) welcomeBack(s *engine.Step, peer envelope.PeerID, moved []envelope.TaskID) {
	notice := msg.Notify{To: peer, Kind: envelope.KindBudget, Priority: envelope.Status, Passive: true, Body: "Your quota pause is over."}
	if len(moved) > 0 {
		var names []string
		for _, id := range moved {
			names = append(names, fmt.Sprintf("#%d", id))
		}
		notice.Body += " These went to other peers meanwhile, and stay there: " + someOf(names) + "."
	}
	for _, duty := range a.duties(peer) {
		notice.Priority, notice.Passive, notice.Body = envelope.Important, false, notice.Body+"\n"+duty
	}
	s.Send(msg.Bus, notice)
}

// mustLeave returns the pause of a peer that a task cannot wait for, or nil.
func (a *Actor) mustLeave(s *engine.Step, c *card, peer envelope.PeerID) *record.QuotaPause {
	pause := a.pauseOf(peer)
	if pause == nil || !c.Urgent && pause.ResetsAt.Sub(s.Now()) <= time.Duration(a.Config.Budget.WaitMaxMin*float64(time.Minute)) {
		return nil
	}
	return pause
}

// handOff moves an open task on with its owner's checkpoint. One whose check runs may yet be done.
func (a *Actor) handOff(s *engine.Step, c *card) bool {
	pause, owner := a.mustLeave(s, c, c.Owner), c.Owner
	if pause == nil || c.Check != nil {
		return false
	}
	note := fmt.Sprintf("%s had it and is out of quota; it left no checkpoint, but may have left work behind", owner)
	if pause.Checkpoint != "" && slices.Contains(pause.Tenures, c.Tenure()) {
		note = fmt.Sprintf("%s had it and is out of quota. Its checkpoint: %s", owner, pause.Checkpoint)
	}
	if !a.offer(s, &c.Task, msg.Move{Event: record.TaskReassigned, Note: note}, wish{former: owner}) {
		return false
	}
	s.Send(msg.Budget, msg.HandedOff{Peer: owner, Task: c.ID})
	return true
}

func (a *Actor) handOffReview(s *engine.Step, c *card) bool {
	if c.State != record.InReview || a.mustLeave(s, c, c.Reviewer) == nil {
		return false
	}
	next := a.reviewerAtDone(s, &c.Task)
	if next != c.Reviewer {
		s.Send(msg.Task(c.ID), msg.ReviewerReplaced{Reviewer: next, Apart: a.apart(next, c.Owner)})
		s.Send(msg.Budget, msg.HandedOff{Peer: c.Reviewer, Task: c.ID})
	}
	return next != c.Reviewer
}

// headroom returns what is left of a peer's fullest window for each hour until it resets.
func (a *Actor) headroom(now envelope.Millis, peer envelope.PeerID) (perHour float64, known bool) {
	quota := a.quotas[peer]
	live := quota.Live(now)
	if len(live) == 0 {
		return 0, false
	}
	fullest := record.Fullest(live)
	left := fullest.ID.Length()
	if fullest.ResetsAt != 0 {
		left = fullest.ResetsAt.Sub(now)
	}
	return (1 - fullest.Used) / max(left.Hours(), 0.25), true
}
