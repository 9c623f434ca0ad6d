package server

import (
	"reflect"
	"slices"
	"time"

	"ahub/protocol/cockpit"
)

func (h *Hub) takeTasks(now time.Time, update Update) (frames []cockpit.Frame) {
	for _, task := range update.Board.Tasks {
		if !reflect.DeepEqual(h.tasks[task.Number], task) {
			h.tasks[task.Number] = task
			frames = append(frames, frameOf(cockpit.KindTaskUpserted, now, task))
		}
	}
	for _, number := range update.Removed {
		if _, held := h.tasks[number]; held {
			delete(h.tasks, number)
			frames = append(frames, frameOf(cockpit.KindTaskRemoved, now, cockpit.Removal{Number: number}))
		}
	}
	return frames
}

func runDeltas(now time.Time, was, is []cockpit.Run) (frames []cockpit.Frame) {
	for _, run := range is {
		if !slices.ContainsFunc(was, func(old cockpit.Run) bool { return old.ID == run.ID && reflect.DeepEqual(old, run) }) {
			frames = append(frames, frameOf(cockpit.KindRunUpserted, now, aged(run, now)))
		}
	}
	return frames
}

func otherDeltas(now time.Time, was, is cockpit.Snapshot) (frames []cockpit.Frame) {
	if was.Complete != is.Complete || !reflect.DeepEqual(was.Anomalies, is.Anomalies) {
		frames = append(frames, frameOf(cockpit.KindAnomaliesChanged, now, cockpit.Anomalies{Complete: is.Complete, Anomalies: is.Anomalies}))
	}
	before, after := was.Governance, is.Governance
	// A fold appends a new approval, so anything but that needs the whole list.
	sameID := func(a, b cockpit.Approval) bool { return a.ID == b.ID }
	appended := len(before.Pending) <= len(after.Pending) && slices.EqualFunc(before.Pending, after.Pending[:len(before.Pending)], sameID)
	if before.Pending, after.Pending = nil, nil; !appended || !reflect.DeepEqual(before, after) {
		frames = append(frames, frameOf(cockpit.KindGovernanceChanged, now, is.Governance))
	}
	for _, approval := range is.Governance.Pending {
		if !slices.ContainsFunc(was.Governance.Pending, func(old cockpit.Approval) bool { return reflect.DeepEqual(old, approval) }) {
			frames = append(frames, frameOf(cockpit.KindApprovalRequested, now, approval))
		}
	}
	return frames
}
