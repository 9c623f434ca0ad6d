// Package peer is the actor of one agent: its session, its turns, its queue and its journal.
package peer

import (
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Settings is what every peer of a hub shares.
type Settings struct {
	config.Config
	Condenser bool // the host can run msg.Condense
	Recorded  bool // each turn is to be snapshotted
	Upgraded  bool // the last run handed over to this one, so its clients are about to return
	Root      string
}

// Actor is one peer.
type Actor struct {
	settings Settings
	peer     record.Peer
	queue    queue
	handed   []*entry // the rows that are active or need review, oldest first

	takers     []taker
	scheduled  bool // a HandOver is on its way
	briefing   briefing
	ripeSeq    uint64 // the messages up to here have waited out batch_ms
	timedSeq   uint64 // the message that a BatchRipe is on its way for
	resting    bool   // after a rejected delivery
	draining   bool   // the hub waits for quiet
	standings  standings
	catchingUp bool   // stale notices have filled this round
	preparing  bool   // the snapshot before a turn is being taken
	preparedIn uint64 // the round in which it came
	revert     string // a native turn that the adapter is to drop
	cohorts    []msg.Address
	condenser  condenser
	watch      watch
	stop       stopOrder

	subagentTools []string // the running ones
	approving     bool     // it waits for a person

	changed  bool // peer differs from its stored record
	presence msg.Presence
	obstacle string
	ledger   msg.Ledger
}

// New returns the actor of a peer that has never attached.
func New(settings Settings, id envelope.PeerID) *Actor {
	return Restore(settings, record.Peer{ID: id}, nil, nil)
}

// Restore returns the actor of a stored peer. messages holds those of its open rows.
func Restore(settings Settings, stored record.Peer, rows []*record.Row, messages map[uint64]*record.Message) *Actor {
	a := &Actor{settings: settings, peer: stored, presence: msg.PresenceOf(&stored)}
	entries := make([]*entry, len(rows))
	for i, row := range rows {
		entries[i] = &entry{Row: *row}
		for _, item := range row.Items {
			entries[i].messages = append(entries[i].messages, messages[item.Seq].Envelope)
		}
	}
	slices.SortStableFunc(entries, byAge)
	for _, e := range entries {
		if e.State == record.Queued {
			a.queue.insert(e)
		} else {
			a.handed = append(a.handed, e)
		}
	}
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Request:
		a.serve(s, m)
	case msg.Resolve:
		a.resolve(s, m)
	case msg.Started:
		a.started(s, m)
	case msg.Hangup:
		a.hangUp(s, m.Generation)
	case msg.Abandon:
		a.dismiss(s, func(t taker) bool { return t.call == m.Call })
	case msg.Enqueue:
		a.enqueue(s, m)
	case msg.Replied:
		a.answered(s, m.Parent)
	case msg.Withdraw:
		a.withdraw(s, m)
	case msg.Preface:
		a.addPreface(m.Line)
	case msg.Duties:
		a.brief(s, m)
	case msg.Standing:
		a.standings.hear(m)
	case msg.Gone:
		if ask, asked := m.Mail.(msg.AskStanding); asked {
			a.standings.hear(msg.Standing{Task: ask.Task})
		}
		a.cohorts = slices.DeleteFunc(a.cohorts, func(cohort msg.Address) bool { return cohort == m.To })
	case msg.Enrol:
		a.enrol(s, msg.Cohort(m.Cohort))
	case msg.Probe:
		a.probe(s)
	case msg.PathChanged:
		a.peer.ContextPath, a.changed = string(m.Via), true
	case msg.Approving:
		a.approving, a.watch.quietTicks = m.Open, 0
	case msg.Spent:
		a.spent(s, m)
	case msg.QuotaHold:
		a.peer.QuotaPaused, a.changed = m.Paused, true
	case msg.WithdrawCheckpoint:
		a.discard(s, "withdrawn: the hub waits no longer for a checkpoint", func(_ record.Item, m *envelope.Envelope) bool { return m.Kind == envelope.KindBudget })
	case msg.CatchUp:
		a.catchingUp = false
	case msg.TurnPrepared:
		a.preparing, a.preparedIn = false, s.Round()
	case msg.RevertContext:
		a.revert = m.Native
	case msg.HandOver:
		a.handOver(s)
	case msg.Bounced:
		if e := a.handedRow(m.Delivery); e != nil && e.HandOver.Seq == m.Seq {
			a.unsent(s, e, "the hub could not write it to its client")
		}
	default:
		a.wake(s, m)
	}
	a.attend(s)
	a.publish(s)
}

// wake handles timers, job results and the host's own word.
func (a *Actor) wake(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.BatchRipe:
		a.ripeSeq, a.timedSeq = max(a.ripeSeq, m.Seq), 0
	case msg.InboxWaited:
		a.waited(s, m)
	case msg.Draining:
		a.draining = m.On
	case msg.ReturnOverdue:
		a.doubtReturn(s)
	case msg.RetryDue:
		a.resting = false
	case msg.WatchdogTick:
		a.tick(s, m.Turn)
	case msg.TurnOverdue:
		a.overdue(s, m.Turn)
	case msg.Condensed:
		a.condensed(s, m)
	case msg.CondenserRested:
		a.condenser.resting = false
	}
}

// serve handles a client's command.
func (a *Actor) serve(s *engine.Step, r msg.Request) {
	if refusal := a.checkCaller(r); refusal != nil {
		s.Refuse(r.Call, refusal)
		return
	}
	r.Caller.Private = a.peer.Private
	switch command := r.Command.(type) {
	case control.AskApproval, control.WithdrawApproval:
		s.Send(msg.Approvals, r)
	case control.Admit, control.ReportUsage, control.ReportQuota, control.Checkpoint, control.ResumeQuota:
		a.meter(s, r)
	case control.Pause:
		a.pause(s, r.Call, command.Paused)
	case control.Hello:
		a.hello(s, r, command)
	case control.Take:
		a.take(s, r, command)
	case control.Boundary:
		if a.peer.Private { // even the names of its files may tell
			s.Reply(r.Call, control.Fact{})
			return
		}
		a.followSubagents(command)
		s.Send(msg.Facts, r)
	case control.FactReceipt:
		s.Send(msg.Facts, r)
	case control.Send:
		a.checkHooks(s, r.Caller)
		a.send(s, r, command)
	case control.DeliveryDone:
		a.deliveryDone(s, r, command)
	case control.SessionStarted:
		a.sessionStarted(s, r, command)
	case control.AwaitStop:
		a.stop.await(s, r.Call)
	case control.StopPeer:
		a.stopHeadless(s, r.Call)
	case control.Leave, control.Receipt, control.TurnStarted, control.Progress, control.TurnEnded:
		turn := a.peer.Turn
		if a.apply(s, command); a.peer.Turn != turn && a.settings.Recorded && r.Caller.IsHook() {
			s.Send(msg.Turns, msg.AwaitSnapshots{Peer: a.peer.ID, Call: r.Call})
		} else {
			s.Reply(r.Call, control.Done{})
		}
	default:
		a.checkHooks(s, r.Caller)
		s.Send(msg.Board, r)
	}
}

// apply handles a command that cannot be refused.
func (a *Actor) apply(s *engine.Step, command control.Command) {
	switch command := command.(type) {
	case control.Leave:
		a.detach(s, "its session ended")
	case control.Receipt:
		a.receipt(s, command)
	case control.TurnStarted:
		a.turnStarted(s, command.Turn)
	case control.Progress:
		a.progress(s, command)
	case control.TurnEnded:
		a.turnEnded(s, command)
	}
}

func (a *Actor) pause(s *engine.Step, call msg.Call, paused bool) {
	if !paused && a.peer.QuotaPaused {
		s.Refuse(call, control.Refusef("%s is paused by its quota; wait for the reset, or override it with `ahub budget resume %[1]s`", a.peer.ID))
		return
	}
	a.peer.Paused, a.changed = paused, true
	s.Reply(call, control.Done{})
}

func (a *Actor) send(s *engine.Step, r msg.Request, send control.Send) {
	if a.peer.Private {
		s.Refuse(r.Call, control.InPIITurn)
		return
	}
	publish := a.publication(send.Text)
	publish.Call, publish.To, publish.ReplyTo = r.Call, send.To, send.ReplyTo
	if a.peer.Turn != nil {
		publish.Parent = a.peer.Turn.Parent
	}
	for _, e := range a.activeRowsWith(send.ReplyTo) {
		a.received(s, e, "") // even a reply that the bus refuses proves that much
	}
	s.Send(msg.Bus, publish)
}

// publish stores the peer's record and tells the bus and the board what this step changed.
func (a *Actor) publish(s *engine.Step) {
	if a.changed {
		s.Put(&a.peer)
		a.changed = false
	}
	if presence := msg.PresenceOf(&a.peer); presence != a.presence {
		if presence.State != a.presence.State {
			s.Emit(event.State{Peer: a.peer.ID, State: presence.State})
		}
		if presence.Kind != a.presence.Kind {
			s.Send(msg.Budget, presence)
		}
		a.presence = presence
		s.Send(msg.Bus, presence)
		s.Send(msg.Board, presence)
	}
	obstacle := a.findObstacle()
	if obstacle != a.obstacle || a.ledger.QueueGrowth != 0 || len(a.ledger.Held)+len(a.ledger.Settled) > 0 {
		a.obstacle, a.ledger.Obstacle, a.ledger.Peer = obstacle, obstacle, a.peer.ID
		s.Send(msg.Bus, a.ledger)
		a.ledger = msg.Ledger{}
	}
}

// findObstacle says why a message sent now would wait, in words for its sender.
func (a *Actor) findObstacle() string {
	switch {
	case !a.peer.Attached():
		return "it is offline, and gets its mail when it attaches"
	case a.peer.Paused:
		return "it is paused, and gets its mail after `ahub resume`"
	case a.peer.QuotaPaused:
		return "it is out of quota, and gets its mail when that resets"
	case a.activeRows() >= maxActiveRows:
		return "it has not confirmed earlier deliveries, and gets more when it calls hub_inbox"
	case len(a.takers) > 0 || a.peer.Turn != nil:
		return ""
	case a.peer.Kind == record.KindMCP:
		return "it reads mail only when it calls hub_inbox"
	default:
		return "it is not listening yet, and gets its mail when it is"
	}
}
