package ledger

import (
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/native"
	"ahub/scenarios/cooperbench/study"
)

func messageMeasures() []measure {
	joint := manifest.Arm.Joint
	byAgents := func(fyi bool) func(*subject) *float64 {
		return fromEvents(func(s *subject) *float64 {
			return count(only(active(s, s.Events.Envelopes), func(e study.Timed[event.Envelope]) bool {
				return s.Arm.Has(e.Event.From) && (e.Event.Priority == envelope.FYI) == fyi
			}))
		})
	}
	return []measure{
		{Unit{"messages", "messages", "Sent by an agent in the active time, held back or not, without [FYI].", true}, everyArm, byAgents(false)},
		{Unit{"fyi_messages", "messages", "[FYI] messages, which reach no agent. They include the last line that the instructions ask for.", true}, everyArm, byAgents(true)},
		{Unit{"held_back_messages", "messages", "Kept from a member of a silent cohort.", true}, turnFree, fromEvents(func(s *subject) *float64 {
			return count(active(s, s.Events.Quiet))
		})},
		{Unit{"late_replies_steered", "messages", "Sent after their recipient's last done, and put into its running turn.", true}, joint, func(s *subject) *float64 {
			return s.lateReplies(false)
		}},
		{Unit{"late_replies_next_turn", "messages", "Sent after their recipient's last done, and delivered with a new turn.", true}, joint, func(s *subject) *float64 {
			return s.lateReplies(true)
		}},
		{Unit{"stale_notices", "notices", "Dropped because their task had closed.", true}, joint, fromEvents(func(s *subject) *float64 {
			return count(s.Events.Stale) // one may be dropped after the last turn has ended
		})},
		{Unit{"lost_edit_alarms", "alarms", "Raised by the hub in the active time.", true}, joint, fromEvents(func(s *subject) *float64 {
			return count(active(s, s.Events.LostEdits))
		})},
		{Unit{"split_predictions", "predictions", "They change nothing. The details have their traces.", true}, joint, fromEvents(func(s *subject) *float64 {
			return count(s.Events.Splits)
		})},
		{Unit{"capability_readbacks", "readbacks", "Context paths that became verified, during the setup too.", true}, turnFree, fromEvents(func(s *subject) *float64 {
			return count(only(s.Events.Capabilities, func(c study.Timed[event.Capability]) bool { return c.Event.State == "verified" }))
		})},
	}
}

type fact = study.Timed[event.Fact]

func factMeasures() (all []measure) {
	for _, via := range []string{"hook", "steer", "done"} {
		add := func(name, unit, coverage string, adds bool, of func(offered, acknowledged []fact) *float64) {
			all = append(all, measure{Unit{"facts_" + via + "_" + name, unit, coverage, adds}, turnFree, fromEvents(func(s *subject) *float64 {
				offered := only(active(s, s.Events.Facts), func(f fact) bool { return f.Event.Via == via })
				return of(offered, only(offered, func(f fact) bool {
					return slices.ContainsFunc(s.Events.FactAcks, func(ack study.Timed[event.FactAck]) bool { return ack.Event.ID == f.Event.ID })
				}))
			})})
		}
		size := func(facts []fact) *float64 {
			return new(sum(each(facts, func(f fact) float64 { return float64(f.Event.Bytes) })))
		}
		latency := func(ms func(event.Fact) *int64) func(offered, _ []fact) *float64 {
			return func(offered, _ []fact) *float64 {
				timed := only(offered, func(f fact) bool { return ms(f.Event) != nil })
				return median(each(timed, func(f fact) float64 { return float64(*ms(f.Event)) }))
			}
		}
		add("offered", "offers", "Facts offered by "+via+" in the active time.", true, func(offered, _ []fact) *float64 { return count(offered) })
		add("acknowledged", "offers", "Those that were read back, which does not show that the model heeded them.", true, func(_, acked []fact) *float64 { return count(acked) })
		add("bytes_offered", "bytes", "The text of the offers.", true, func(offered, _ []fact) *float64 { return size(offered) })
		add("bytes_acknowledged", "bytes", "The text of the acknowledged ones.", true, func(_, acked []fact) *float64 { return size(acked) })
		add("build_ms", "ms", "The hub's median time to build one. Unknown without any.", false, latency(func(f event.Fact) *int64 { return &f.Ms }))
		switch via {
		case "hook":
			add("startup_ms", "ms", "The median start-up of the hooks that carried one.", false, latency(func(f event.Fact) *int64 { return f.HookMs }))
		case "steer":
			add("round_trip_ms", "ms", "The median time until Codex accepted one.", false, latency(func(f event.Fact) *int64 { return f.RttMs }))
		}
	}
	return all
}

func hookMeasures() []measure {
	summed := func(value func(event.HookTimes) float64) func(*subject) *float64 {
		return fromEvents(func(s *subject) *float64 {
			turns := active(s, s.Events.HookStats)
			if len(turns) == 0 {
				return nil
			}
			return new(sum(each(turns, func(turn study.Timed[event.HookStats]) float64 { return value(turn.Event.HookTimes) })))
		})
	}
	return []measure{
		{Unit{"hook_calls", "calls", "Claude's calls of the hub's hook, in the turns that ended in the active time. Only a turn-free hub times them.", true}, turnFree, summed(func(t event.HookTimes) float64 { return float64(t.N) })},
		{Unit{"hook_startup_ms", "ms", "Their start-up, summed.", true}, turnFree, summed(func(t event.HookTimes) float64 { return t.StartupMs })},
		{Unit{"hook_hub_ms", "ms", "The hub's own time for them, summed.", true}, turnFree, summed(func(t event.HookTimes) float64 { return t.HubMs })},
		{Unit{"hook_claude_ms", "ms", "A hook's median duration as Claude timed it. It records only Stop hooks and those that print.", false}, with(manifest.Claude), func(s *subject) *float64 {
			if s.Sessions[manifest.Claude] == nil {
				return nil
			}
			timed := only(s.Sessions[manifest.Claude].Hooks, func(hook native.Hook) bool { return hook.Timed && hook.At >= s.Record.AssignedAt })
			return median(each(timed, func(hook native.Hook) float64 { return hook.Ms }))
		}},
	}
}
