package fleet

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"ahub/cmd/ahub/internal/seat"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// session is a root's file with those below it.
type session struct {
	*transcript.Log
	below []*transcript.Log
	err   error
}

// session reads a file once in a frame.
func (f *frame) session(kind record.PeerKind, visit seat.Visit) *session {
	path := visit.Path
	if s := f.used[path]; s != nil {
		return s
	}
	s := f.sessions[path]
	if s == nil {
		s = &session{Log: transcript.Open(kind, path)}
	}
	s.Pins = f.boundsIn(path)
	if s.err = s.Read(); errors.Is(s.err, fs.ErrNotExist) && !visit.Written {
		s.err = nil
	}
	s.below, _ = s.Descendants()
	f.used[path] = s
	return s
}

// boundsIn returns the times at which a stretch of a file may begin or end.
func (f *frame) boundsIn(path string) (bounds []time.Time) {
	for peer, launches := range f.seats {
		before := len(bounds)
		for _, launched := range launches {
			for _, visit := range launched.Visits {
				if visit.Path == path {
					bounds = append(bounds, justBefore(visit.Since), visit.Until.Time(), launched.End.LeftAt.Time())
				}
			}
		}
		if len(bounds) == before {
			continue
		}
		for _, task := range f.Tasks {
			for _, assigned := range task.Assignments {
				if assigned.Peer == peer {
					bounds = append(bounds, justBefore(assigned.From), assigned.From.Time(), assigned.Until.Time())
				}
			}
		}
	}
	return bounds
}

// justBefore is the From of a span that holds t.
func justBefore(t envelope.Millis) time.Time { return t.Time().Add(-time.Millisecond) }

// stretch is the part of a file that belongs to an agent of the document.
type stretch struct {
	*session
	transcript.Span
	seat *seat.Record
}

// assignment is a dispatch, with the evidence of the work on it.
type assignment struct {
	*frame
	control.Assignment
	task envelope.TaskID
	peer control.Assignee
	// span runs on to the end of the turn in which the task was handed back, since that call's
	// tokens are written after it. It stops early at the peer's next assignment.
	span      transcript.Span
	lastTurn  transcript.Turn // the newest that began while the task was the peer's; its End is not in the future
	launches  []*seat.Record  // those that ran in span, oldest first
	stretches []stretch
}

func (f *frame) assignment(task envelope.TaskID, assigned control.Assignment) *assignment {
	a := &assignment{frame: f, Assignment: assigned, task: task}
	if at := slices.IndexFunc(f.Peers, func(p control.Assignee) bool { return p.ID == assigned.Peer }); at >= 0 {
		a.peer = f.Peers[at]
	}
	a.span = transcript.Span{From: justBefore(assigned.From), Until: f.now}
	if assigned.Until != 0 {
		a.span.Until = earlier(assigned.Until.Time(), f.now)
	}
	stays := a.stays()
	for i, stay := range stays {
		stay.From = later(stay.From, a.span.From)
		turn, ranUntil := turnAsOf(stay.Log, earlier(stay.Until, a.span.Until), stay.Until)
		if ranUntil.After(stay.From) {
			a.lastTurn = turn
		}
		if i == len(stays)-1 && ranUntil.After(a.span.Until) {
			a.span.Until = earlier(ranUntil, a.nextAssignment())
		}
		stay.Until = earlier(stay.Until, a.span.Until)
		a.stretches = append(a.stretches, stay)
	}
	return a
}

// stays finds the peer's launches in the span, and returns their visits that touch it, each whole.
func (a *assignment) stays() (stays []stretch) {
	seats := a.seats[a.Peer]
	for i := range seats {
		launched, left := &seats[i], a.now
		if launched.End.LeftAt != 0 {
			left = earlier(left, launched.End.LeftAt.Time())
		} else if i+1 < len(seats) {
			left = earlier(left, seats[i+1].StartedAt.Time())
		}
		if launched.StartedAt.Time().After(a.span.Until) || !left.After(a.span.From) {
			continue
		}
		a.launches = append(a.launches, launched)
		for _, visit := range launched.Visits {
			span := transcript.Span{From: justBefore(visit.Since), Until: left}
			if visit.Until != 0 {
				span.Until = earlier(left, visit.Until.Time())
			}
			if span.Until.After(a.span.From) && span.From.Before(a.span.Until) {
				stays = append(stays, stretch{a.session(launched.Kind, visit), span, launched})
			}
		}
	}
	return stays
}

// turnAsOf returns the newest turn that had begun at t, as it stood at limit, and how long it ran by then.
func turnAsOf(log *transcript.Log, t, limit time.Time) (turn transcript.Turn, ranUntil time.Time) {
	turn, next := log.TurnAt(t)
	switch {
	case turn.Start.IsZero():
		return turn, time.Time{}
	case !turn.End.IsZero() && !turn.End.After(limit):
		return turn, turn.End
	case !next.IsZero():
		limit = earlier(limit, next)
	}
	return transcript.Turn{Start: turn.Start}, limit
}

func (a *assignment) nextAssignment() time.Time {
	next := a.now
	for _, task := range a.Tasks {
		for _, other := range task.Assignments {
			if other.Peer == a.Peer && other.From >= a.Until && other != a.Assignment {
				next = earlier(next, other.From.Time())
			}
		}
	}
	return next
}

// launch returns the latest in the span, or nil.
func (a *assignment) launch() *seat.Record {
	if len(a.launches) == 0 {
		return nil
	}
	return a.launches[len(a.launches)-1]
}

// holds reports whether the hub sees that launch attached.
func (a *assignment) holds(launched *seat.Record) bool { return launched.Session == a.peer.Session }
