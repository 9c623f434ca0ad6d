package peer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/actors/overlap"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	// The watchdog looks four times per watchdog_ms. The first look may come right after a sign
	// of life, so only the fifth proves that the whole time has passed.
	ticksPerWatchdog = 4
	beginLimit       = 10 * time.Second
	maxRunningTools  = 256
)

// watch is what the hub has seen of the running turn.
type watch struct {
	quietTicks int
	tools      []string // the running tool calls
	atBoundary bool     // a tool has ended since mail last went in
	noSteer    bool
	interrupt  bool // the adapter has yet to be told that the last turn was cancelled
}

// openTurn makes the peer busy. opener is the route of the delivery that starts the turn, if one does.
func (a *Actor) openTurn(s *engine.Step, opener record.Route) {
	p := &a.peer
	p.Turns, p.LastTurn = p.Turns+1, nil
	p.Turn = &record.Turn{Name: fmt.Sprintf("%s#%d.%d", p.ID, s.Run(), p.Turns), StartedAt: s.Now(), Opener: opener}
	a.changed, a.watch = true, watch{}
	s.Emit(event.TurnStart{Peer: p.ID, Turn: p.Turn.Name})
	if a.settings.Recorded {
		s.Send(msg.Turns, msg.TurnOpened{Peer: p.ID, Name: p.Turn.Name, WorkTree: p.WorkTree, Private: p.Private})
	}
	a.reportActivity(s)
	a.watchTurn(s)
}

func (a *Actor) watchTurn(s *engine.Step) {
	turn := a.peer.Turn
	if turn == nil {
		return
	}
	a.nextTick(s)
	// An adapter reports on its own prompt. A hook cannot tell that the client ignored it.
	if !turn.Begun && (turn.Opener == record.RouteWake || turn.Opener == record.RouteStop) {
		s.After(beginLimit, msg.TurnOverdue{Turn: turn.Name})
	}
}

func (a *Actor) closeTurn(s *engine.Step, ending control.Ending) {
	if ending == control.EndCompleted {
		ending = ""
	}
	switch turn := a.peer.Turn; {
	case turn == nil:
		return
	case a.settings.Recorded: // the event then waits for what the turn changed
		closed := msg.TurnClosed{Name: turn.Name, Ending: string(ending), Tokens: turn.Tokens}
		if a.peer.Kind == record.KindCodex {
			closed.Native = turn.Native
		}
		s.Send(msg.Turns, closed)
	default:
		s.Emit(event.TurnEnd{Peer: a.peer.ID, Turn: turn.Name, Ms: max(0, int64(s.Now()-turn.StartedAt)), Ending: string(ending), Tokens: turn.Tokens})
	}
	a.dropApprovals(s, false)
	last := a.peer.Turn
	last.EndedAt, last.Ending, last.Parent, last.Native = max(s.Now(), last.StartedAt), string(ending), nil, ""
	a.peer.Turn, a.peer.LastTurn, a.changed = nil, last, true
	a.reportActivity(s)
}

func (a *Actor) turnIs(name string) bool { return a.peer.Turn != nil && a.peer.Turn.Name == name }

func (a *Actor) inTurn(e *entry) bool { return a.turnIs(e.HandOver.Turn) }

// joinTurn makes e part of the running turn, whose messages from now on reply to it.
func (a *Actor) joinTurn(e *entry) {
	turn := a.peer.Turn
	e.HandOver.Turn, e.HandOver.NativeTurn = turn.Name, turn.Native
	turn.Parent, a.changed = parentOf(e.messages), true
	for _, m := range e.messages {
		turn.Task = cmp.Or(m.Task, turn.Task)
	}
}

// begin notes that the client really runs the open turn.
func (a *Actor) begin(native string) {
	if turn := a.peer.Turn; !turn.Begun || turn.Native == "" && native != "" {
		turn.Begun, turn.Native, a.changed = true, native, true
	}
}

// dropUnbegunTurn ends the turn that e was to start, unless the client has begun one all the same.
func (a *Actor) dropUnbegunTurn(s *engine.Step, e *entry) {
	if a.inTurn(e) && !a.peer.Turn.Begun {
		a.overdue(s, e.HandOver.Turn)
	}
}

func (a *Actor) overdue(s *engine.Step, name string) {
	if !a.turnIs(name) || a.peer.Turn.Begun {
		return
	}
	for _, e := range a.handedMatching(a.inTurn) {
		e.HandOver.Turn = "" // late evidence puts it into the turn that runs then
		s.Put(&e.Row)
	}
	a.closeTurn(s, control.EndLost)
}

func (a *Actor) turnStarted(s *engine.Step, native string) {
	if turn := a.peer.Turn; turn != nil && turn.Native != "" && turn.Native != native {
		a.endTurn(s, control.TurnEnded{Turn: turn.Native, Ending: control.EndCompleted}) // its end went unreported
	}
	if a.peer.Turn == nil {
		a.openTurn(s, "")
	}
	a.nameScope(native)
	a.begin(native)
	a.alive("")
}

func (a *Actor) progress(s *engine.Step, p control.Progress) {
	a.noteHooks(s, p.Hooks)
	if a.peer.Turn == nil && p.Turn == "" && p.Stage == control.ToolStarted {
		a.openTurn(s, "")
	}
	if a.peer.Turn == nil || a.peer.Turn.Native != p.Turn {
		return
	}
	a.begin(p.Turn)
	a.reportWrites(s, p.Wrote)
	waiting := ""
	switch w := &a.watch; p.Stage {
	case control.ToolStarted:
		if len(w.tools) < maxRunningTools {
			w.tools = append(w.tools, p.Tool)
		}
	case control.ToolEnded:
		w.tools = slices.DeleteFunc(w.tools, func(tool string) bool { return p.Tool == "" || tool == p.Tool })
		w.atBoundary = a.queue.items > 0
		if a.peer.Kind.Worker() && !a.peer.Scope.Acted {
			a.peer.Scope.Acted, a.changed = true, true
		}
	case control.PromptOpened:
		waiting = envelope.Clip(a.reason(p.Prompt), 120)
		if waiting == "" {
			waiting = "a prompt"
		}
	}
	a.alive(waiting)
}

func (a *Actor) reportWrites(s *engine.Step, paths []string) {
	if len(paths) == 0 || !a.settings.Recorded || a.peer.Private {
		return
	}
	wrote := msg.TurnWrote{Name: a.peer.Turn.Name}
	for _, path := range paths {
		wrote.Paths = append(wrote.Paths, overlap.Relative(cmp.Or(a.peer.Linked, a.settings.Root), path))
	}
	s.Send(msg.Turns, wrote)
}

func (a *Actor) alive(waiting string) {
	a.watch.quietTicks = 0
	if turn := a.peer.Turn; turn.Quiet || turn.Waiting != waiting {
		turn.Quiet, turn.Waiting, a.changed = false, waiting, true
	}
}

func (a *Actor) turnEnded(s *engine.Step, end control.TurnEnded) {
	turn := a.peer.Turn
	// Until the client has begun the turn that an adapter asked for, an end is that of an earlier one.
	if turn == nil || turn.Native != end.Turn || !turn.Begun && turn.Opener == record.RoutePrompt {
		a.answer(s, end, a.finishRows(s, end, func(e *entry) bool { return e.HandOver.NativeTurn == end.Turn && !a.inTurn(e) }), false)
		return
	}
	if a.peer.Kind == record.KindClaude {
		s.Emit(event.NativeTurnEnd{Peer: a.peer.ID})
	}
	if a.noteHooks(s, end.Hooks); end.Ending == control.EndInterrupted {
		a.subagentTools = nil // no hook tells of their end
	}
	a.endTurn(s, end)
}

// endTurn ends the running turn and settles what it had received.
func (a *Actor) endTurn(s *engine.Step, end control.TurnEnded) {
	finished := a.finishRows(s, end, func(e *entry) bool { return a.inTurn(e) || e.HandOver.NativeTurn == end.Turn })
	a.answer(s, end, finished, a.peer.Turn.Opener == record.RoutePrompt)
	a.closeTurn(s, end.Ending)
	if a.peer.Scope.Native == end.Turn {
		a.peer.Scope = record.Scope{}
	}
}

// finishRows applies the end of a turn to this session's rows that were in it, and returns those
// that it completes. A row that needs review because the hub lost sight of the turn is among them.
func (a *Actor) finishRows(s *engine.Step, end control.TurnEnded, inThatTurn func(*entry) bool) []*entry {
	rows := a.handedMatching(func(e *entry) bool {
		h := e.HandOver
		return h.Session == a.peer.Session && !h.Abandoned && inThatTurn(e) && (h.Received || end.Ending.Failed() && a.inTurn(e))
	})
	if end.Ending.Failed() {
		a.abandon(s, rows, a.failure(end))
		return nil
	}
	reason := ""
	if end.Ending == control.EndInterrupted {
		reason = "a person interrupted the turn"
	}
	for _, e := range rows {
		a.settle(s, e, record.Completed, reason)
	}
	return rows
}

func (a *Actor) abandon(s *engine.Step, rows []*entry, reason string) {
	for _, e := range rows {
		e.HandOver.Abandoned = true
		s.Put(&e.Row)
	}
	a.doubt(s, reason, func(e *entry) bool { return e.HandOver.Abandoned })
}

// answer sends the last words of a turn that an adapter started to those whom the turn had heard
// from. The answer to a person's own prompt stays in their terminal.
func (a *Actor) answer(s *engine.Step, end control.TurnEnded, finished []*entry, prompted bool) {
	var heard []envelope.Envelope
	for _, e := range finished {
		prompted = prompted || e.HandOver.Route == record.RoutePrompt
		for i, item := range e.Items {
			if !item.Answered {
				heard = append(heard, e.messages[i])
			}
		}
	}
	if !prompted || end.Ending != control.EndCompleted || strings.TrimSpace(end.Answer) == "" {
		return
	}
	if a.peer.Private || slices.ContainsFunc(finished, (*entry).private) {
		a.fileAnswer(s, end.Answer)
		return
	}
	publish := a.publication(envelope.Clip(end.Answer, envelope.MaxBodyChars))
	publish.To, publish.Answer = []envelope.PeerID{envelope.User}, true
	if len(heard) > 0 {
		publish.To, publish.Parent = sendersOf(heard), parentOf(heard)
	}
	s.Send(msg.Bus, publish)
}

func (a *Actor) nextTick(s *engine.Step) {
	if a.settings.WatchdogMs > 0 {
		s.After(a.watchdogLimit()/ticksPerWatchdog, msg.WatchdogTick{Turn: a.peer.Turn.Name})
	}
}

func (a *Actor) watchdogLimit() time.Duration {
	return time.Duration(a.settings.WatchdogMs) * time.Millisecond
}

func (a *Actor) tick(s *engine.Step, name string) {
	if !a.turnIs(name) {
		return
	}
	turn := a.peer.Turn
	if len(a.watch.tools) == 0 && turn.Waiting == "" && !a.approving {
		a.watch.quietTicks++
	}
	switch {
	case turn.Quiet:
		a.watch.noSteer = false // a steer is the one way to find that the turn has ended unseen
	case a.watch.quietTicks <= ticksPerWatchdog:
	case a.peer.Headless:
		reason := fmt.Sprintf("the watchdog cancelled its turn after %v without a sign of life", a.watchdogLimit())
		s.Mark(msg.MarkWatchdogCancelled)
		s.Noticef("WATCHDOG", "%s: %s", a.peer.ID, reason)
		a.abandon(s, a.handedMatching(a.inTurn), reason)
		a.closeTurn(s, control.EndFailed)
		a.watch.interrupt = true
		return
	default:
		turn.Quiet, a.changed = true, true
		s.Noticef("WATCHDOG", "%s has shown no sign of life for %v; look at its terminal", a.peer.ID, a.watchdogLimit())
	}
	a.nextTick(s)
}
