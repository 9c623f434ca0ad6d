package sim

import (
	"bytes"
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// taskState is a task as its events tell it.
type taskState struct {
	state           record.TaskState
	owner, reviewer envelope.PeerID
	last            record.TaskEvent
}

type party int

const (
	anyone party = iota
	theOwner
	theReviewer
	theConsole
)

// move is what one history event may do to a task.
type move struct {
	from, to     []record.TaskState
	by           party // the console may always act
	changesOwner bool
}

func states(list ...record.TaskState) []record.TaskState { return list }

var (
	openStates = states(record.Proposed, record.InProgress, record.ChangesRequested)
	liveStates = append(states(record.InReview), openStates...)
	handingOn  = move{from: openStates, to: states(record.Proposed), changesOwner: true}
	moves      = map[record.TaskEvent]move{
		record.TaskProposed:              {from: states(""), to: states(record.Proposed)},
		record.TaskAssigned:              handingOn,
		record.TaskBlocked:               {from: states(record.Proposed), to: states(record.Proposed)},
		record.TaskTriaged:               {from: states(record.Proposed), to: states(record.Proposed)},
		record.TaskClassDefaulted:        {from: states(record.Proposed), to: states(record.Proposed)},
		record.TaskAnswered:              {from: liveStates, to: liveStates},
		record.TaskDispatched:            {from: openStates, to: openStates, by: theConsole},
		record.TaskReady:                 {from: states(record.Proposed), to: states(record.Proposed)},
		record.TaskIntegrationRequested:  {from: states(record.InProgress), to: states(record.InProgress), by: theOwner},
		record.TaskIntegrated:            {from: states(record.InProgress), to: states(record.InProgress), by: theOwner},
		record.TaskIntegrationUnresolved: {from: states(record.InProgress), to: states(record.InProgress)},
		record.TaskReleased:              handingOn,
		record.TaskChecking:              {from: states(record.InProgress), to: states(record.InProgress), by: theOwner},
		record.TaskCheckPassed:           {from: states(record.InProgress), to: states(record.InProgress)},
		record.TaskCheckFailed:           {from: states(record.InProgress), to: states(record.InProgress)},
		record.TaskCheckInterrupted:      {from: openStates, to: openStates},
		record.TaskCheckLate:             {from: liveStates, to: liveStates},
		record.TaskReassigned:            handingOn,
		record.TaskUnassigned:            handingOn,
		record.TaskEscalated:             handingOn,
		record.TaskAccepted:              {from: openStates, to: states(record.InProgress), by: theOwner},
		record.TaskDeclined:              {from: openStates, to: states(record.Proposed), by: theOwner},
		record.TaskReviewerChanged:       {from: states(record.InProgress, record.InReview), to: states(record.InProgress, record.InReview)},
		record.TaskDone:                  {from: states(record.InProgress), to: states(record.InReview, record.Approved), by: theOwner},
		record.TaskApproved:              {from: states(record.InReview), to: states(record.Approved), by: theReviewer},
		record.TaskChangesRequested:      {from: states(record.InReview), to: states(record.ChangesRequested), by: theReviewer},
		record.TaskReopened:              {from: states(record.ChangesRequested), to: states(record.InProgress)},
		record.TaskCancelled:             {from: liveStates, to: states(record.Cancelled), by: theConsole},
	}
)

// eventsStored checks the task events of one commit against the state machine.
func (w *witness) eventsStored(lines []byte) {
	w.commit.events = lines
	for line := range bytes.Lines(lines) {
		if bytes.Contains(line, []byte(`"type":"quiet"`)) {
			w.quietStored(decode[event.Quiet](line))
		}
		if bytes.Contains(line, []byte(`"type":"conflict"`)) {
			w.conflictStored(decode[event.Conflict](line))
		}
		if bytes.Contains(line, []byte(`"type":"usage"`)) {
			w.usageStored(decode[event.Usage](line).ID)
		}
		if bytes.Contains(line, []byte(`"type":"task"`)) {
			w.taskMoved(decode[event.Task](line))
		}
	}
}

func (w *witness) taskMoved(e *event.Task) {
	if w.tasks[e.ID] == nil {
		w.tasks[e.ID] = &taskState{}
	}
	task, allowed := w.tasks[e.ID], moves[e.Event]
	entitled := [...]envelope.PeerID{anyone: e.By, theOwner: task.owner, theReviewer: task.reviewer, theConsole: envelope.User}[allowed.by]
	switch {
	case !slices.Contains(allowed.from, task.state) || !slices.Contains(allowed.to, e.State):
		w.fail(OneOwner, "task #%d went from %q to %s by %q", e.ID, task.state, e.State, e.Event)
	case e.By != entitled && e.By != envelope.User:
		w.fail(OneOwner, "task #%d (owner %s, reviewer %s) was %s by %s", e.ID, task.owner, task.reviewer, e.Event, e.By)
	case e.Owner != task.owner && !allowed.changesOwner:
		w.fail(OneOwner, "task #%d went from %s to %s by %q", e.ID, task.owner, e.Owner, e.Event)
	case e.Owner != "" && e.Owner == e.Reviewer:
		w.fail(OneOwner, "%s both owns and reviews task #%d", e.Owner, e.ID)
	case e.Event == record.TaskCheckPassed && task.last != record.TaskChecking:
		w.fail(NoStaleGeneration, "a check of task #%d counted after %q", e.ID, task.last)
	case e.Event == record.TaskDone && w.world.server.settings.Config.Checks.For(e.Class) != "" && task.last != record.TaskCheckPassed:
		w.fail(OneOwner, "task #%d was done after %q, and not after its check", e.ID, task.last)
	}
	task.state, task.owner, task.reviewer = e.State, e.Owner, e.Reviewer
	if !slices.Contains([]record.TaskEvent{record.TaskReviewerChanged, record.TaskCheckLate, record.TaskIntegrationUnresolved, record.TaskAnswered}, e.Event) {
		task.last = e.Event
	}
}
