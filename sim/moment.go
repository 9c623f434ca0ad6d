package sim

import (
	"fmt"
	"time"
)

// MomentKind says how a moment is drawn.
type MomentKind string

// The kinds of moment.
const (
	Stepped  MomentKind = "step"
	Faulted  MomentKind = "fault"
	Logged   MomentKind = "log"
	Sent     MomentKind = "sent"
	Read     MomentKind = "read"
	Violated MomentKind = "violation"
)

// The lanes that belong to neither an agent nor an actor.
const (
	consoleLane = "user"
	hubLane     = "hub"
)

// Moment is one thing that happened in a run, as a person is told it.
type Moment struct {
	At   time.Duration
	Kind MomentKind
	Lane string // an agent, an actor, the console or the hub as a whole
	From string // where a message came from
	Text string
}

func (m Moment) String() string {
	return fmt.Sprintf("%9.3f %-9s %s: %s", m.At.Seconds(), m.Kind, m.Lane, m.Text)
}

func (w *World) narratef(kind MomentKind, lane, from, format string, args ...any) {
	if w.Narrate != nil {
		w.Narrate(Moment{At: w.elapsed, Kind: kind, Lane: lane, From: from, Text: fmt.Sprintf(format, args...)})
	}
}

func (w *World) narrateStep(step Step) {
	kind, lane := Stepped, consoleLane
	if form := step.Op.Form(); form.Fault {
		kind, lane = Faulted, hubLane
	}
	if kind == Faulted && step.Op.Form().Peers > 0 || step.Op.Form().Peers == 2 || step.Op == OpRemember {
		lane = string(step.Peer)
	}
	w.narratef(kind, lane, "", "%s", step)
}
