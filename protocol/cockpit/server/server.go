// Package server is the coordinator's half of the cockpit protocol: it holds a board, and turns
// its changes into frames for each connection. It does no I/O, and is for one goroutine at a time.
package server

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
)

// Update is a board's change. Its cost does not depend on the tasks that it leaves out.
type Update struct {
	// Board is whole but for Tasks, which holds only those that may have changed.
	Board    cockpit.Snapshot
	Removed  []int
	Resolved []cockpit.Resolution
}

// Hub holds the board. It keeps no frames: a client that missed one asks for a snapshot.
type Hub struct {
	board       cockpit.Snapshot // without its tasks
	tasks       map[int]cockpit.Task
	generation  int
	connections []*Connection
}

// Connection is one client's stream.
type Connection struct {
	hub        *Hub
	send       func(cockpit.Frame) bool
	generation int
	closed     bool

	Frames, Snapshots, Resyncs int
}

// New returns a hub that holds a whole board.
func New(board cockpit.Snapshot) *Hub {
	h := &Hub{board: board, tasks: make(map[int]cockpit.Task, len(board.Tasks))}
	for _, task := range board.Tasks {
		h.tasks[task.Number] = task
	}
	h.board.Tasks = nil
	return h
}

// Snapshot returns the board, with the ages of its runs as of now.
func (h *Hub) Snapshot(now time.Time) cockpit.Snapshot {
	board := h.board
	board.Generation, board.GeneratedAt = h.generation, cockpit.At(now)
	board.Tasks, board.Runs = make([]cockpit.Task, 0, len(h.tasks)), nil
	for _, number := range slices.Sorted(maps.Keys(h.tasks)) {
		board.Tasks = append(board.Tasks, h.tasks[number])
	}
	for _, run := range h.board.Runs {
		board.Runs = append(board.Runs, aged(run, now))
	}
	return board
}

// aged fills in the age, which the held runs lack so that time alone changes none of them.
func aged(run cockpit.Run, now time.Time) cockpit.Run {
	if at := run.Liveness.At; at != nil {
		if then, err := time.Parse(time.RFC3339, string(*at)); err == nil {
			run.Liveness.AgeMs = new(float64(max(0, now.Sub(then).Milliseconds())))
		}
	}
	return run
}

// Connect starts a stream with a hello and a snapshot. send must not block or call the hub.
// Once it returns false, as for a client that is too slow, the connection is closed.
func (h *Hub) Connect(now time.Time, send func(cockpit.Frame) bool) *Connection {
	h.generation++
	c := &Connection{hub: h, send: send, generation: h.generation}
	h.connections = append(slices.DeleteFunc(h.connections, (*Connection).Closed), c)
	c.emit(frameOf(cockpit.KindHello, now, cockpit.Hello{Protocol: cockpit.Protocol, Repo: h.board.Repo}))
	c.snapshot(h.snapshotFrame(now))
	return c
}

// Connections returns how many are open.
func (h *Hub) Connections() int {
	h.connections = slices.DeleteFunc(h.connections, (*Connection).Closed)
	return len(h.connections)
}

// Resync answers a client's frame with a snapshot, or closes a connection that it is not of.
func (c *Connection) Resync(now time.Time, ask cockpit.Resync) {
	if ask.Generation != c.generation {
		c.Close()
	}
	if !c.closed {
		c.Resyncs++
		c.snapshot(c.hub.snapshotFrame(now))
	}
}

// Close ends the stream.
func (c *Connection) Close() { c.closed = true }

// Closed reports whether the stream has ended, so that its socket is to be closed.
func (c *Connection) Closed() bool { return c.closed }

// Polling reports whether the client seems to use resyncs in place of deltas.
func (c *Connection) Polling() bool { return c.Resyncs > 2 && 3*c.Resyncs > c.Frames }

// snapshotFrame has the generation 0 for each connection to replace, so that a board is encoded once for all.
func (h *Hub) snapshotFrame(now time.Time) cockpit.Frame {
	board := h.Snapshot(now)
	board.Generation = 0
	return frameOf(cockpit.KindSnapshot, now, board)
}

func (c *Connection) snapshot(frame cockpit.Frame) {
	frame.Payload = bytes.Replace(frame.Payload, []byte(`"generation":0`), fmt.Appendf(nil, `"generation":%d`, c.generation), 1)
	c.Snapshots++
	c.emit(frame)
}

func (c *Connection) emit(frame cockpit.Frame) {
	if !c.closed {
		frame.Generation, frame.Seq = c.generation, c.Frames
		c.Frames++
		c.closed = !c.send(frame)
	}
}

func frameOf[Payload any](kind cockpit.Kind, now time.Time, payload Payload) cockpit.Frame {
	encoded, err := codec.Marshal(payload)
	if err != nil {
		panic(err) // only a number that is not finite could, and no board has one
	}
	return cockpit.Frame{Kind: kind, At: cockpit.At(now), Payload: encoded}
}

// Publish takes a change in, and sends each connection what differs.
func (h *Hub) Publish(now time.Time, update Update) {
	var frames []cockpit.Frame
	for _, resolution := range update.Resolved {
		frames = append(frames, frameOf(cockpit.KindApprovalResolved, now, resolution))
	}
	was, is := h.board, update.Board
	deltas := append(h.takeTasks(now, update), runDeltas(now, was.Runs, is.Runs)...)
	h.board, h.board.Tasks = is, nil

	vanished := slices.ContainsFunc(was.Runs, func(old cockpit.Run) bool {
		return !slices.ContainsFunc(is.Runs, func(run cockpit.Run) bool { return run.ID == old.ID })
	})
	whole := vanished || len(deltas) > len(h.tasks)+len(is.Runs) || was.Protocol != is.Protocol || was.Repo != is.Repo ||
		!slices.Equal(was.Notes, is.Notes) || !reflect.DeepEqual(was.Lifecycle, is.Lifecycle)
	var board cockpit.Frame
	if whole {
		board = h.snapshotFrame(now)
	} else {
		frames = slices.Concat(frames, deltas, otherDeltas(now, was, is))
	}
	for _, c := range h.connections {
		for _, frame := range frames {
			c.emit(frame)
		}
		if whole && !c.closed {
			c.snapshot(board)
		}
	}
}
