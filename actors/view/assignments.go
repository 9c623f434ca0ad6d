package view

import (
	"time"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

const (
	maxAssignedTasks = 256
	// finishedAssignmentsSpan is how long a finished task stays in the listing.
	finishedAssignmentsSpan = 24 * time.Hour
)

// Assignments lists who has had the unfinished tasks, and the recent ones among the newest that are finished.
func Assignments(r engine.Reader, now envelope.Millis) (list control.Assignments, err error) {
	dispatches := map[envelope.TaskID]*record.Dispatch{}
	err = engine.Each(r, record.DispatchPrefix, engine.Ascending, func(d *record.Dispatch) bool {
		dispatches[d.Task] = &record.Dispatch{Seq: d.Seq, Task: d.Task, At: d.At, Reason: d.Reason}
		return true
	})
	if err != nil {
		return list, err
	}
	tasks, err := assignedTasks(r, now, func(id envelope.TaskID) bool { return dispatches[id] != nil })
	if err != nil {
		return list, err
	}
	for _, task := range tasks {
		shown := control.AssignedTask{ID: task.ID, Finished: task.State.Finished()}
		if shown.Assignments, err = assignmentsOf(r, task.ID); err != nil {
			return list, err
		}
		n := len(shown.Assignments)
		if d := dispatches[task.ID]; d != nil && d.Reason != "" && (n == 0 || shown.Assignments[n-1].From < d.At) {
			shown.Refused = d
		}
		switch {
		case n == 0 && shown.Refused == nil:
		case len(list.Tasks) < maxAssignedTasks:
			list.Tasks = append(list.Tasks, shown)
		case !shown.Finished:
			list.More = true
		}
	}
	list.Peers, err = assignees(r, now)
	return list, err
}

// WithPatterns adds the PII patterns that are in force.
func WithPatterns(list control.Assignments, policy *routing.Policy) control.Assignments {
	for _, pattern := range policy.PII {
		list.PII = append(list.PII, pattern.String())
	}
	list.Unscreened = policy.Unscreened != ""
	return list
}

func assignedTasks(r engine.Reader, now envelope.Millis, dispatched func(envelope.TaskID) bool) (tasks []record.Task, err error) {
	add := func(task *record.Task) {
		if !task.PII && (task.OwnedSince > 0 || dispatched(task.ID)) {
			tasks = append(tasks, *task)
		}
	}
	err = engine.Each(r, record.LiveTaskPrefix, engine.Descending, func(task *record.Task) bool {
		add(task)
		return len(tasks) <= maxAssignedTasks
	})
	if err != nil {
		return nil, err
	}
	looked := 0
	err = engine.Each(r, record.FinishedTaskPrefix, engine.Descending, func(task *record.Task) bool {
		if now.Sub(task.Updated) <= finishedAssignmentsSpan {
			add(task)
		}
		looked++
		return looked < maxAssignedTasks
	})
	return tasks, err
}

func assignmentsOf(r engine.Reader, id envelope.TaskID) (all []control.Assignment, err error) {
	err = engine.Each(r, record.HistoryPrefixOf(id), engine.Ascending, func(h *record.HistoryEntry) bool {
		begins := false
		switch h.Event {
		case record.TaskAssigned, record.TaskReassigned, record.TaskEscalated, record.TaskReleased, record.TaskReopened:
			begins = h.Owner != ""
		case record.TaskDone, record.TaskDeclined, record.TaskUnassigned, record.TaskCancelled:
		default:
			return true
		}
		if last := len(all) - 1; last >= 0 && all[last].Until == 0 {
			if all[last].From == h.At && begins { // a rejection reopened it and passed it on in one step
				all = all[:last]
			} else {
				all[last].Until, all[last].Done = h.At, h.Event == record.TaskDone
			}
		}
		if begins {
			all = append(all, control.Assignment{Entry: h.N, Peer: h.Owner, From: h.At})
		}
		return true
	})
	return all, err
}

func assignees(r engine.Reader, now envelope.Millis) (list []control.Assignee, err error) {
	peers, err := engine.All[record.Peer](r, record.PeerPrefix)
	if err != nil {
		return nil, err
	}
	for _, peer := range peers {
		quota, err := engine.GetOrZero[record.Quota](r, record.QuotaPrefix+string(peer.ID))
		if err != nil {
			return nil, err
		}
		shown := control.Assignee{ID: peer.ID, Kind: peer.Kind, Private: peer.Private, OnPremises: peer.OnPremises, Readings: quota.Live(now)}
		if peer.Attached() {
			shown.Session, shown.InTurn, shown.Doubtful = peer.Session, peer.Turn != nil, peer.Turn != nil && (peer.Turn.Quiet || !peer.Turn.Begun)
		}
		list = append(list, shown)
	}
	return list, nil
}
