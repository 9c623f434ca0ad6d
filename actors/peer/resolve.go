package peer

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const (
	maxResolutionChars = 2000
	retryInfix         = ":retry:"
)

var resolvedStates = map[record.Action]record.RowState{
	record.ActionCompleted: record.Completed,
	record.ActionDiscard:   record.Discarded,
	record.ActionRetry:     record.Failed,
}

// resolve applies a person's decision. Every check comes before the first change.
func (a *Actor) resolve(s *engine.Step, m msg.Resolve) {
	command := m.Command.(control.Resolve)
	command.Reason = strings.TrimSpace(command.Reason)
	e := a.handedRow(command.Row)
	if queued := a.queue.matching(func(e *entry) bool { return e.ID == command.Row }); len(queued) > 0 {
		e = queued[0]
	}
	if e == nil {
		resolveAgain(s, m.Call, command, &m.Stored)
		return
	}
	if refusal := a.checkResolution(e, command); refusal != nil {
		s.Refuse(m.Call, refusal)
		return
	}

	e.Resolution = &record.Resolution{Action: command.Action, Reason: command.Reason, Observed: command.Revision}
	a.settle(s, e, resolvedStates[command.Action], "resolved by user: "+string(command.Action))
	if command.Action == record.ActionRetry {
		retry := &entry{Row: record.Row{ID: retryID(e.ID), Peer: e.Peer, State: record.Queued, CreatedAt: s.Now(), PreviousID: e.ID}}
		for i, item := range e.Items {
			if !item.Withdrawn {
				item.Answered = false
				retry.Items, retry.messages = append(retry.Items, item), append(retry.messages, e.messages[i])
			}
		}
		a.putBack(s, retry)
	}
	s.Noticef("RESOLVE", "delivery %s to %s: %s (%s)", e.ID, e.Peer, command.Action, command.Reason)
	s.Reply(m.Call, resolved(&e.Row))
}

func (a *Actor) checkResolution(e *entry, command control.Resolve) *control.Error {
	standing := slices.ContainsFunc(e.Items, func(item record.Item) bool { return !item.Withdrawn })
	retry := command.Action == record.ActionRetry
	switch {
	case resolvedStates[command.Action] == "":
		return control.Refusef("there is no action %q; choose completed, retry or discard", command.Action)
	case command.Reason == "" || utf8.RuneCountInString(command.Reason) > maxResolutionChars:
		return control.Refusef("give a reason of 1 to %d characters", maxResolutionChars)
	case command.Revision != e.Revision:
		return staleRevision(&e.Row, command)
	case e.State.Active():
		return control.Refusef("%s is %s, so %s may be working on it; wait until it settles or needs review", e.ID, e.State, e.Peer)
	case a.peer.Turn != nil:
		return control.Refusef("%s is busy; resolve this once its turn has ended", e.Peer)
	case retry && e.State == record.Queued:
		return control.Refusef("%s is still queued and needs no retry", e.ID)
	case retry && !standing:
		return control.Refusef("%s holds only offers that were withdrawn; discard it", e.ID)
	case retry && a.queue.load >= a.settings.QueueCap:
		return control.Refusef("the queue of %s is full; retry once it has read its mail", e.Peer)
	}
	return nil
}

// resolveAgain answers a decision on a row that is no longer open: the same one again is harmless.
func resolveAgain(s *engine.Step, call msg.Call, command control.Resolve, row *record.Row) {
	switch was := row.Resolution; {
	case !row.State.Settled():
		s.Refuse(call, control.Errorf(control.CodeStale, "%s has just changed; look again with `ahub queue list`", row.ID))
	case was == nil:
		s.Refuse(call, control.Refusef("%s is %s already and needs no resolution", row.ID, row.State))
	case was.Action != command.Action || was.Reason != command.Reason:
		s.Refuse(call, control.Refusef("%s was already resolved differently (%s); see `ahub queue show %s`", row.ID, was.Action, row.ID))
	case command.Revision != was.Observed && command.Revision != row.Revision:
		s.Refuse(call, staleRevision(row, command))
	default:
		s.Reply(call, resolved(row))
	}
}

func staleRevision(row *record.Row, command control.Resolve) *control.Error {
	return control.Errorf(control.CodeStale, "stale revision: %s is at %d, not %d; look again with `ahub queue show %s`",
		row.ID, row.Revision, command.Revision, row.ID)
}

func resolved(row *record.Row) control.Resolved {
	result := control.Resolved{Row: row.ID, State: row.State, Revision: row.Revision}
	if row.Resolution.Action == record.ActionRetry {
		result.Retry = retryID(row.ID)
	}
	return result
}

func retryID(id string) string {
	original, count, _ := strings.Cut(id, retryInfix)
	earlier, _ := strconv.Atoi(count) // zero if this is the first retry
	return original + retryInfix + strconv.Itoa(earlier+1)
}
