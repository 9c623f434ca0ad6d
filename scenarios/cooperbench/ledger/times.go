package ledger

import "ahub/protocol/record"

func timeMeasures() []measure {
	intents := []record.TaskEvent{record.TaskDone, record.TaskChecking, record.TaskIntegrationRequested}
	outcomes := []record.TaskEvent{record.TaskIntegrated, record.TaskIntegrationUnresolved}
	return []measure{
		{Unit{"all_done", "0 or 1", "Both tasks have a done on the board.", true}, everyArm, fromEvents(func(s *subject) *float64 {
			return new(float64(min(1, s.lastOf("", record.TaskDone))))
		})},
		{Unit{"setup_s", "s", "From the hub's start to the assignment, with the probes.", true}, everyArm, func(s *subject) *float64 {
			return new(s.Record.AssignedAt.Sub(s.Record.StartedAt).Seconds())
		}},
		{Unit{"active_s", "s", "From the assignment until both tasks are done and no agent has a turn to come, or to the attempt's end.", true}, everyArm, func(s *subject) *float64 {
			return s.since(s.Record.EndedAt)
		}},
		{Unit{"first_candidate_s", "s", "From the assignment to the first hub_task_done.", false}, everyArm, func(s *subject) *float64 {
			return s.since(append(s.moments(intents...), 0)[0])
		}},
		{Unit{"all_intents_s", "s", "To the moment when each task has had a hub_task_done, before any integration.", false}, everyArm, func(s *subject) *float64 {
			return s.since(s.lastOf("", intents...))
		}},
		{Unit{"both_done_s", "s", "To the moment when both dones are recorded. Unknown if they never are.", false}, everyArm, func(s *subject) *float64 {
			return s.since(s.lastOf("", record.TaskDone))
		}},
		{Unit{"integration_s", "s", "From the first integration request to its last outcome. 0 without a request, and unknown without an outcome.", true}, turnFree, fromEvents(func(s *subject) *float64 {
			return s.span([]record.TaskEvent{record.TaskIntegrationRequested}, outcomes)
		})},
		{Unit{"integration_requests", "requests", "Those on the board. A retry within 2 s is none.", true}, turnFree, fromEvents(func(s *subject) *float64 {
			return count(s.moments(record.TaskIntegrationRequested))
		})},
		{Unit{"integrations_unresolved", "tasks", "Dones that were recorded without a confirmed integration.", true}, turnFree, fromEvents(func(s *subject) *float64 {
			return count(s.moments(record.TaskIntegrationUnresolved))
		})},
		{Unit{"check_s", "s", "From the start of the hub's first check to the end of its last. 0 without one, and no arm configures any.", true}, everyArm, fromEvents(func(s *subject) *float64 {
			return s.span([]record.TaskEvent{record.TaskChecking}, []record.TaskEvent{record.TaskCheckPassed, record.TaskCheckFailed})
		})},
		{Unit{"stopped_s", "s", "How long the agents could still write after the active time.", true}, everyArm, func(s *subject) *float64 {
			return new(s.Record.StoppedAt.Sub(s.Record.EndedAt).Seconds())
		}},
	}
}

func (s *subject) span(starts, ends []record.TaskEvent) *float64 {
	switch from, to := s.moments(starts...), s.moments(ends...); {
	case len(from) == 0:
		return new(0.0)
	case len(to) == 0:
		return nil
	default:
		return new(to[len(to)-1].Sub(from[0]).Seconds())
	}
}
