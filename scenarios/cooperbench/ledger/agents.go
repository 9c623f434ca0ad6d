package ledger

import (
	"math"
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/native"
)

// window tells the moments that a counter covers.
type window func(envelope.Millis) bool

// counter is read from an agent's own transcript.
type counter struct {
	name, unit, coverage string
	of                   func(*native.Session, window) *float64
}

func countersOf(agent envelope.PeerID) []counter {
	turns := counter{"turns", "turns", "Native turns that started", func(s *native.Session, in window) *float64 {
		return count(only(s.Turns, func(turn native.Turn) bool { return in(turn.Start) }))
	}}
	messages := func(s *native.Session, in window) *float64 { return count(only(s.Messages, in)) }
	if agent == manifest.Claude {
		return []counter{
			turns,
			{"messages", "messages", "Assistant messages, one for each id", messages},
			{"requests", "requests", "Main-loop request ids, without side requests, retries or subagents", requests},
			{"tokens", "tokens", "Input, cache and output tokens of the main loop", tokens},
		}
	}
	return []counter{
		turns,
		{"messages", "messages", "Assistant messages with text", messages},
		{"requests", "requests", "Response ids in the rollout, without retries", requests},
		{"usage_updates", "updates", "Token updates whose running total grew", func(s *native.Session, in window) *float64 {
			return count(usage(s, in))
		}},
		{"tokens", "tokens", "The growth of the running token total, which includes cached input and is recorded after each tool", tokens},
	}
}

func usage(s *native.Session, in window) []native.Usage {
	return only(s.Usage, func(u native.Usage) bool { return in(u.At) })
}

func requests(s *native.Session, in window) *float64 {
	if len(s.Requests) == 0 { // the probe made some, so this provider gives no ids
		return nil
	}
	return count(only(s.Requests, in))
}

func tokens(s *native.Session, in window) *float64 {
	used := usage(s, in)
	if len(s.Usage) == 0 || slices.ContainsFunc(used, func(u native.Usage) bool { return !u.Known }) {
		return nil
	}
	return new(sum(each(used, func(u native.Usage) float64 { return float64(u.Tokens) })))
}

func agentMeasures(agent envelope.PeerID) (all []measure) {
	add := func(name, unit, coverage string, adds bool, of func(*subject, *native.Session) *float64) {
		all = append(all, measure{Unit{string(agent) + "_" + name, unit, coverage, adds}, with(agent), func(s *subject) *float64 {
			if s.Sessions[agent] == nil {
				return nil
			}
			return of(s, s.Sessions[agent])
		}})
	}
	between := func(from, to envelope.Millis) window {
		return func(at envelope.Millis) bool { return from <= at && at <= to }
	}
	for _, c := range countersOf(agent) {
		add(c.name, c.unit, c.coverage+", from the assignment to the end of the transcript.", true, func(s *subject, session *native.Session) *float64 {
			return c.of(session, between(s.Record.AssignedAt, math.MaxInt64))
		})
		add(c.name+"_in_task", c.unit, "The same up to the agent's last done. That falls differently in each arm, so do not compare arms by it.", true, func(s *subject, session *native.Session) *float64 {
			if done := s.lastOf(agent, record.TaskDone); done != 0 {
				return c.of(session, between(s.Record.AssignedAt, done))
			}
			return nil
		})
	}
	add("session_tokens", "tokens", "Tokens of the whole session, with the unscored probes.", true, func(_ *subject, session *native.Session) *float64 {
		return tokens(session, between(0, math.MaxInt64))
	})
	add("settled_s", "s", "From the assignment to the end of the agent's last turn after both dones, or to the last done if it had stopped. Unknown if its transcript stops inside a turn.", false, func(s *subject, _ *native.Session) *float64 {
		return s.since(s.settlement(agent))
	})
	add("turns_after_done", "turns", "Turns that started after the agent's own last done. The details say what started each.", true, func(s *subject, _ *native.Session) *float64 {
		if s.lastOf(agent, record.TaskDone) == 0 {
			return nil
		}
		return count(s.lateTurns(agent))
	})
	return all
}
