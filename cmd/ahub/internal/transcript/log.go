// Package transcript reads what Claude Code and Codex write down of their sessions. A second read
// costs only what was appended. All that it returns is private: ids, paths and the model's words.
package transcript

import (
	"errors"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

// A Log keeps at least the newest so many of each, and at most twice that.
const (
	keptPoints = 1 << 14
	keptTurns  = 1 << 10
	keptSteps  = 1 << 9
	keptLimits = 1 << 10
	keptValues = 1 << 6
)

// Log is one agent's file as far as it has been read: a Claude transcript, a Claude subagent's,
// or a Codex rollout. It is not safe for concurrent use.
type Log struct {
	Tail
	Kind record.PeerKind
	// Pins are times whose counts stay exact however long the file grows. Set them before Read.
	Pins []time.Time

	ID                      string // the client's own; empty until a record names it
	Cwd                     Values
	Provider, Model, Effort Values
	First, Last             time.Time // the earliest and the latest time of any record

	Parent string // the ID of the agent that spawned it
	Depth  int    // as the client measured it; 0 for a root and when unknown
	// Side says that the file holds a call which Claude Code made for itself, and no agent.
	Side bool

	Tokens Recent[Point]
	Turns  Recent[Turn]
	Steps  Recent[Step]
	Limits Recent[Limit]
	Faults Faults

	family
	message   string // the Claude response that the newest Point ends with
	before    Tokens // the total without that response
	inherited int64  // the ordinal up to which a Codex child repeats its parent's history
	forked    bool
	damagedAt *time.Time // of the record before the newest that could not be read
	// uncountedAt is the time of the newest Claude response that lacks a count, and uncountedBefore that without the last.
	uncountedAt, uncountedBefore time.Time
}

// Faults says what was wrong with any record so far. Such a record adds nothing else to the Log.
type Faults struct {
	Malformed bool // not the JSON that its type calls for, or longer than MaxLineBytes
	Unknown   bool // a Codex record of a type that the pinned version does not write
	BadTime   bool // no time, or no real one
	BadCount  bool // a negative or unsafe counter, or a percentage out of range
	OtherID   bool // it names another session than the first did
}

// Any reports whether a record was passed over.
func (f Faults) Any() bool { return f != Faults{} }

// Turn is a stretch of work.
type Turn struct {
	Start, End time.Time // End is zero while it lasts, and if the next began without one
	Ending     control.Ending
}

// Limit is a reading of one window of a quota, as Codex was told it. Claude writes none.
type Limit struct {
	At          time.Time
	ID          string // of the meter; "codex" is the plan's
	Minutes     int64  // the window's length; 0 if unknown
	UsedPercent float64
	ResetsAt    time.Time // zero if unknown
}

// Open returns a Log that has read nothing yet. kind is record.KindClaude or record.KindCodex.
func Open(kind record.PeerKind, path string) *Log { return &Log{Tail: Tail{Path: path}, Kind: kind} }

// Read takes in what is new, and starts over if the file was rewritten. After an error the Log
// is as it was; a missing file gives fs.ErrNotExist.
func (l *Log) Read() error {
	add := l.addCodex
	if l.Kind == record.KindClaude {
		add = l.addClaude
	}
	add = l.noticingDamage(add)
	err := l.EachLine(add)
	if errors.Is(err, ErrRewritten) {
		*l = Log{Tail: Tail{Path: l.Path}, Kind: l.Kind, Pins: l.Pins, Parent: l.Parent, Depth: l.Depth, Side: l.Side, family: family{subagent: l.subagent}}
		err = l.EachLine(add)
	}
	if l.Skipped {
		l.Skipped, l.Faults.Malformed, l.damagedAt = false, true, new(l.Last)
	}
	return err
}

func (l *Log) noticingDamage(add func(line []byte)) func(line []byte) {
	return func(line []byte) {
		was, now := l.Faults, &l.Faults
		now.Malformed, now.BadTime, now.BadCount = false, false, false
		if add(line); now.Malformed || now.BadTime || now.BadCount {
			l.damagedAt = new(l.Last)
		}
		now.Malformed, now.BadTime, now.BadCount = now.Malformed || was.Malformed, now.BadTime || was.BadTime, now.BadCount || was.BadCount
	}
}

// DamagedSince reports whether a record that may have held a count was lost after t.
func (l *Log) DamagedSince(t time.Time) bool { return l.damagedAt != nil && !l.damagedAt.Before(t) }

// UncountedSince reports whether a response after t lacks a count, which a sum would take for zero.
func (l *Log) UncountedSince(t time.Time) bool { return l.uncountedAt.After(t) }

// TurnAt returns the newest turn that had begun at t, and the start of the next. Either may be zero.
func (l *Log) TurnAt(t time.Time) (turn Turn, next time.Time) {
	_, end := within(l.Turns.Items, Span{Until: t}, func(turn Turn) time.Time { return turn.Start })
	if end > 0 {
		turn = l.Turns.Items[end-1]
	}
	if end < len(l.Turns.Items) {
		next = l.Turns.Items[end].Start
	}
	return turn, next
}

// WorkBegan returns the first moment of a span at which a turn ran, or the zero time.
func (l *Log) WorkBegan(span Span) time.Time {
	turn, next := l.TurnAt(span.From)
	switch {
	case !turn.Start.IsZero() && (turn.End.After(span.From) || turn.End.IsZero() && next.IsZero() && l.Last.After(span.From)):
		return span.From.Add(time.Millisecond)
	case span.Holds(next) && (!turn.Start.IsZero() || !l.Turns.Cut):
		return next
	default:
		return time.Time{}
	}
}

// Turn returns the newest turn, or the zero Turn.
func (l *Log) Turn() Turn { return l.Turns.Newest() }

func (l *Log) saw(at time.Time) {
	if l.First.IsZero() || at.Before(l.First) {
		l.First = at
	}
	if at.After(l.Last) {
		l.Last = at
	}
}

func (l *Log) beginTurn(at time.Time) {
	l.Turns.add(Turn{Start: notBefore(at, l.Turn().Start)}, keptTurns)
}

// endTurn also takes an end whose start is not in the file.
func (l *Log) endTurn(at time.Time, ending control.Ending) {
	if len(l.Turns.Items) == 0 {
		l.beginTurn(at)
	}
	turn := &l.Turns.Items[len(l.Turns.Items)-1]
	turn.End, turn.Ending = at, ending
}

// parseTime is false for a time that no document could hold.
func parseTime(text string) (time.Time, bool) {
	at, err := time.Parse(time.RFC3339Nano, text)
	return at.UTC().Truncate(time.Millisecond), err == nil && at.Unix() > 0 && at.UTC().Year() <= 9999
}
