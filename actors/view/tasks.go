package view

import (
	"cmp"
	"errors"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Tasks lists the board. It reads the finished tasks only if they are asked for.
func Tasks(r engine.Reader, ask control.ListTasks) (control.Tasks, error) {
	var list control.Tasks
	prefixes := []string{record.LiveTaskPrefix, record.FinishedTaskPrefix}
	switch {
	case ask.State == "" && ask.Ready:
		prefixes = prefixes[:1]
	case ask.State == "":
	case !slices.Contains(record.TaskStates, ask.State):
		return list, control.Refusef("there is no state %q; choose from %v", envelope.Clip(string(ask.State), 40), record.TaskStates)
	case ask.State.Finished():
		prefixes = prefixes[1:]
	default:
		prefixes = prefixes[:1]
	}
	for _, prefix := range prefixes {
		tasks, err := engine.All[record.Task](r, prefix)
		if err != nil {
			return list, err
		}
		for _, task := range tasks {
			if (ask.State == "" || task.State == ask.State) && (!ask.Ready || task.State == record.Proposed && !task.Blocked) {
				list.Tasks = append(list.Tasks, showTask(task, false))
			}
		}
	}
	slices.SortFunc(list.Tasks, func(a, b control.Task) int { return cmp.Compare(a.ID, b.ID) })
	return list, nil
}

// StoredTask finds a task, live or finished.
func StoredTask(r engine.Reader, id envelope.TaskID) (*record.Task, error) {
	for _, key := range []string{record.LiveTaskKey(id), record.FinishedTaskKey(id)} {
		if task, err := engine.Get[record.Task](r, key); !errors.Is(err, engine.ErrNotFound) {
			return task, err
		}
	}
	if board, err := engine.GetOrZero[record.Board](r, record.BoardKey); err == nil && id >= 1 && id <= board.LastTask {
		return nil, control.Refusef("task #%d is finished and past its retention; `ahub export` may still have its events", id)
	}
	return nil, control.UnknownTask(id)
}

// Task shows one task with its history. The text of a PII task is for the console, and for its
// own worker in a turn about it.
func Task(r engine.Reader, id envelope.TaskID, to msg.Caller) (control.Task, error) {
	task, err := StoredTask(r, id)
	if err != nil {
		return control.Task{}, err
	}
	reveal := to.Role == control.RoleConsole
	if task.PII && to.Role == control.RolePeer && to.Peer == task.Owner {
		owner, err := engine.Get[record.Peer](r, record.PeerPrefix+string(to.Peer))
		reveal = err == nil && owner.Private && owner.Session == to.Session && slices.Contains(owner.Scope.Tasks, id)
	}
	shown := showTask(task, reveal)
	err = engine.Each(r, record.HistoryPrefixOf(id), engine.Ascending, func(h *record.HistoryEntry) bool {
		if task.PII && !reveal {
			h.Note = ""
		}
		shown.History = append(shown.History, control.HistoryEntry{At: h.At, By: h.By, Event: h.Event, Note: h.Note})
		return true
	})
	return shown, err
}

func showTask(t *record.Task, reveal bool) control.Task {
	shown := control.Task{
		ID: t.ID, Title: "[pii]", Class: t.Class, State: t.State, Owner: t.Owner, Reviewer: t.Reviewer,
		Deps: t.Deps, Blocked: t.Blocked, Checking: t.Check != nil && !t.Check.Late, Rejections: t.Rejections, Created: t.Created, Updated: t.Updated,
	}
	if !t.PII || reveal {
		shown.Title, shown.Detail, shown.Refs, shown.Plan = t.Title, t.Detail, t.Refs, t.Plan
	}
	if t.PII {
		shown.Signals = append(shown.Signals, "pii")
	}
	if t.Urgent {
		shown.Signals = append(shown.Signals, "urgent")
	}
	return shown
}
