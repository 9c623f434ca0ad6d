package tree

import (
	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

// checkTimes holds an agent to its frame. Each list is in order by now, so its newest item speaks for it.
func (a *Agent) checkTimes(at *shape.At, frame *Snapshot) {
	past := func(key string, times ...*shape.Instant) {
		for _, then := range times {
			agents.RequirePast(at, key, then, frame.ObservedAt)
		}
	}
	past("location", a.Location.Host.ObservedAt, a.Location.Container.ObservedAt, a.Location.Seat.ObservedAt)
	past("liveness", a.Liveness.ObservedAt)
	past("actionState", a.ActionState.ObservedAt)
	past("terminalOutcome", a.TerminalOutcome.ObservedAt)
	past("startedAt", a.StartedAt)
	past("endedAt", a.EndedAt)
	past("history", newest(a.History))
	if a.Activity != nil {
		past("activity", a.Activity.ObservedAt)
	}
	if a.TokenUsage != nil {
		past("tokenUsage", a.TokenUsage.ObservedAt)
	}
	if a.ResourceHistory != nil {
		past("resourceHistory", newest(a.ResourceHistory.Tokens.Points), newest(a.ResourceHistory.Budgets.Points))
	}
	if a.Timeline != nil {
		past("timeline", newest(a.Timeline.Events))
	}
	running, capacity := a.Observation.Running, a.Observation.Cost.LocalCapacity
	at.Require(running.Value == nil || running.Covers(frame.ValidUntil), "must have a running bit that outlasts the snapshot")
	at.Require(capacity.Measurement == nil || capacity.Covers(frame.ValidUntil), "must have a localCapacity that outlasts the snapshot")
}

type dated interface{ time() shape.Instant }

func newest[Item dated](oldestFirst []Item) *shape.Instant {
	if len(oldestFirst) == 0 {
		return nil
	}
	return new(oldestFirst[len(oldestFirst)-1].time())
}

func requireOrder[Item any](at *shape.At, items []Item, rule string, inOrder func(earlier, later *Item) bool) {
	for i := 1; i < len(items); i++ {
		if !inOrder(&items[i-1], &items[i]) {
			at.Index(i).Require(false, rule)
		}
	}
}

func requireFullIfTruncated(at *shape.At, truncated bool, length int) {
	at.Require(!truncated || length == MaxHistory, "must have 16 entries when truncated")
}
