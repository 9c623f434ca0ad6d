package fleet

import (
	"cmp"
	"strconv"
	"time"

	"ahub/cmd/ahub/internal/seat"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

// freshRecord is how long after its last record a subagent in a turn counts as running.
const freshRecord = 90 * time.Second

func (a *assignment) settleRoot(m *member) {
	for _, launched := range a.launches {
		if end := launched.End; end.Stopped && a.span.Holds(end.At.Time()) {
			event := m.event(tree.EventActionAccepted, end.At.Time(), strconv.FormatInt(int64(end.At), 10))
			event.Action, event.Reason = new(tree.Stop), new(new(tree.Stop.AcceptedReason()))
		}
	}
	launched := a.launch()
	open, inTurn := a.Until == 0, !a.lastTurn.Start.IsZero() && a.lastTurn.End.IsZero()
	replaced := launched != nil && a.peer.Session != "" && !a.holds(launched)
	switch {
	case launched != nil && (open && !replaced || !open && (inTurn || launched.End.At <= a.Until)) && a.settleSeat(m, launched, a.lastTurn):
	case !open && !a.lastTurn.End.IsZero():
		m.endNatively(a.lastTurn, a.Done)
	case !open && !inTurn:
		m.unknown(cmp.Or(m.unread(), agents.MeasurementMissing))
	case a.peer.Kind == record.KindMCP || a.peer.Private: // the hub sees no turns of the one, and tells of none of the other
		m.unknown(agents.ObserverUnavailable)
	case a.peer.Session == "" || a.peer.Doubtful || !open && (replaced || !a.peer.InTurn):
		m.unknown(agents.SourceStale)
	default:
		m.runs(a.peer.InTurn)
	}
}

func (a *assignment) settleChild(m *member, life stretch) {
	turn, _ := turnAsOf(life.Log, a.now, a.now)
	switch {
	case !turn.End.IsZero():
		m.endNatively(turn, true)
	case a.settleSeat(m, life.seat, turn):
	case a.holds(life.seat) && a.now.Sub(life.Last) <= freshRecord:
		m.runs(true)
	default:
		m.unknown(agents.SourceStale)
	}
}

func (m *member) unknown(why agents.Why) {
	m.Observation.Running, m.Liveness = agents.Unseen[bool](why), tree.UnknownLiveness(why)
}

func (m *member) runs(running bool) {
	meta := dated(m.frame, m.now, running)
	meta.ValidUntil = new(shape.InstantOf(m.now.Add(tree.Validity)))
	m.Observation.Running = agents.Saw(running, meta)
	m.Liveness = tree.LivenessOf(m.Observation.Running)
}

// endNatively ends an agent with its last turn. One that completes is a success only if the work was delivered.
func (m *member) endNatively(turn transcript.Turn, delivered bool) {
	at := m.instant(later(turn.End, m.started))
	m.unknown(agents.SourceStale)
	m.Liveness, m.TerminalOutcome = tree.EndedLiveness(tree.NativeOutcome, at), tree.NoOutcome(agents.MeasurementMissing)
	if m.StartedAt != nil {
		m.EndedAt, m.EndedAtReason = &at, nil
	}
	switch {
	case turn.Ending.Failed():
		m.TerminalOutcome = tree.OutcomeFrom(tree.NativeOutcome, tree.Failed, at)
	case turn.Ending == control.EndInterrupted:
		m.TerminalOutcome = tree.OutcomeFrom(tree.NativeOutcome, tree.Cancelled, at)
	case delivered:
		m.TerminalOutcome = tree.OutcomeFrom(tree.NativeOutcome, tree.Succeeded, at)
	}
	m.noteEnd()
}

func (m *member) noteEnd() {
	if outcome := m.TerminalOutcome.Value; outcome != nil {
		event := m.event(tree.EventEnded, m.Liveness.ObservedAt.Time(), "")
		event.Outcome, event.Reason = outcome, new(new(m.EndedReason()))
	}
}

// settleSeat reports whether the launch has left its seat. The agent has ended only if the
// processes that were captured then are gone too.
func (a *assignment) settleSeat(m *member, launched *seat.Record, last transcript.Turn) bool {
	end := launched.End
	if end.At == 0 || a.holds(launched) {
		return false
	}
	left := a.verify(verification{launched.Session, false}, end.LeftAt, func() bool { return !launched.Launcher.Runs() })
	if left.IsZero() {
		return false
	}
	ender, seatSeen, processSeen := tree.ByTeardown, tree.TeardownSeatObserved, tree.TeardownProcessObserved
	if end.Stopped {
		ender, seatSeen, processSeen = tree.ByStop, tree.StopSeatObserved, tree.StopProcessObserved
		m.ActionState = tree.ActionState{State: tree.Stopping, ObservedAt: new(m.instant(left))}
	}
	m.note(seatSeen, left)
	m.unknown(agents.SourceStale)
	gone := a.verify(verification{launched.Session, true}, end.GoneAt, end.Gone)
	if gone.IsZero() {
		return true
	}
	m.note(processSeen, gone)
	if m.StartedAt == nil { // the format has no end without a start, and the launch was there to work from then on
		m.started = later(a.From.Time(), launched.StartedAt.Time())
		m.StartedAt, m.StartedAtReason = new(m.instant(m.started)), nil
	}
	m.EndBy(ender, m.instant(later(later(left, gone), m.started)))
	if ender == tree.ByTeardown && a.Done && last.Ending == control.EndCompleted {
		m.TerminalOutcome = tree.OutcomeFrom(tree.NativeOutcome, tree.Succeeded, min(m.instant(last.End), *m.EndedAt))
	}
	m.noteEnd()
	return true
}

// verification names the absence of a launch's seat, or of its processes.
type verification struct {
	session   string
	processes bool
}

// verify returns when an absence was first seen, by the launcher or else by this observer, or the zero time.
func (f *frame) verify(what verification, recorded envelope.Millis, absent func() bool) time.Time {
	if recorded != 0 {
		return recorded.Time()
	}
	at, known := f.verified[what]
	if !known && !absent() {
		return time.Time{}
	}
	if !known {
		at = f.now
	}
	f.checked[what] = at
	return at
}
