package sim

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	// piiText matches the default PII pattern. canary matches none, and is only ever in a PII task.
	piiText = "900101-1234567"
	canary  = "CANARY"
)

// contained requires that text which leaves the hub holds nothing of a PII task.
func (w *witness) contained(where string, text []byte) {
	if bytes.Contains(text, []byte(canary)) {
		w.fail(PIIContained, "the text of a PII task is in %s: %s", where, text)
	}
}

// screened requires that a reply to an agent holds no PII, of a PII task or not.
// Only a local worker may have it, in a turn that it was told is private.
func (w *witness) screened(caller msg.Caller, reply []byte) {
	to := caller.Peer
	if w.isLocal(to) && (w.inPIITurn[caller.Session] || bytes.Contains(reply, []byte(`"private":true`))) {
		return
	}
	if bytes.Contains(reply, []byte(canary)) || bytes.Contains(reply, []byte(piiText)) {
		w.fail(PIIContained, "the hub passed text of a PII task, or that matches a PII pattern, on to %s: %s", to, reply)
	}
}

func (w *witness) isLocal(peer envelope.PeerID) bool {
	return w.peers[peer] != nil && w.peers[peer].Kind == record.KindLocal
}

// conditionOf reads from a message's words what it is conditional on.
func conditionOf(m *record.Message) (about envelope.TaskID, survivesReview bool) {
	switch {
	case m.From != envelope.Hub:
	case strings.Contains(m.Body, "which overlaps your task #"), strings.Contains(m.Body, "overlapping tasks is lifted"), m.Prompt:
		return m.Task, false
	case strings.HasPrefix(m.Body, "Edit conflict"), strings.HasPrefix(m.Body, "Possible edit conflict"):
		return m.Task, true
	}
	return 0, false
}

// isStale judges an item by the tasks as stored so far, which is in round order.
func (w *witness) isStale(item record.Item, peer envelope.PeerID) bool {
	about, survivesReview := conditionOf(w.messages[item.ID])
	if about == 0 || w.world.server.settings.Config.Experiments.StaleNotices == config.DeliverStale {
		return false
	}
	task := w.stored[about]
	return task.Owner != peer || task.State.Finished() || task.State == record.InReview && !survivesReview
}

func (w *witness) checkStaleness(row *record.Row, handedOver bool) {
	for _, item := range row.Items {
		switch stale := w.isStale(item, row.Peer); {
		case handedOver && stale:
			w.fail(NoStaleNotice, "%s was handed a notice about a task that it had left: %s", row.Peer, w.messages[item.ID].Body)
		case droppedAsStale(row) && !stale:
			w.fail(NoStaleNotice, "a message to %s was dropped that still mattered: %s", row.Peer, w.messages[item.ID].Body)
		}
	}
}

func droppedAsStale(row *record.Row) bool { return strings.HasPrefix(row.Reason, "stale") }

func (w *witness) taskStored(task *record.Task) {
	w.claimToken(task.Title, "task "+strconv.Itoa(int(task.ID)))
	if w.stored[task.ID] = task; task.PII {
		w.upsets++
	}
	if task.Owner != "" && !slices.Contains(w.owners[task.ID], task.Owner) {
		w.owners[task.ID] = append(w.owners[task.ID], task.Owner)
	}
	if strings.Contains(task.Title, canary) && (!task.PII || task.Owner != "" && !w.isLocal(task.Owner)) {
		w.fail(PIIContained, "task #%d holds PII, and is marked %v with the owner %q", task.ID, task.PII, task.Owner)
	}
	if w.waits(task) && (task.Owner != "" || task.State != record.Proposed && task.State != record.Cancelled) {
		w.fail(OneOwner, "%s, while a task that it comes after is not approved", task.Line())
	}
}

func (w *witness) waits(task *record.Task) bool {
	return slices.ContainsFunc(task.Deps, func(id envelope.TaskID) bool { return w.stored[id].State != record.Approved })
}

// canFinish reports whether the board has the means to get a live task done.
func (w *witness) canFinish(task *record.Task) bool {
	if task.Owner != "" {
		return true
	}
	willing := slices.ContainsFunc(w.world.agents, func(a *agent) bool {
		return !slices.Contains(task.Decliners, a.ID) && !w.failing[a.ID] && (!task.PII || a.Kind == record.KindLocal)
	})
	return willing && task.State == record.Proposed && !w.waits(task)
}

func (w *witness) checkStarted(job msg.RunCheck) {
	run := checkRun{job.Task, job.Entry}
	if w.checks[run] {
		w.fail(NoUnsafeReplay, "the check of task #%d ran twice for one done", job.Task)
	}
	w.checks[run] = true
	if task := w.stored[job.Task]; task != nil && task.Check != nil && task.Entries == job.Entry {
		w.checkRunsFor(task.Owner, "the check", job.WorkTree)
	}
}

type checkRun struct {
	task  envelope.TaskID
	entry int
}

// watches reports whether the store has a running turn of peer, with the snapshot of its start.
func (w *witness) watches(peer envelope.PeerID) bool {
	turn := w.turns[peer]
	return turn != nil && turn.Before != "" && turn.EndedAt == 0
}

func (w *witness) turnStored(turn *record.TurnLog) {
	if latest := w.turns[turn.Peer]; latest == nil || turn.Seq >= latest.Seq {
		w.turns[turn.Peer] = turn
	}
}

func (w *witness) footprintStored(footprint *record.Footprint) {
	for _, path := range footprint.Touched {
		explains := func(made write) bool {
			return made.path == path && (!made.watched || slices.Contains(w.owners[footprint.Task], made.by))
		}
		if !slices.ContainsFunc(w.world.allWrites(), explains) {
			w.fail(NoFalseCredit, "task #%d is credited with %s, which only other peers' recorded turns changed", footprint.Task, path)
		}
	}
}

func (w *witness) undid(turn string, undone []write) {
	for _, made := range undone {
		if made.watched && !strings.HasPrefix(turn, string(made.by)+"#") {
			w.fail(NoFalseCredit, "undoing %s took back a change of %s to %s", turn, made.by, made.path)
		}
	}
}
