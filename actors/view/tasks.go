package view

import (
	"cmp"
	"errors"
	"slices"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Tasks lists the board. It reads the finished tasks only if they are asked for.
func Tasks(r engine.Reader, ask control.ListTasks) (control.Tasks, error) {
	var list control.Tasks
	prefixes := []string{record.LiveTaskPrefix, record.FinishedTaskPrefix}
	switch {
	case ask.State == "":
	case !slices.Contains(record.TaskStates, ask.State):
		return list, control.Refusef("there is no state %q; choose from %v", envelope.Clip(string(ask.State), 40), record.TaskStates)
	case ask.State.Finished():
		prefixes = prefixes[1:]
	default:
		prefixes = prefixes[:1]
	}
	for _, prefix := range prefixes {
		err := engine.Each(r, prefix, engine.Ascending, func(task *record.Task) bool {
			if ask.State == "" || task.State == ask.State {
				list.Tasks = append(list.Tasks, showTask(task))
			}
			return true
		})
		if err != nil {
			return list, err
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
	return nil, control.UnknownTask(id)
}

// Task shows one task with its history.
func Task(r engine.Reader, id envelope.TaskID) (control.Task, error) {
	task, err := StoredTask(r, id)
	if err != nil {
		return control.Task{}, err
	}
	shown := showTask(task)
	err = engine.Each(r, record.HistoryPrefixOf(id), engine.Ascending, func(h *record.HistoryEntry) bool {
		shown.History = append(shown.History, control.HistoryEntry{At: h.At, By: h.By, Event: h.Event, Note: h.Note})
		return true
	})
	return shown, err
}

func showTask(t *record.Task) control.Task {
	return control.Task{
		ID: t.ID, Title: t.Title, Detail: t.Detail, Class: t.Class, State: t.State, Owner: t.Owner, Reviewer: t.Reviewer,
		Refs: t.Refs, Plan: t.Plan, Rejections: t.Rejections, Created: t.Created, Updated: t.Updated,
	}
}
