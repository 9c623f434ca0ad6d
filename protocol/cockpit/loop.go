package cockpit

import (
	"math"
	"time"
)

// State is where a connection loop stands.
type State string

// The states of the loop. The zero State is idle.
const (
	Idle       State = ""
	Connecting State = "connecting"
	Live       State = "live"
	Waiting    State = "waiting"
	Stopped    State = "stopped"
)

// BoardStatus says whether a board is the one that the bound stream last sent. It says nothing of
// whether that is complete or recent, or of what its holder may do.
type BoardStatus string

// The statuses of a board.
const (
	Absent       BoardStatus = "absent"
	Retained     BoardStatus = "retained"
	Synchronized BoardStatus = "synchronized"
)

// Cockpit is the connection loop around a Fold. It does no I/O and reads no clock: its owner
// opens a socket whenever Start or Tick says so, closes any other, and reports on it by its Link.
type Cockpit struct {
	State      State
	Link       int // counts the connects
	Attempt    int // the connects since the last that was bound
	Generation int // of the live connection, or else 0
	RetryAt    time.Time
	Fold       Fold
}

// Delay returns the wait before the retry that follows so many failed ones. jitter is from 0 to 1.
func Delay(attempt int, jitter float64) time.Duration {
	ms := min(30_000, 500*math.Exp2(float64(attempt))) * (0.5 + 0.5*min(max(jitter, 0), 1))
	return time.Duration(math.Round(ms)) * time.Millisecond
}

func (c *Cockpit) open() bool { return c.State == Connecting || c.State == Live }

func (c *Cockpit) enter(state State) {
	c.State, c.Generation = state, 0
	c.Fold.Unbind()
}

// Start reports whether to connect.
func (c *Cockpit) Start() (connect bool) {
	if c.open() {
		return false
	}
	c.Link++
	c.enter(Connecting)
	return true
}

// Tick reports whether it is time to connect again.
func (c *Cockpit) Tick(now time.Time) (connect bool) {
	return c.State == Waiting && !now.Before(c.RetryAt) && c.Start()
}

// Stop ends the loop, also after a refused credential or protocol. Only Start connects again.
func (c *Cockpit) Stop() { c.enter(Stopped) }

// Dropped says that a socket has closed, or never opened.
func (c *Cockpit) Dropped(link int, now time.Time, jitter float64) {
	if link == c.Link && c.open() {
		c.enter(Waiting)
		c.RetryAt = now.Add(Delay(c.Attempt, jitter))
		c.Attempt++
	}
}

// Receive takes a socket's message, and returns the frame to send back, if any.
func (c *Cockpit) Receive(link int, message []byte) *Resync {
	if link != c.Link || !c.open() {
		return nil
	}
	reading := Read(message)
	outcome, ask := c.Fold.Apply(reading)
	if outcome == Applied && reading.Kind == KindHello {
		c.State, c.Generation, c.Attempt = Live, reading.Generation, 0
	}
	if !ask {
		return nil
	}
	return new(c.Fold.Resync())
}

// Seed takes a board that came over HTTP, unless a live stream has a better one on its way.
func (c *Cockpit) Seed(board Snapshot) {
	if c.State != Live {
		c.Fold = FoldFrom(board)
	}
}

// Status returns how far the board can be trusted.
func (c *Cockpit) Status() BoardStatus {
	switch f := &c.Fold; {
	case f.board == nil:
		return Absent
	case c.State == Live && f.Bound && c.Generation == f.Generation && !f.NeedsResync:
		return Synchronized
	default:
		return Retained
	}
}
