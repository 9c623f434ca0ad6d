package budget

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

const (
	// resetGrace allows for a provider's clock being behind ours.
	resetGrace   = time.Minute
	tickInterval = 30 * time.Second
)

const checkpointRequest = "Your provider's quota is nearly used, so the hub will pause you in %d s and may give your tasks to others. " +
	"Finish the edit that you are in, call " + tool.Checkpoint + " with what is done and what is left for each task, and end your turn."

func (q *quota) asking() bool { return q.Pause != nil && q.Pause.Asking }

func (q *quota) paused() bool { return q.Pause != nil && !q.Pause.Asking }

func (a *Actor) heardTenures(s *engine.Step, q *quota, m msg.Tenures) {
	if m.Call != 0 {
		a.takeCheckpoint(s, q, m)
		return
	}
	q.Pause.Tenures = m.Held
	if m.Hard || m.State != record.Busy && (m.State != record.Idle || len(m.Held) == 0) {
		a.pause(s, q)
		return
	}
	q.save(s)
	s.Noticef("QUOTA", "%s is at the gate of its quota, and is asked for a checkpoint", q.Peer)
	s.Send(msg.Bus, msg.Notify{
		To: q.Peer, Kind: envelope.KindBudget, Priority: envelope.Important, Body: fmt.Sprintf(checkpointRequest, a.config.CheckpointTimeoutS),
	})
	a.awaitCheckpoint(s, q)
}

func (a *Actor) awaitCheckpoint(s *engine.Step, q *quota) {
	q.askedIn = s.Round()
	s.After(time.Duration(a.config.CheckpointTimeoutS)*time.Second, msg.CheckpointOverdue{Peer: q.Peer, Round: q.askedIn})
}

func (a *Actor) checkpoint(s *engine.Step, m msg.Metered, summary string) {
	switch summary = strings.TrimSpace(summary); {
	case !a.quota(m.Peer).asking():
		s.Refuse(m.Call, control.Refusef("the hub is not waiting for a checkpoint from you; save what others need with %s", tool.Remember))
	case summary == "" || envelope.Clip(summary, record.MaxCheckpointChars) != summary:
		s.Refuse(m.Call, control.Refusef("give a summary of 1 to %d characters", record.MaxCheckpointChars))
	default:
		s.Send(msg.Board, msg.AskTenures{Peer: m.Peer, Call: m.Call, Checkpoint: summary})
	}
}

// takeCheckpoint lets a checkpoint speak only for the tasks that its peer has had ever since the gate.
func (a *Actor) takeCheckpoint(s *engine.Step, q *quota, m msg.Tenures) {
	had := len(q.Pause.Tenures)
	q.Pause.Tenures = slices.DeleteFunc(q.Pause.Tenures, func(t record.Tenure) bool { return !slices.Contains(m.Held, t) })
	if had > 0 && len(q.Pause.Tenures) == 0 {
		s.Refuse(m.Call, control.Refusef("the tasks that it was asked for have left you since, so it is not kept; you are paused, so end your turn"))
	} else {
		q.Pause.Checkpoint = m.Checkpoint
		s.Mark(msg.MarkCheckpointed)
		s.Reply(m.Call, control.Checkpointed{Text: "The checkpoint is saved, and you are paused until your quota resets. End your turn now."})
	}
	a.pause(s, q)
}

func (a *Actor) pause(s *engine.Step, q *quota) {
	q.Pause.Asking = false
	s.Send(msg.Peer(q.Peer), msg.WithdrawCheckpoint{})
	s.Send(msg.Peer(q.Peer), msg.QuotaHold{Paused: true})
	q.save(s)
	s.Noticef("QUOTA", "%s is paused until its quota resets, in %v; `ahub budget resume %[1]s` overrides that", q.Peer, q.Pause.ResetsAt.Sub(s.Now()).Round(time.Second))
	a.tickSoon(s)
}

func (a *Actor) handedOff(s *engine.Step, q *quota, task envelope.TaskID) {
	if s.Mark(msg.MarkHandedOff); len(q.Pause.Moved) < record.MaxListItems {
		q.Pause.Moved = append(q.Pause.Moved, task)
		q.save(s)
	}
}

func (a *Actor) resume(s *engine.Step, q *quota, why string) {
	if q.asking() {
		s.Send(msg.Peer(q.Peer), msg.WithdrawCheckpoint{})
	}
	q.Pause = nil
	q.save(s) // on which the board tells the peer what has moved
	s.Send(msg.Peer(q.Peer), msg.QuotaHold{})
	s.Noticef("QUOTA", "%s resumes: %s", q.Peer, why)
}

func (a *Actor) override(s *engine.Step, q *quota) *control.Error {
	if q.Pause == nil {
		return control.Refusef("%s is not paused by its quota; `ahub resume %[1]s` lifts a pause of your own", q.Peer)
	}
	earlier := slices.DeleteFunc(slices.Clone(q.Overridden), func(w record.Window) bool { return w.ResetsAt <= s.Now() })
	q.OverriddenUntil, q.Overridden = max(q.OverriddenUntil, q.Pause.ResetsAt), slices.Concat(earlier, a.atGate(s.Now(), q))
	a.resume(s, q, "a person overrode the pause")
	return nil
}

func (a *Actor) restartPauses(s *engine.Step) {
	for _, q := range a.quotas {
		if q.asking() {
			a.awaitCheckpoint(s, q)
		}
	}
	a.tickSoon(s)
}

func (a *Actor) watchResets(s *engine.Step) {
	for _, q := range a.quotas {
		if q.paused() && s.Now() >= q.Pause.ResetsAt.Add(resetGrace) {
			s.Mark(msg.MarkQuotaReset)
			a.resume(s, q, "its quota has reset")
		}
	}
	a.tickSoon(s)
}

func (a *Actor) tickSoon(s *engine.Step) {
	wait, needed := tickInterval, false
	for _, q := range a.quotas {
		if q.paused() {
			wait, needed = min(wait, q.Pause.ResetsAt.Add(resetGrace).Sub(s.Now())), true
		}
	}
	if needed && !a.ticking {
		a.ticking = true
		s.After(max(wait, 0), msg.QuotaTick{})
	}
}
