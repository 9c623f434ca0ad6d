package server_test

import (
	"fmt"
	"testing"
	"time"

	"ahub/protocol/cockpit"
	"ahub/protocol/cockpit/server"
)

var now = time.Unix(0, 0)

type client struct {
	*server.Connection
	frames []string
}

func connect(hub *server.Hub, room int) *client {
	c := &client{}
	c.Connection = hub.Connect(now, func(frame cockpit.Frame) bool {
		c.frames = append(c.frames, fmt.Sprintf("%d.%d %s", frame.Generation, frame.Seq, frame.Kind))
		room--
		return room > 0
	})
	return c
}

func (c *client) got(t *testing.T, after, want string) {
	t.Helper()
	if got := fmt.Sprint(c.frames); got != want {
		t.Errorf("after %s: got %s, want %s", after, got, want)
	}
	c.frames = nil
}

func TestOnlyWhatDiffersIsSent(t *testing.T) {
	board := cockpit.Snapshot{Tasks: []cockpit.Task{{Number: 1}, {Number: 2}, {Number: 3}}, Runs: []cockpit.Run{{ID: "ann"}}}
	hub := server.New(board)
	c := connect(hub, 100)
	c.got(t, "connecting", "[1.0 hello 1.1 snapshot]")
	hub.Publish(now.Add(time.Hour), server.Update{Board: board})
	c.got(t, "no change", "[]")

	board.Tasks, board.Runs = []cockpit.Task{{Number: 2, Title: "new"}}, []cockpit.Run{{ID: "ann", Outcome: cockpit.Failed}}
	board.Anomalies, board.Governance.Pending = []cockpit.Anomaly{{Kind: "odd"}}, []cockpit.Approval{{ID: "a"}}
	hub.Publish(now, server.Update{Board: board, Removed: []int{3, 9}})
	c.got(t, "a change of each kind", "[1.2 task.upserted 1.3 task.removed 1.4 run.upserted 1.5 anomalies.changed 1.6 approval.requested]")

	board.Governance.Pending = nil
	hub.Publish(now, server.Update{Board: board, Resolved: []cockpit.Resolution{{ID: "a"}}})
	c.got(t, "a verdict", "[1.7 approval.resolved 1.8 governance.changed]")

	board.Runs = nil
	hub.Publish(now, server.Update{Board: board})
	c.got(t, "a run has vanished", "[1.9 snapshot]")
	board.Notes = []string{"note"}
	hub.Publish(now, server.Update{Board: board})
	c.got(t, "a new note", "[1.10 snapshot]")
}

func TestEachConnectionHasItsOwnFate(t *testing.T) {
	hub := server.New(cockpit.Snapshot{})
	slow, confused, sound := connect(hub, 2), connect(hub, 100), connect(hub, 100)
	confused.Resync(now, cockpit.Resync{Generation: 1})
	sound.Resync(now, cockpit.Resync{Generation: 3})
	hub.Publish(now, server.Update{Board: cockpit.Snapshot{Tasks: []cockpit.Task{{Number: 1}}}})
	slow.got(t, "its buffer filled", "[1.0 hello 1.1 snapshot]")
	confused.got(t, "a resync of another generation", "[2.0 hello 2.1 snapshot]")
	sound.got(t, "a resync", "[3.0 hello 3.1 snapshot 3.2 snapshot 3.3 task.upserted]")
	if !slow.Closed() || !confused.Closed() || hub.Connections() != 1 {
		t.Errorf("%d connections are open, want the third alone", hub.Connections())
	}
}
