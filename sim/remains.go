package sim

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Remains is what a hub that has stopped leaves behind.
type Remains struct {
	Records     []engine.Write // all of its store, in key order
	Events, Log []byte
}

// Testimony is what a hub's clients can say of its run.
type Testimony struct {
	Acks    []Ack
	Reads   []Reading
	Checked []envelope.TaskID // one entry for each run of a check, where each task was reported done once
}

// Ack is a send that was acknowledged. A sender that was told no id gives the body, which is "token " and something unique.
type Ack struct {
	control.Sent
	Body string
}

// Reading is a delivery that an agent read.
type Reading struct {
	Peer     envelope.PeerID
	Delivery control.Delivery
}

// Audit applies the checks that need no more than the end of a run, and returns the first that
// fails. The run must be too short for the hub to have pruned a message or a row.
func Audit(cfg config.Config, remains Remains, testimony Testimony) *Violation {
	return audited(cfg, remains, testimony).Violation()
}

// audited returns a world without a hub or agents, whose witness has been shown the end of a run.
func audited(cfg config.Config, remains Remains, testimony Testimony) (world *World) {
	world = emptyWorld(nil, Setup{Config: cfg})
	w, disk := &world.witness, world.server.disk
	defer func() {
		if reason := recover(); reason != nil {
			w.fail(StoreIsWhole, "the remains cannot be read: %v", reason)
		}
	}()
	disk.onCommit = nil
	for part := range slices.Chunk(remains.Records, 1) {
		must(0, disk.Commit(part))
	}
	must(world.server.assemble(disk.reader()))
	for _, m := range recorded[record.Message](disk, record.MessagePrefix) {
		w.messageStored(m)
	}
	w.auditMail(recorded[record.Row](disk, record.OpenRowPrefix, record.SettledRowPrefix), testimony)
	w.appendEvents(remains.Events)
	w.checkEvents()
	w.auditTasks(recorded[record.Task](disk, record.LiveTaskPrefix, record.FinishedTaskPrefix), testimony)
	for line := range strings.Lines(string(remains.Log)) {
		w.noted(&engine.Note{Entry: control.Entry{Notice: line}})
	}
	return world
}

func recorded[R any](disk *Disk, prefixes ...string) (all []*R) {
	for _, prefix := range prefixes {
		all = append(all, must(engine.All[R](disk.reader(), prefix))...)
	}
	return all
}

func (w *witness) auditMail(rows []*record.Row, testimony Testimony) {
	for _, ack := range testimony.Acks {
		ack.ID = cmp.Or(ack.ID, w.byToken[ack.Body], ack.Body)
		w.acknowledged(ack.Sent)
	}
	// A retry excuses a second reading, and a reading a completed row, so they go in that order.
	for _, row := range rows {
		if w.rows[row.ID] = row; row.Resolution != nil {
			w.checkSettled(row)
		}
	}
	for _, reading := range testimony.Reads {
		w.screened(msg.Caller{Peer: reading.Peer}, []byte(reading.Delivery.Text))
		w.saw(reading.Peer, &reading.Delivery)
	}
	for _, row := range rows {
		if row.Resolution == nil {
			w.checkSettled(row)
		}
	}
	w.checkStore()
}

func (w *witness) auditTasks(tasks []*record.Task, testimony Testimony) {
	for line := range bytes.Lines(w.events) {
		if decode[event.Header](line).Type == (event.Task{}).Type() {
			w.taskMoved(decode[event.Task](line))
		}
	}
	for _, task := range tasks {
		w.stored[task.ID] = task // before any is checked against those that it comes after
	}
	for _, task := range tasks {
		w.taskStored(task)
	}
	for id := range envelope.TaskID(max(len(w.tasks), len(tasks))) {
		if told, task := w.tasks[id+1], w.stored[id+1]; told == nil || task == nil || told.state != task.State || told.owner != task.Owner {
			w.fail(OneOwner, "the store and the event file disagree about task #%d", id+1)
		}
	}
	for _, task := range testimony.Checked {
		w.checkStarted(msg.RunCheck{Task: task})
	}
}
